// The page outside the canvas: the top bar, the tabs, the legend and the notices.

import { colors, loadScale } from "../colors";
import type { Diagnostic, Status } from "../protocol";
import { createElement, createSwatch, getElement, updateChildren } from "./dom";
import { formatCount, formatPlural } from "./format";

const maxDiagnostics = 100;

const newLinkAdvice =
  "The server prints its link each time it starts. “millwright console WORLD viewer” gives it too.";

const outageMessages = {
  stalled: [
    "The server is not responding",
    "The connection is open, but no reply is coming. The process may be suspended or busy, or the network may be down.",
    "Check the server's log. This page continues as soon as the server replies.",
  ],
  unreachable: [
    "The server has stopped or moved",
    `Nothing accepts a connection at ${location.host}. After a restart it may have another port, and needs a new link.`,
    newLinkAdvice,
  ],
  restarted: ["The server has restarted", "This link has expired. Open the new one.", newLinkAdvice],
  rejected: ["This link has no valid token", "It is incomplete, or from an earlier start.", newLinkAdvice],
};

/** Shows the tab panel `panelId`, and sends it the event `show`. */
export function selectTab(panelId: string): void {
  for (const tab of document.querySelectorAll<HTMLElement>("[role=tab]")) {
    const id = tab.getAttribute("aria-controls") ?? "";
    tab.ariaSelected = `${id === panelId}`;
    getElement(id).hidden = id !== panelId;
  }
  document.body.dataset.tab = panelId;
  getElement(panelId).dispatchEvent(new Event("show"));
}

export function setUpPage(): void {
  for (const tab of document.querySelectorAll<HTMLElement>("[role=tab]"))
    tab.onclick = () => selectTab(tab.getAttribute("aria-controls") ?? "");
  const createLegendEntry = (name: string, className: string, ...swatchColors: string[]) =>
    createElement("span", "", ...swatchColors.map((color) => createSwatch(color, className)), name);
  updateChildren(
    getElement("legend"),
    createLegendEntry("Running", "outline", colors.running),
    createLegendEntry("No inputs", "outline", colors.starved),
    createLegendEntry("Output full", "outline", colors.blocked),
    createLegendEntry("No power", "outline", colors.fault),
    createLegendEntry("Off", "outline", colors.off),
    createLegendEntry("No recipes", "outline", colors.formed),
    createLegendEntry("Assembly", "line", colors.assembly),
    createLegendEntry("Missing", "outline ghost", colors.unformed),
    createLegendEntry("Cable load", "line", ...loadScale.slice(1).map(({ color }) => color)),
    createLegendEntry("Gate in, out", "block", colors.input, colors.output),
  );
}

function showConnection(state: "live" | "frozen" | "stalled" | "offline"): void {
  const statusBadge = getElement("connection");
  statusBadge.dataset.state = state;
  updateChildren(statusBadge, state);
}

/** Dims the page and says why its data is out of date, or undoes that if `outage` is undefined. */
export function showOutage(outage: keyof typeof outageMessages | undefined): void {
  document.body.classList.toggle("outdated", outage !== undefined);
  getElement("outage").hidden = !outage;
  if (!outage) return;
  showConnection(outage === "stalled" ? "stalled" : "offline");
  const [heading, ...paragraphs] = outageMessages[outage];
  updateChildren(
    getElement("outage"),
    createElement("h2", "", heading),
    ...paragraphs.map((text) => createElement("p", "", text)),
  );
}

/** Shows a message in the center of the view, or hides it if `heading` is absent. */
export function showNotice(heading?: string, text?: string): void {
  getElement("notice").hidden = !heading;
  updateChildren(getElement("notice"), createElement("h2", "", heading), createElement("p", "", text));
}

function renderDiagnostic({ file, line, column, message, source, caret }: Diagnostic): HTMLElement {
  const characters = [...source];
  const marked = [
    characters.slice(0, caret).join(""),
    createElement("mark", "", characters[caret] ?? " "),
    characters.slice(caret + 1).join(""),
  ];
  return createElement(
    "li",
    "",
    createElement("p", "", message),
    createElement("code", "", `${file}:${line}:${column}`),
    source !== "" && createElement("pre", "", ...marked),
  );
}

function showErrors({ reload_errors: errors = [], storage_error: storageError }: Status): void {
  const panel = getElement("errors");
  panel.hidden = errors.length === 0 && !storageError;
  const createHeading = (text: string, detail: string) =>
    createElement("h2", "", text, createElement("small", "", detail));
  updateChildren(
    panel,
    storageError !== undefined && createHeading("The world cannot be saved", storageError),
    errors.length > 0 &&
      createHeading(
        `The reload found ${formatPlural(errors.length, "error")}`,
        "The last good definitions are still running.",
      ),
    createElement("ol", "", ...errors.slice(0, maxDiagnostics).map(renderDiagnostic)),
  );
}

export function showStatus(status: Status): void {
  const createStatistic = (name: string, text: string) =>
    createElement("span", "", createElement("small", "", name), text);
  showConnection(status.frozen ? "frozen" : "live");
  updateChildren(
    getElement("statistics"),
    createStatistic("Blocks", formatCount(status.blocks)),
    createStatistic("Structures", formatCount(status.multiblocks)),
    createStatistic("Assemblies", formatCount(status.assemblies)),
    createStatistic("Tick", formatCount(status.tick)),
    createStatistic(
      "Tick time",
      status.tick_ms.mean < 1
        ? `${Math.round(status.tick_ms.mean * 1000)} µs`
        : `${status.tick_ms.mean.toFixed(1)} ms`,
    ),
  );
  showErrors(status);
}
