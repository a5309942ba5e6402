// Draws blocks that are thinner than a cube: gates, and cables, wires and pipes as one bar per straight
// segment.

import { colors, type Rgb, toRgb } from "../colors";
import { chunkSide } from "../world/chunk";
import { type Axis, axes, iteratePositions, mapAxes, type Pos } from "../world/geometry";
import { type CellGrid, type CellStyle, getCellIndex, getCellPosition, strides } from "./cell-grid";
import type { QuadBuilder } from "./quads";

const [inputColor, outputColor] = [toRgb(colors.input), toRgb(colors.output)];
/** Offsets to the neighbors across an edge or a corner. */
const diagonalOffsets = [...iteratePositions({ min: [-1, -1, -1], max: [1, 1, 1] })].filter(
  (offset) => Math.hypot(...offset) > 1,
);

function getRadius(cellStyle: CellStyle): number {
  if (cellStyle.shape === "pipe") return 0.25;
  return cellStyle.shape === "cable" ? 0.17 : 0.12;
}

function isConnected(grid: CellGrid, cell: number, side: number): boolean {
  const current = grid.getStyle(cell);
  const other = grid.getStyle(cell + (side & 1 ? 1 : -1) * strides[side >> 1]);
  if (!current || !other) return false;
  if (current.shape === "pipe")
    return other.pipeType === current.pipeType || (other.hasStore && (current.sourceSide ?? side) === side);
  if (current.shape === "cable") return ((current.ports >> side) & (other.ports >> (side ^ 1)) & 1) === 1;
  return other.shape === "wire"
    ? other.wireColor === current.wireColor
    : ((other.pins >> (side ^ 1)) & 1) === 1;
}

/** Returns the center of the block at `pos`, moved by `offset` along `axis`. */
function getOffsetCenter(pos: Pos, axis: Axis, offset: number): Pos {
  const center: Pos = [pos[0] + 0.5, pos[1] + 0.5, pos[2] + 0.5];
  center[axis] += offset;
  return center;
}

// Temporary values, so that a bar needs no allocation.
const [low, high]: Pos[] = [
  [0.5, 0.5, 0.5],
  [0.5, 0.5, 0.5],
];

/** Draws a bar along `axis`, between the offsets `from` and `to` from the center of the block at `pos`. */
function drawStraightBar(
  builder: QuadBuilder,
  pos: Pos,
  axis: Axis,
  from: number,
  to: number,
  radius: number,
  color: Rgb,
): void {
  for (let other = 0; other < axes.length; other++) {
    low[other] = pos[other] + 0.5 + (other === axis ? Math.min(from, to) : -radius);
    high[other] = pos[other] + 0.5 + (other === axis ? Math.max(from, to) : radius);
  }
  builder.addBox(low, high, color);
}

/**
 * Draws the segment along `axis` that starts at `pos`, if any. Returns whether the block is connected on
 * that axis.
 */
function drawSegment(
  grid: CellGrid,
  builder: QuadBuilder,
  cellStyle: CellStyle,
  pos: Pos,
  axis: Axis,
): boolean {
  const cell = getCellIndex(pos);
  const { cells } = grid;
  const stride = strides[axis];
  const connectsBackward = isConnected(grid, cell, 2 * axis);
  if (connectsBackward && pos[axis] > 0 && cells[cell - stride] === cells[cell]) return true;
  let length = 0;
  let connectsForward = isConnected(grid, cell, 2 * axis + 1);
  while (
    connectsForward &&
    pos[axis] + length + 1 < chunkSide &&
    cells[cell + (length + 1) * stride] === cells[cell]
  ) {
    length++;
    connectsForward = isConnected(grid, cell + length * stride, 2 * axis + 1);
  }
  if (!connectsBackward && length === 0 && !connectsForward) return false;
  const radius = getRadius(cellStyle);
  const from = connectsBackward ? -0.5 : -radius;
  const to = length + (connectsForward ? 0.5 : radius);
  drawStraightBar(builder, pos, axis, from, to, radius, cellStyle.color);
  return true;
}

