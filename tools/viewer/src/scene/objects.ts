import { Group, type Object3D } from "three";
import type { Pos } from "../world/geometry";

/** Removes an object from the scene, and frees its geometry and that of its children. */
export function disposeObject(object: Object3D | undefined): void {
  object?.removeFromParent().traverse((descendant) => {
    if ("geometry" in descendant) (descendant.geometry as { dispose(): void }).dispose();
  });
}

export function createGroup(origin: Pos): Group {
  const group = new Group();
  group.position.set(...origin);
  return group;
}
