import { loadScale, mixColors, type Rgb, toRgb } from "../colors";
import type { BlockActivity } from "../protocol";
import type { BlockAppearance } from "../world/appearance";
import { type Chunk, chunkSide } from "../world/chunk";
import type { Box, Pos } from "../world/geometry";
import type { NetworkMonitor } from "../world/networks";

/** The appearance of a block in its current state. */
export interface CellStyle extends BlockAppearance {
  /** Whether it is emissive, and is on. */
  isGlowing: boolean;
}

const paddedSide = chunkSide + 2;
export const cellCount = paddedSide ** 3;
/** The index offset from a cell to the next along x, y and z. */
export const strides: Pos = [1, paddedSide * paddedSide, paddedSide];

const darkColor: Rgb = [22, 25, 33];
const white: Rgb = [255, 255, 255];
const loadColors = loadScale.map(({ color }) => toRgb(color));

function computeColor(
  { shape, color }: BlockAppearance,
  { on, active, charge, network }: BlockActivity,
  networks: NetworkMonitor,
): { color: Rgb; isLit: boolean } {
  if (shape === "cable")
    return { isLit: false, color: loadColors[networks.loadLevels.get(network ?? -1) ?? 0] };
  if (charge !== undefined) return { isLit: false, color: mixColors(color, darkColor, 0.55 * (1 - charge)) };
  if (on === undefined && active === undefined) return { isLit: false, color };
  if (on !== false && active !== false) return { isLit: true, color: mixColors(color, white, 0.12) };
  return { isLit: false, color: mixColors(color, darkColor, shape === "wire" ? 0.62 : 0.5) };
}

/** Returns the coordinate of `cell` along `axis`, which is -1 or `chunkSide` in the padding. */
export function getCoordinate(cell: number, axis: number): number {
  return (((cell / strides[axis]) | 0) % paddedSide) - 1;
}

export function getCellIndex(pos: Pos): number {
  return pos[0] + 1 + (pos[1] + 1) * strides[1] + (pos[2] + 1) * strides[2];
}

export function getCellPosition(cell: number): Pos {
  return [getCoordinate(cell, 0), getCoordinate(cell, 1), getCoordinate(cell, 2)];
}

// Only one grid is in use at a time, so all share these buffers.
const cells = new Int32Array(cellCount);
const solidCells = new Uint8Array(cellCount);
const activities = new Int32Array(cellCount);

/**
 * A decoded chunk with its padding. Positions are relative to the chunk's minimum corner. Valid until the
 * next grid is constructed.
 */
export class CellGrid {
  /** For each cell, an index into `styles`. */
  readonly cells = cells.fill(0);
  /** For each cell, 1 if it is a cube. */
  readonly solidCells = solidCells.fill(0);
  /** Index 0 is air. */
  readonly styles: (CellStyle | undefined)[] = [undefined];
  /** The cells of the cubes, and of the other blocks, in ascending order and without the padding. */
  readonly cubeCells: number[] = [];
  readonly thinCells: number[] = [];
  /**
   * The bounding box of the chunk's blocks, including those above `clipHeight` and excluding the padding. If
   * there are none, `min` exceeds `max`.
   */
  readonly bounds: Box = { min: [paddedSide, paddedSide, paddedSide], max: [-1, -1, -1] };
  private readonly styleIndices = new Map<number, number>();
  /** The first cell above `clipHeight`. */
  private readonly clipCell: number;

  /** Blocks above `clipHeight` are omitted. */
  constructor(
    private readonly chunk: Chunk,
    private readonly networks: NetworkMonitor,
    clipHeight: number,
  ) {
    this.clipCell = Math.min(cellCount, (clipHeight - chunk.paddedBox.min[1] + 1) * strides[1]);
    chunk.states?.forEachRun(chunk.paddedBox, (activity, start, end) =>
      activities.fill(activity, start, end),
    );
    chunk.blocks?.forEachRun(chunk.paddedBox, (block, start, end) => this.addRun(block, start, end));
  }

  getStyle(cell: number): CellStyle | undefined {
    return this.styles[cells[cell]];
  }

  /** `block` is an index into the palette of the chunk's blocks. */
  private addRun(block: number, start: number, end: number): void {
    const appearance = block < 0 ? undefined : this.chunk.appearances[block];
    if (!appearance) return;
    const isCube = appearance.shape === "cube";
    let styleIndex = 0;
    for (let cell = start; cell < end; cell++) {
      const isInside = this.expandBounds(cell);
      if (cell >= this.clipCell) continue;
      if (cell === start || activities[cell] !== activities[cell - 1])
        styleIndex = this.getOrAddStyle(block, appearance, activities[cell]);
      cells[cell] = styleIndex;
      solidCells[cell] = isCube ? 1 : 0;
      if (isInside) (isCube ? this.cubeCells : this.thinCells).push(cell);
    }
  }

  private getOrAddStyle(block: number, appearance: BlockAppearance, activity: number): number {
    const key = activity * this.chunk.appearances.length + block;
    const index = this.styleIndices.get(key);
    if (index !== undefined) return index;
    const { color, isLit } = computeColor(
      appearance,
      this.chunk.states?.palette[activity] ?? {},
      this.networks,
    );
    this.styleIndices.set(key, this.styles.length);
    return this.styles.push({ ...appearance, color, isGlowing: isLit && appearance.isEmissive }) - 1;
  }

  /** Returns false, and changes nothing, if `cell` is in the padding. */
  private expandBounds(cell: number): boolean {
    const x = getCoordinate(cell, 0);
    const y = getCoordinate(cell, 1);
    const z = getCoordinate(cell, 2);
    if (Math.min(x, y, z) < 0 || Math.max(x, y, z) >= chunkSide) return false;
    const { min, max } = this.bounds;
    min[0] = Math.min(min[0], x);
    min[1] = Math.min(min[1], y);
    min[2] = Math.min(min[2], z);
    max[0] = Math.max(max[0], x);
    max[1] = Math.max(max[1], y);
    max[2] = Math.max(max[2], z);
    return true;
  }
}