/** Draws this wire's half of each diagonal connection that is not already visible as a path through faces. */
function drawDiagonals(grid: CellGrid, builder: QuadBuilder, cellStyle: CellStyle, pos: Pos): void {
  const cell = getCellIndex(pos);
  const isSameWireColor = (other?: CellStyle) =>
    other?.shape === "wire" && other.wireColor === cellStyle.wireColor;
  for (const offset of diagonalOffsets) {
    const diagonalCell = cell + offset[0] * strides[0] + offset[1] * strides[1] + offset[2] * strides[2];
    if (!isSameWireColor(grid.getStyle(diagonalCell)) || !grid.getStyle(diagonalCell)?.diagonal) continue;
    const cellOffsets = axes
      .map((axis) => offset[axis] * strides[axis])
      .filter((cellOffset) => cellOffset !== 0);
    const intermediateCells = cellOffsets.flatMap((cellOffset) => [
      grid.getStyle(cell + cellOffset),
      grid.getStyle(diagonalCell - cellOffset),
    ]);
    // A gate that is adjacent to both wires separates them.
    if (
      intermediateCells.some(
        (other) => isSameWireColor(other) || (cellOffsets.length === 2 && other?.shape === "gate"),
      )
    )
      continue;
    builder.addBar(
      getOffsetCenter(pos, 0, 0),
      mapAxes((axis) => pos[axis] + 0.5 + offset[axis] / 2),
      0.1,
      0.1,
      cellStyle.color,
    );
  }
}

function drawConductor(grid: CellGrid, builder: QuadBuilder, cellStyle: CellStyle, pos: Pos): void {
  let isIsolated = true;
  for (const axis of axes) {
    if (drawSegment(grid, builder, cellStyle, pos, axis)) isIsolated = false;
  }
  const radius = getRadius(cellStyle);
  if (isIsolated) drawStraightBar(builder, pos, 0, -radius, radius, radius, cellStyle.color);
  if (cellStyle.diagonal) drawDiagonals(grid, builder, cellStyle, pos);
  if (cellStyle.sourceSide !== undefined) drawFunnel(builder, cellStyle.sourceSide, pos);
}

/** An extractor's funnel, which opens towards its source on `side`. */
function drawFunnel(builder: QuadBuilder, side: number, pos: Pos): void {
  const [axis, sign] = [axes[side >> 1], side & 1 ? 1 : -1];
  builder.addBar(
    getOffsetCenter(pos, axis, 0.49 * sign),
    getOffsetCenter(pos, axis, 0),
    0.45,
    0.26,
    outputColor,
  );
}

/** A small body, with a blue plug for each input and an orange arrowhead for the output. */
function drawGate(builder: QuadBuilder, cellStyle: CellStyle, pos: Pos): void {
  const bodyRadius = 0.27;
  drawStraightBar(builder, pos, 0, -bodyRadius, bodyRadius, bodyRadius, cellStyle.color);
  for (let side = 0; side < 6; side++) {
    if (!((cellStyle.pins >> side) & 1)) continue;
    const axis = axes[side >> 1];
    const sign = side & 1 ? 1 : -1;
    const from = sign * bodyRadius;
    if ((cellStyle.inputs >> side) & 1)
      drawStraightBar(builder, pos, axis, from, sign * 0.5, 0.17, inputColor);
    else
      builder.addBar(
        getOffsetCenter(pos, axis, from),
        getOffsetCenter(pos, axis, sign * 0.62),
        0.3,
        0.04,
        outputColor,
      );
  }
}

export function drawThinBlocks(grid: CellGrid, builder: QuadBuilder): void {
  for (const cell of grid.thinCells) {
    const cellStyle = grid.getStyle(cell);
    if (cellStyle?.shape === "gate") drawGate(builder, cellStyle, getCellPosition(cell));
    else if (cellStyle) drawConductor(grid, builder, cellStyle, getCellPosition(cell));
  }
}
