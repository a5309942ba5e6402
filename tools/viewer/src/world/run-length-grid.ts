import type { RunLengthData } from "../protocol";
import {
  type Box,
  boxesOverlap,
  createUnitBox,
  getSize,
  getVolume,
  iteratePositions,
  type Pos,
} from "./geometry";

/** A value for each block of a box, kept run-length encoded as the server sent it, to save memory. */
export class RunLengthGrid<T> {
  readonly palette: T[];
  private readonly indices: Uint16Array;
  private readonly runEnds: Uint32Array;

  constructor(
    private readonly box: Box,
    { palette, runs }: RunLengthData<T>,
  ) {
    this.palette = palette;
    this.indices = new Uint16Array(runs.length);
    this.runEnds = new Uint32Array(runs.length);
    for (let run = 0, end = 0; run < runs.length; run++) {
      end += runs[run][1];
      this.indices[run] = runs[run][0];
      this.runEnds[run] = end;
    }
  }

  getValue(pos: Pos): T | undefined {
    return this.palette[this.getPaletteIndex(pos)];
  }

  /**
   * Calls `visit` for each run, with the range of its cells in `paddedBox`. That exceeds `box` only at the
   * edge of the world, where `paletteIndex` is -1.
   */
  forEachRun(paddedBox: Box, visit: (paletteIndex: number, start: number, end: number) => void): void {
    if (getVolume(paddedBox) !== getVolume(this.box)) {
      let cell = 0;
      for (const pos of iteratePositions(paddedBox)) visit(this.getPaletteIndex(pos), cell, ++cell);
      return;
    }
    for (let run = 0; run < this.runEnds.length; run++)
      visit(this.indices[run], run === 0 ? 0 : this.runEnds[run - 1], this.runEnds[run]);
  }

  equals(other: RunLengthGrid<T> | undefined): boolean {
    return (
      other?.runEnds.length === this.runEnds.length &&
      this.runEnds.every(
        (end, run) => end === other.runEnds[run] && this.indices[run] === other.indices[run],
      ) &&
      JSON.stringify(this.palette) === JSON.stringify(other.palette)
    );
  }

  /** Returns -1 if `pos` is outside the box. */
  private getPaletteIndex(pos: Pos): number {
    if (!boxesOverlap(this.box, createUnitBox(pos))) return -1;
    const { min } = this.box;
    const [width, , depth] = getSize(this.box);
    const cell = ((pos[1] - min[1]) * depth + pos[2] - min[2]) * width + pos[0] - min[0];
    let [low, high] = [0, this.runEnds.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.runEnds[middle] > cell) high = middle;
      else low = middle + 1;
    }
    return this.indices[low];
  }
}
