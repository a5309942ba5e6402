import type { Connection } from "../connection";
import type { Bottleneck, Inspection, JsonObject } from "../protocol";
import type { Pos } from "../world/geometry";
import type { UnformedTracker } from "../world/unformed-tracker";
import { type Child, createButton, createElement, getElement, updateChildren } from "./dom";
import {
  describeBottleneck,
  describeHistory,
  describePipeNetwork,
  describeUtilization,
  explainAssembly,
  explainMachines,
  explainPower,
  explainUnformed,
} from "./explanations";
import { formatTitle } from "./format";
import { createCards } from "./inspection-cards";
import type { BoxVisitor } from "./search-list";

interface InspectorActions {
  visitBox: BoxVisitor;
  close: () => void;
  /** Draws the path to a bottleneck, or removes it if `path` is empty. */
  showPath: (path: Pos[]) => void;
}

/**
 * Shows why one block is not working, then `inspect`, and keeps both up to date. A pinned block also gets its
 * bottleneck, utilization and history.
 */
export class Inspector {
  private readonly element = getElement("inspector");
  private readonly triggerRefresh: () => void;
  private target?: { pos: Pos; pinned: boolean };
  private pathKey = "";

  constructor(
    private readonly connection: Connection,
    private readonly unformedTracker: UnformedTracker,
    private readonly actions: InspectorActions,
  ) {
    this.triggerRefresh = connection.startPolling(400, 8, () => this.refresh());
  }

  setTarget(pos: Pos | undefined, pinned: boolean): void {
    this.target = pos && { pos, pinned };
    this.element.classList.toggle("pinned", pinned);
    this.element.scrollTop = 0;
    if (!pos) this.element.hidden = true;
    this.setPath([]);
    this.triggerRefresh();
  }

  private setPath(path: Pos[]): void {
    if (path.join(" ") !== this.pathKey) this.actions.showPath(path);
    this.pathKey = path.join(" ");
  }

  private async refresh(): Promise<void> {
    const { connection, target } = this;
    if (!target) return;
    const { pos, pinned } = target;
    const data = await connection.trySendCommand<Inspection & JsonObject>("inspect", ...pos);
    if (!data) {
      this.element.hidden = true;
      return;
    }
    const [power, assembly, pipes, bottleneck, utilization, history] = await Promise.all([
      explainPower(connection, pos, data),
      explainAssembly(connection, pos, data),
      describePipeNetwork(connection, pos, data),
      pinned && data.machine
        ? connection.trySendCommand<Bottleneck>("machine bottleneck", ...pos)
        : undefined,
      pinned && describeUtilization(connection, pos, data),
      pinned && describeHistory(connection, pos),
    ]);
    if (target !== this.target) return;
    this.element.hidden = false;
    this.setPath(bottleneck?.path ?? []);
    updateChildren(
      this.element,
      this.createHeading(data.block, pos, pinned),
      explainUnformed(this.unformedTracker, pos),
      ...explainMachines(data.machine),
      power,
      assembly,
      bottleneck && describeBottleneck(bottleneck, this.actions.visitBox),
      pipes,
      ...createCards(data),
      utilization,
      history || createElement("small", "", "Click for its history, and a machine's bottleneck."),
    );
  }

  private createHeading(block: string, pos: Pos, pinned: boolean): Child {
    const closeButton = Object.assign(createButton("close", this.actions.close, "×"), { ariaLabel: "Close" });
    return createElement(
      "header",
      "",
      createElement(
        "h2",
        "",
        formatTitle(block),
        createElement("span", "position", pos.join(" ")),
        pinned && closeButton,
      ),
      createElement("code", "", block),
    );
  }
}
