import { BufferAttribute, BufferGeometry, Vector3 } from "three";
import type { Rgb } from "../colors";
import { directions, mapAxes, type Pos } from "../world/geometry";

/** The light is fixed, so it is baked into the vertex colors and the shader computes no lighting. */
export function computeBrightness(x: number, y: number, z: number): number {
  return 0.74 + 0.26 * y + 0.07 * z - 0.07 * Math.abs(x);
}

/** By side, in the order of `directions`. */
export const sideBrightness = directions.map((_, side) =>
  computeBrightness(...mapAxes((axis) => (axis === side >> 1 ? (side & 1 ? 1 : -1) : 0))),
);

/** Quads are grouped by the side that they face. This is the group of those that may face any way. */
export const obliqueSide = directions.length;
/** The order of the groups in a geometry. Those that the initial camera sees are adjacent, for one draw call. */
const sideOrder = [0, 4, 2, obliqueSide, 3, 5, 1];

/** The range of a geometry's indices that holds the quads of `side`. */
export interface SideRange {
  side: number;
  start: number;
  count: number;
}

/** The vertices of the quads of one side. Each four are the corners of a quad, anticlockwise. */
class VertexList {
  positions = new Float32Array(3 * 1024);
  tints = new Uint8ClampedArray(4 * 1024);
  length = 0;

  /** `hasSeams` draws the lines between blocks. */
  addVertex(point: Pos, color: Rgb, brightness: number, hasSeams: boolean): void {
    if (4 * this.length === this.tints.length) this.doubleCapacity();
    const { positions, tints } = this;
    const vertex = this.length++;
    positions[3 * vertex] = point[0];
    positions[3 * vertex + 1] = point[1];
    positions[3 * vertex + 2] = point[2];
    tints[4 * vertex] = color[0] * brightness;
    tints[4 * vertex + 1] = color[1] * brightness;
    tints[4 * vertex + 2] = color[2] * brightness;
    tints[4 * vertex + 3] = hasSeams ? 255 : 0;
  }

  private doubleCapacity(): void {
    const { positions, tints } = this;
    this.positions = new Float32Array(2 * positions.length);
    this.positions.set(positions);
    this.tints = new Uint8ClampedArray(2 * tints.length);
    this.tints.set(tints);
  }
}

function createQuadIndices(vertexCount: number): Uint16Array | Uint32Array {
  // Index 65,535 is reserved for primitive restart.
  const indices = new (vertexCount < 0x10000 ? Uint16Array : Uint32Array)(1.5 * vertexCount);
  for (let vertex = 0, index = 0; vertex < vertexCount; vertex += 4, index += 6) {
    indices[index] = indices[index + 3] = vertex;
    indices[index + 1] = vertex + 1;
    indices[index + 2] = indices[index + 4] = vertex + 2;
    indices[index + 5] = vertex + 3;
  }
  return indices;
}

// Temporary values. Meshing allocates nothing per quad.
const [forward, right, up] = [new Vector3(), new Vector3(), new Vector3()];
const point: Pos = [0.5, 0.5, 0.5];
/** The coordinates of the corners of a square, anticlockwise. */
export const [squareX, squareY] = [
  [-1, 1, 1, -1],
  [-1, -1, 1, 1],
];
const cornerCount = 4;
/** By side: the brightness at each corner of a face without occlusion. */
const uniformShades = sideBrightness.map((brightness) => squareX.map(() => brightness));

/** Collects colored quads into geometries. It keeps its buffers from one geometry to the next. */
export class QuadBuilder {
  private readonly vertexLists = sideOrder.map(() => new VertexList());

