import { Connection } from "./connection";
import { Viewport } from "./scene/viewport";
import { getElement } from "./ui/dom";
import { parsePosition } from "./ui/format";
import { setUpPage, showOutage } from "./ui/page";
import { View } from "./view";

/** The settings are in the fragment, which a browser sends to no server and puts in no Referer. */
function getSetting(name: string): string {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/** A browser does not expose why a WebSocket failed, so this repeats the request over plain HTTP. */
async function isTokenRejected(url: URL): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(5000) }).catch(() => undefined);
  return response?.status === 401;
}

/** A new link that is pasted into this tab changes only the fragment, so the page keeps its state. */
async function runReconnectLoop(connection: Connection, view: View): Promise<void> {
  let connectedToken: string | undefined;
  for (;;) {
    const token = getSetting("token");
    const url = new URL(`view?token=${encodeURIComponent(token)}`, location.href);
    await connection.runSocket(url, () => {
      connectedToken = token;
      showOutage(undefined);
      view.handleConnected();
    });
    const isRejected = await isTokenRejected(url);
    showOutage(isRejected ? (token === connectedToken ? "restarted" : "rejected") : "unreachable");
    do await new Promise((resolve) => setTimeout(resolve, 1000));
    while (isRejected && token === getSetting("token"));
  }
}

function centerOnLinkTarget(viewport: Viewport): void {
  const target = parsePosition(getSetting("at"));
  if (!target) return;
  viewport.hasUserMovedCamera = true;
  viewport.centerOnBlock(target);
}

setUpPage();
const viewport = new Viewport(getElement("world"));
centerOnLinkTarget(viewport);
addEventListener("hashchange", () => centerOnLinkTarget(viewport));
const connection = new Connection();
connection.onStallChange = (isStalled) => showOutage(isStalled ? "stalled" : undefined);
runReconnectLoop(connection, new View(connection, viewport));
