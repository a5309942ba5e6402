import type { MatchReport, Structure } from "../protocol";
import { getTopCenter } from "../scene/overlay";
import type { Viewport } from "../scene/viewport";
import { getStatusStyle, listEnclosingAssemblies, type StatusStyle, unformedStyle } from "../status";
import { type Box, type Pos, sortByDistance } from "../world/geometry";
import { createBadge, createElement, createSwatch, getElement } from "./dom";
import { formatTitle } from "./format";

const maxLabels = 16;

interface Label {
  definition: string;
  style: StatusStyle;
  anchor: Pos;
  /** Where labels overlap, the lowest is shown. */
  rank: number;
}

/** An assembly is labeled at its master. A member is labeled only if it has a status of its own. */
function listStructureLabels(structure: Structure): Label[] {
  const ledAssemblies = listEnclosingAssemblies(structure).filter(({ master }) => master.id === structure.id);
  const isLabeled = !structure.assembly || structure.status !== "formed";
  return [...ledAssemblies.reverse(), ...(isLabeled ? [structure] : [])].map((subject) => ({
    definition: subject.definition,
    style: getStatusStyle(subject),
    anchor: getTopCenter(structure),
    rank: ["stopped", "running", "formed"].indexOf(subject.status),
  }));
}

/** The names and states of the nearest machines, drawn over them. */
export class Labels {
  private labels: { element: HTMLElement; anchor: Pos }[] = [];

  constructor(private readonly viewport: Viewport) {}

  setMachines(structures: Structure[], failedMatches: MatchReport[]): void {
    const createUnformedLabel = (match: Box & { definition: string }): Label => ({
      definition: match.definition,
      style: unformedStyle,
      anchor: getTopCenter(match),
      rank: -1,
    });
    const labels = [...failedMatches.map(createUnformedLabel), ...structures.flatMap(listStructureLabels)];
    this.labels = sortByDistance(labels, this.viewport.focus, ({ anchor }) => anchor)
      .slice(0, maxLabels)
      .sort((a, b) => a.rank - b.rank)
      .map(({ definition, style: { label, color }, anchor }) => ({
        element: createElement(
          "div",
          "label",
          createSwatch(color),
          formatTitle(definition),
          label !== "formed" && createBadge(label, color),
        ),
        anchor,
      }));
    getElement("labels").replaceChildren(...this.labels.map(({ element }) => element));
  }

  /** A label that would overlap an earlier one is hidden. */
  updatePositions(): void {
    const occupiedRects: [x: number, y: number, width: number][] = [];
    for (const { element, anchor } of this.labels) {
      const [screenPos, width] = [this.viewport.projectPoint(anchor), element.offsetWidth];
      const isVisible =
        screenPos &&
        occupiedRects.every(
          ([x, y, otherWidth]) =>
            Math.abs(x - screenPos[0]) > (width + otherWidth) / 2 || Math.abs(y - screenPos[1]) > 26,
        );
      element.style.visibility = isVisible ? "visible" : "hidden";
      if (!isVisible) continue;
      occupiedRects.push([...screenPos, width]);
      element.style.transform = `translate(${Math.round(screenPos[0] - width / 2)}px, ${Math.round(screenPos[1]) - 60}px)`;
    }
  }
}
