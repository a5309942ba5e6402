// The inspector's cards that say why a block is not working, and what has happened to it.

import { colors } from "../colors";
import type { Connection } from "../connection";
import type {
  Bottleneck,
  Explanation,
  HistoryEntry,
  Inspection,
  MachineInfo,
  MachineStats,
  PipeNetwork,
} from "../protocol";
import { getReasonStyle, type StatusStyle, unformedStyle } from "../status";
import type { Pos } from "../world/geometry";
import type { UnformedTracker } from "../world/unformed-tracker";
import { type Child, createBadge, createElement, createPropertyList } from "./dom";
import { formatCount, formatPlural, formatTitle } from "./format";
import { type BoxVisitor, createGoToButton } from "./search-list";

const maxListed = 8;

function createReasonCard(title: string, { label, color }: StatusStyle, ...children: Child[]): HTMLElement {
  const card = createElement(
    "section",
    "reason",
    createElement("h3", "", title, createBadge(label, color)),
    ...children,
  );
  card.style.setProperty("--accent", color);
  return card;
}

function createParagraph(text: string | undefined): HTMLElement {
  return createElement("p", "", text);
}

export function explainMachines(machine: MachineInfo | undefined): Child[] {
  return (machine ? [machine, ...(machine.others ?? [])] : []).map(
    ({ machine, reason, message, recipes }) => {
      const recipeLines = recipes?.map(({ recipe, message }) =>
        createElement("p", "", createElement("b", "", `${formatTitle(recipe)}: `), message),
      );
      return (
        reason &&
        createReasonCard(
          formatTitle(machine),
          getReasonStyle(reason),
          ...(recipeLines ?? [createParagraph(message)]),
        )
      );
    },
  );
}

export function explainUnformed(tracker: UnformedTracker, pos: Pos): Child {
  const [failedMatch, mismatch] = [tracker.findFailedMatch(pos), tracker.findMismatch(pos)];
  return (
    failedMatch &&
    createReasonCard(
      formatTitle(failedMatch.definition),
      unformedStyle,
      createParagraph(failedMatch.summary),
      mismatch && createPropertyList([["Needs here", mismatch.expected]]),
    )
  );
}

export async function explainPower(connection: Connection, pos: Pos, { power }: Inspection): Promise<Child> {
  const isDark = [power, ...(power?.nodes ?? [])].some(
    (node) =>
      node?.load?.powered === false || (["consumer", "load"].includes(node?.type ?? "") && !node?.powered),
  );
  const reply = isDark ? await connection.trySendCommand<Explanation>("power explain", ...pos) : undefined;
  if (!reply || reply.reason === "none") return undefined;
  return createReasonCard(
    "Power",
    { label: "unpowered", color: colors.fault },
    createParagraph(reply.message),
  );
}

export async function explainAssembly(
  connection: Connection,
  pos: Pos,
  { multiblocks }: Inspection,
): Promise<Child> {
  type Reply = { state: string; reasons: { code: string; message: string }[] };
  const reply = multiblocks && (await connection.trySendCommand<Reply>("assembly explain", ...pos));
  const reasons = reply?.reasons.filter(({ code }) => code !== "no_role") ?? [];
  if (!reply || reasons.length === 0) return undefined;
  const paragraphs = reasons.slice(0, maxListed).map(({ message }) => createParagraph(message));
  return createReasonCard("Assembly", { label: reply.state, color: colors.unformed }, ...paragraphs);
}

export async function describePipeNetwork(
  connection: Connection,
  pos: Pos,
  { pipe }: Inspection,
): Promise<Child> {
  const network =
    pipe && (await connection.trySendCommand<PipeNetwork>("pipe network", ...pos, `limit=${maxListed}`));
  if (!network) return undefined;
  const { pipes, extractors, destinations, sources } = network;
  const counts = [
    formatPlural(pipes, "pipe"),
    formatPlural(extractors, "extractor"),
    formatPlural(destinations, "destination"),
  ];
  return createElement(
    "section",
    "",
    createElement("h3", "", "Pipe network"),
    createParagraph(counts.join(", ")),
    createPropertyList(
      sources.map(({ extractor, state }) => [
        `Extractor at ${extractor.join(" ")}`,
        state.replaceAll("_", " "),
      ]),
    ),
  );
}

export function describeBottleneck({ pos, cause, message }: Bottleneck, visitBox: BoxVisitor): HTMLElement {
  const style = { label: cause, color: colors.path };
  return createReasonCard("Bottleneck", style, createParagraph(message), createGoToButton(pos, visitBox));
}

export async function describeUtilization(
  connection: Connection,
  pos: Pos,
  { machine }: Inspection,
): Promise<Child> {
  const stats = machine && (await connection.trySendCommand<MachineStats>("machine stats", ...pos));
  if (!stats) return undefined;
  const totalTicks = Object.values(stats.ticks).reduce((sum, tickCount) => sum + tickCount, 0);
  const shares = Object.entries(stats.ticks)
    .filter(([, tickCount]) => tickCount > 0)
    .map(([state, tickCount]): [string, string] => [
      formatTitle(state),
      `${Math.round((100 * tickCount) / totalTicks)}% of ticks`,
    ]);
  return createElement(
    "section",
    "",
    createElement("h3", "", "Utilization"),
    createPropertyList([["Jobs finished", formatCount(stats.jobs)], ...shares]),
  );
}

export async function describeHistory(connection: Connection, pos: Pos): Promise<Child> {
  type Reply = { entries: HistoryEntry[]; more: boolean };
  const reply = await connection.trySendCommand<Reply>(
    "history list",
    `from=${pos}`,
    `to=${pos}`,
    `limit=${maxListed}`,
  );
  if (!reply) return undefined;
  const items = reply.entries.map(({ time, by, command, undone }) => {
    const date = new Date(1000 * time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "medium" });
    const caption = [date, by && `by ${by}`, undone && "undone"].filter(Boolean).join(", ");
    return createElement("li", "", createElement("code", "", command), createElement("small", "", caption));
  });
  return createElement(
    "section",
    "history",
    createElement("h3", "", "History"),
    items.length > 0
      ? createElement("ol", "", ...items)
      : createParagraph("No recorded command has changed this block."),
    reply.more && createElement("small", "", "“history list” gives the earlier entries."),
  );
}
