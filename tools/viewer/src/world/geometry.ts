export type Pos = [x: number, y: number, z: number];
export type Axis = 0 | 1 | 2;

/** The blocks from `min` to `max`, inclusive. */
export interface Box {
  min: Pos;
  max: Pos;
}

export const axes: Axis[] = [0, 1, 2];
export const worldBounds: Box = {
  min: [-30_000_000, -2048, -30_000_000],
  max: [30_000_000, 2047, 30_000_000],
};

/**
 * Negative and then positive on each axis, so that side `2 * axis + 1` faces side `2 * axis` of the next
 * block.
 */
export const directions = ["west", "east", "down", "up", "north", "south"] as const;
export type Direction = (typeof directions)[number];

/** Returns a mask with one bit for each direction in `list`. */
export function toSideMask(list: readonly Direction[]): number {
  return list.reduce((sides, direction) => sides | (1 << directions.indexOf(direction)), 0);
}

export function mapAxes(getComponent: (axis: Axis) => number): Pos {
  return [getComponent(0), getComponent(1), getComponent(2)];
}

export function createUnitBox(pos: Pos): Box {
  return { min: pos, max: pos };
}

export function expandBox(box: Box, margin: number): Box {
  return { min: mapAxes((a) => box.min[a] - margin), max: mapAxes((a) => box.max[a] + margin) };
}

export function intersectBoxes(a: Box, b: Box): Box {
  return {
    min: mapAxes((i) => Math.max(a.min[i], b.min[i])),
    max: mapAxes((i) => Math.min(a.max[i], b.max[i])),
  };
}

export function mergeBoxes(a: Box, b: Box): Box {
  return {
    min: mapAxes((i) => Math.min(a.min[i], b.min[i])),
    max: mapAxes((i) => Math.max(a.max[i], b.max[i])),
  };
}

export function boxesOverlap(a: Box, b: Box): boolean {
  return axes.every((axis) => a.min[axis] <= b.max[axis] && b.min[axis] <= a.max[axis]);
}

export function getSize(box: Box): Pos {
  return mapAxes((axis) => box.max[axis] - box.min[axis] + 1);
}

export function getVolume(box: Box): number {
  return getSize(box).reduce((product, side) => product * side);
}

export function getCenter(box: Box): Pos {
  return mapAxes((axis) => (box.min[axis] + box.max[axis] + 1) / 2);
}

export function getDistance(a: Pos, b: Pos): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

/** With x changing fastest, then z, then y, as in the server's runs. */
export function* iteratePositions(box: Box): Generator<Pos> {
  for (let y = box.min[1]; y <= box.max[1]; y++) {
    for (let z = box.min[2]; z <= box.max[2]; z++) {
      for (let x = box.min[0]; x <= box.max[0]; x++) yield [x, y, z];
    }
  }
}

/**
 * Returns the eight corner points. Bit `axis` of an index is set if that corner is at the maximum of `axis`.
 */
export function getCorners({ min, max }: Box, margin = 0): Pos[] {
  return Array.from({ length: 8 }, (_, corner) =>
    mapAxes((axis) => ((corner >> axis) & 1 ? max[axis] + 1 + margin : min[axis] - margin)),
  );
}

export function sortByDistance<T>(items: Iterable<T>, from: Pos, getPosition: (item: T) => Pos): T[] {
  return Array.from(items, (item) => ({ item, distance: getDistance(from, getPosition(item)) }))
    .sort((a, b) => a.distance - b.distance)
    .map(({ item }) => item);
}