  /**
   * Adds the face on `side` of the box between the points `low` and `high`. `shades` multiplies the color at
   * each corner, anticlockwise from `low` in the plane of the next two axes.
   */
  addBoxFace(low: Pos, high: Pos, side: number, color: Rgb, shades: number[], hasSeams: boolean): void {
    const axis = side >> 1;
    const u = (axis + 1) % 3;
    const v = (axis + 2) % 3;
    // A quad is split along the diagonal from its first vertex. The brighter one confines a corner's
    // occlusion to that corner.
    const firstCorner = shades[0] + shades[2] >= shades[1] + shades[3] ? 0 : 1;
    point[axis] = side & 1 ? high[axis] : low[axis];
    for (let step = 0; step < cornerCount; step++) {
      const corner = (firstCorner + (side & 1 ? step : -step)) & 3;
      point[u] = squareX[corner] < 0 ? low[u] : high[u];
      point[v] = squareY[corner] < 0 ? low[v] : high[v];
      this.vertexLists[side].addVertex(point, color, shades[corner], hasSeams);
    }
  }

  /** Adds the box between the points `low` and `high`. */
  addBox(low: Pos, high: Pos, color: Rgb): void {
    for (let side = 0; side < obliqueSide; side++)
      this.addBoxFace(low, high, side, color, uniformShades[side], false);
  }

  /** Adds a bar in any direction, with a square cross section that tapers if its two radii differ. */
  addBar(from: Pos, to: Pos, fromRadius: number, toRadius: number, color: Rgb): void {
    forward.set(to[0] - from[0], to[1] - from[1], to[2] - from[2]).normalize();
    right.set(0, 1, 0).cross(forward);
    (right.lengthSq() === 0 ? right.set(1, 0, 0) : right).normalize();
    up.crossVectors(forward, right);
    for (let corner = 0; corner < cornerCount; corner++) {
      const next = (corner + 1) % cornerCount;
      const x = (squareX[corner] + squareX[next]) / 2;
      const y = (squareY[corner] + squareY[next]) / 2;
      const brightness = computeBrightness(
        x * right.x + y * up.x,
        x * right.y + y * up.y,
        x * right.z + y * up.z,
      );
      this.addBarVertex(from, fromRadius, corner, color, brightness);
      this.addBarVertex(from, fromRadius, next, color, brightness);
      this.addBarVertex(to, toRadius, next, color, brightness);
      this.addBarVertex(to, toRadius, corner, color, brightness);
    }
    const toBrightness = computeBrightness(forward.x, forward.y, forward.z);
    const fromBrightness = computeBrightness(-forward.x, -forward.y, -forward.z);
    for (let corner = 0; corner < cornerCount; corner++)
      this.addBarVertex(to, toRadius, corner, color, toBrightness);
    for (let corner = cornerCount - 1; corner >= 0; corner--)
      this.addBarVertex(from, fromRadius, corner, color, fromBrightness);
  }

  /** Returns the quads that were added since the previous call. */
  takeGeometry(): { geometry: BufferGeometry; sideRanges: SideRange[] } {
    const vertexCount = this.vertexLists.reduce((sum, { length }) => sum + length, 0);
    const [positions, tints] = [new Float32Array(3 * vertexCount), new Uint8Array(4 * vertexCount)];
    const sideRanges: SideRange[] = [];
    let offset = 0;
    for (const side of sideOrder) {
      const list = this.vertexLists[side];
      positions.set(list.positions.subarray(0, 3 * list.length), 3 * offset);
      tints.set(list.tints.subarray(0, 4 * list.length), 4 * offset);
      if (list.length > 0) sideRanges.push({ side, start: 1.5 * offset, count: 1.5 * list.length });
      offset += list.length;
      list.length = 0;
    }
    const geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(positions, 3))
      .setAttribute("tint", new BufferAttribute(tints, 4, true))
      .setIndex(new BufferAttribute(createQuadIndices(vertexCount), 1));
    return { geometry, sideRanges };
  }

  /** Precondition: `right` and `up` span the cross section of the bar. */
  private addBarVertex(center: Pos, radius: number, corner: number, color: Rgb, brightness: number): void {
    const x = radius * squareX[corner];
    const y = radius * squareY[corner];
    point[0] = center[0] + x * right.x + y * up.x;
    point[1] = center[1] + x * right.y + y * up.y;
    point[2] = center[2] + x * right.z + y * up.z;
    this.vertexLists[obliqueSide].addVertex(point, color, brightness, false);
  }
}
