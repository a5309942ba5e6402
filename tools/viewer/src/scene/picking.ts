import { Box3, type Ray, Vector3 } from "three";
import { axes, mapAxes, type Pos } from "../world/geometry";

const maxSteps = 6000;

/** Returns the first block on `ray` that satisfies `predicate`, by voxel traversal. */
export function findFirstBlockOnRay(ray: Ray, predicate: (pos: Pos) => boolean): Pos | undefined {
  const [origin, direction] = [ray.origin.toArray(), ray.direction.toArray()];
  const pos = mapAxes((axis) => Math.floor(origin[axis]));
  const exitDistances = mapAxes((axis) =>
    direction[axis] === 0
      ? Infinity
      : (pos[axis] + (direction[axis] > 0 ? 1 : 0) - origin[axis]) / direction[axis],
  );
  for (let step = 0; step < maxSteps; step++) {
    const axis = axes[exitDistances.indexOf(Math.min(...exitDistances))];
    pos[axis] += Math.sign(direction[axis]);
    exitDistances[axis] += 1 / Math.abs(direction[axis]);
    if (predicate(pos)) return pos;
  }
  return undefined;
}

/** Returns the first of `positions` on `ray`, whatever is in front of it. */
export function findFirstPositionOnRay(ray: Ray, positions: Pos[]): Pos | undefined {
  const [box, hit] = [new Box3(), new Vector3()];
  let [firstPos, firstDistance]: [Pos | undefined, number] = [undefined, Infinity];
  for (const pos of positions) {
    box.max.copy(box.min.set(...pos)).addScalar(1);
    const distance = ray.intersectBox(box, hit)?.distanceTo(ray.origin) ?? Infinity;
    if (distance < firstDistance) [firstPos, firstDistance] = [pos, distance];
  }
  return firstPos;
}
