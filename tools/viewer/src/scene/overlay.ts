import { BoxGeometry, Group, InstancedMesh, Matrix4, MeshBasicMaterial } from "three";
import { colors } from "../colors";
import type { MatchReport, Structure } from "../protocol";
import { getStructureStyle, listEnclosingAssemblies } from "../status";
import { type Box, createUnitBox, getCenter, getDistance, mapAxes, type Pos } from "../world/geometry";
import { LineBuilder } from "./lines";
import { disposeObject } from "./objects";

const maxGhosts = 4000;
/** Only this many of the nearest structures, and of ghosts, have wide lines. */
const maxWideOutlines = 32;
/** A longer step of a path, such as a link, is drawn as an arc. */
const maxStraightStep = 3;

// No depth test, because a missing block may be inside the machine.
const ghostMaterial = new MeshBasicMaterial({
  color: colors.unformed,
  transparent: true,
  opacity: 0.38,
  depthTest: false,
});

export function getTopCenter(box: Box): Pos {
  const [x, , z] = getCenter(box);
  return [x, box.max[1] + 1, z];
}

/** Joins `structure` to its assembly's master; and a master to the master of the next level, by a higher arc. */
function addAssemblyArcs(lines: LineBuilder, structure: Structure, isWide: boolean): void {
  const assemblies = listEnclosingAssemblies(structure);
  const level = assemblies.findIndex(({ master }) => master.id !== structure.id);
  if (level < 0) return;
  const style = {
    color: level === 0 ? colors.assembly : colors.parentAssembly,
    width: isWide ? 2.4 : undefined,
  };
  lines.addArc(style, getTopCenter(assemblies[level].master), getTopCenter(structure), 0.28 * (level + 1));
}

/** Everything drawn over the blocks: outlines, assembly connections, ghosts, a path and the cursor. */
export class Overlay {
  readonly root = new Group();
  ghostPositions: Pos[] = [];
  private machines?: Group;
  private cursor?: Group;
  private path?: Group;
  private ghosts?: InstancedMesh;

  /** `structures` are nearest first. */
  showMachines(structures: Structure[], failedMatches: MatchReport[], origin: Pos): void {
    const lines = new LineBuilder(origin);
    for (const [index, structure] of structures.entries()) {
      const isWide = index < maxWideOutlines;
      lines.addBox(
        { color: getStructureStyle(structure).color, width: isWide ? 1.8 : undefined },
        structure,
        0.04,
      );
      addAssemblyArcs(lines, structure, isWide);
    }
    const mismatches = failedMatches.flatMap((failedMatch) => failedMatch.mismatches);
    this.ghostPositions = mismatches.slice(0, maxGhosts).map(({ pos }) => pos);
    for (const failedMatch of failedMatches)
      lines.addBox({ color: colors.unformed, width: 1.6, isDashed: true }, failedMatch, 0.08);
    for (const [index, pos] of this.ghostPositions.entries()) {
      const width = index < maxWideOutlines ? 1.4 : undefined;
      lines.addBox({ color: colors.unformed, width, isOnTop: true }, createUnitBox(pos), -0.08);
    }
    disposeObject(this.machines);
    this.machines = lines.toGroup();
    this.ghosts?.dispose();
    if (this.ghostPositions.length > 0) this.machines.add(this.createGhosts(origin));
    this.root.add(this.machines);
  }

  showCursor(pos: Pos | undefined): void {
    disposeObject(this.cursor);
    if (!pos) return;
    const lines = new LineBuilder(pos);
    lines.addBox({ color: colors.hover, width: 2 }, createUnitBox(pos), 0.02);
    this.cursor = lines.toGroup();
    this.root.add(this.cursor);
  }

  /** Joins the blocks of `path` in order, and marks the last. An empty path draws nothing. */
  showPath(path: Pos[]): void {
    disposeObject(this.path);
    if (path.length === 0) return;
    const lines = new LineBuilder(path[0]);
    const style = { color: colors.path, width: 3.5, isOnTop: true };
    const centers = path.map((pos) => getCenter(createUnitBox(pos)));
    for (const [index, center] of centers.slice(1).entries()) {
      const distance = getDistance(centers[index], center);
      if (distance > maxStraightStep) lines.addArc(style, centers[index], center, 0.15);
      else if (distance > 0) lines.addSegments(style, [centers[index], center]);
    }
    lines.addBox(style, createUnitBox(path[path.length - 1]), 0.15);
    this.path = lines.toGroup();
    this.root.add(this.path);
  }

  private createGhosts(origin: Pos): InstancedMesh {
    this.ghosts = new InstancedMesh(
      new BoxGeometry(0.84, 0.84, 0.84),
      ghostMaterial,
      this.ghostPositions.length,
    );
    for (const [index, pos] of this.ghostPositions.entries())
      this.ghosts.setMatrixAt(
        index,
        new Matrix4().setPosition(...mapAxes((axis) => pos[axis] + 0.5 - origin[axis])),
      );
    return this.ghosts;
  }
}
