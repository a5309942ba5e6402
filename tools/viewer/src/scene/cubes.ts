// Draws full blocks by greedy meshing: only visible faces, merged into the largest identical rectangles.

import { directions, type Pos } from "../world/geometry";
import { type CellGrid, cellCount, getCoordinate, strides } from "./cell-grid";
import { type QuadBuilder, sideBrightness, squareX, squareY } from "./quads";

/** Ambient occlusion, indexed by the number of blocks adjacent to a corner. */
const occlusionBrightness = [1, 0.8, 0.68, 0.58];

/**
 * For each cell with a face that has yet to be drawn: its style index times 256, plus two occlusion bits per
 * corner. 0 for all others, including the padding, at which a rectangle therefore ends.
 */
const faces = new Int32Array(cellCount);

// Temporary values. Meshing allocates nothing per quad.
const [low, high]: Pos[] = [
  [0.5, 0.5, 0.5],
  [0.5, 0.5, 0.5],
];
const shades = [0.5, 0.5, 0.5, 0.5];

function getOcclusion(face: number, corner: number): number {
  return (face >> (2 * corner)) & 3;
}

/** Meshes the faces of `grid` on one `side`. `u` and `v` are the axes in their plane. */
class FaceMesher {
  private readonly u: number;
  private readonly v: number;

  constructor(
    private readonly grid: CellGrid,
    private readonly side: number,
  ) {
    this.u = ((side >> 1) + 1) % 3;
    this.v = ((side >> 1) + 2) % 3;
  }

  /** Fills `faces`, and returns the cells that have one, in ascending order. */
  findFaces(): number[] {
    const { cells, solidCells, cubeCells } = this.grid;
    const neighborOffset = (this.side & 1 ? 1 : -1) * strides[this.side >> 1];
    const faceCells: number[] = [];
    for (let index = 0; index < cubeCells.length; index++) {
      const cell = cubeCells[index];
      if (solidCells[cell + neighborOffset]) continue;
      faces[cell] = cells[cell] * 256 + this.computeOcclusionBits(cell + neighborOffset);
      faceCells.push(cell);
    }
    return faceCells;
  }

  /** Draws the rectangle that starts at `cell`, and clears the faces that it covers. */
  drawRectangle(builder: QuadBuilder, cell: number): void {
    const face = faces[cell];
    const width = this.measureWidth(cell);
    const height = this.clearRows(cell, width);
    const cellStyle = this.grid.styles[face >> 8];
    if (!cellStyle) return;
    for (let axis = 0; axis < 3; axis++) {
      low[axis] = getCoordinate(cell, axis);
      high[axis] = low[axis] + (axis === this.u ? width : axis === this.v ? height : 1);
    }
    const brightness = sideBrightness[this.side];
    for (let corner = 0; corner < 4; corner++) {
      shades[corner] = cellStyle.isGlowing
        ? 0.7 + 0.3 * brightness
        : brightness * occlusionBrightness[getOcclusion(face, corner)];
    }
    builder.addBoxFace(low, high, this.side, cellStyle.color, shades, true);
  }

  private computeOcclusionBits(adjacentCell: number): number {
    const { solidCells } = this.grid;
    let bits = 0;
    for (let corner = 0; corner < 4; corner++) {
      const uOffset = squareX[corner] * strides[this.u];
      const vOffset = squareY[corner] * strides[this.v];
      const edgeCount = solidCells[adjacentCell + uOffset] + solidCells[adjacentCell + vOffset];
      bits |=
        (edgeCount === 2 ? 3 : edgeCount + solidCells[adjacentCell + uOffset + vOffset]) << (2 * corner);
    }
    return bits;
  }

  /** A face can be extended only in a direction in which its occlusion is constant. */
  private measureWidth(cell: number): number {
    const face = faces[cell];
    if (getOcclusion(face, 0) !== getOcclusion(face, 1) || getOcclusion(face, 3) !== getOcclusion(face, 2))
      return 1;
    let width = 1;
    while (faces[cell + width * strides[this.u]] === face) width++;
    return width;
  }

  /** Clears the rows of `width` faces that equal the one at `cell`, and returns their number. */
  private clearRows(cell: number, width: number): number {
    const face = faces[cell];
    const stride = strides[this.u];
    const isExtensible =
      getOcclusion(face, 0) === getOcclusion(face, 3) && getOcclusion(face, 1) === getOcclusion(face, 2);
    let height = 0;
    do {
      const rowStart = cell + height * strides[this.v];
      for (let column = 0; column < width; column++) {
        if (faces[rowStart + column * stride] !== face) return height;
      }
      for (let column = 0; column < width; column++) faces[rowStart + column * stride] = 0;
      height++;
    } while (isExtensible);
    return height;
  }
}

export function drawCubes(grid: CellGrid, builder: QuadBuilder): void {
  for (let side = 0; side < directions.length; side++) {
    const mesher = new FaceMesher(grid, side);
    for (const cell of mesher.findFaces()) {
      if (faces[cell] !== 0) mesher.drawRectangle(builder, cell);
    }
  }
}
