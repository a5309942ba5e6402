import { Mesh, Scene } from "three";
import { colors } from "../colors";
import { createUnitBox, type Pos } from "../world/geometry";
import { createGlowPoints } from "./chunk-mesh";
import { Ground } from "./ground";
import { LineBuilder } from "./lines";
import { blockMaterial } from "./materials";
import { QuadBuilder } from "./quads";

/** Returns an object for each pipeline of a typical first frame. All are beyond the far plane. */
export function createWarmUpScene(): Scene {
  const origin: Pos = [0, 0, 0];
  const quads = new QuadBuilder();
  quads.addBox(origin, origin, origin);
  const lines = new LineBuilder(origin);
  for (const width of [undefined, 1]) lines.addBox({ color: colors.formed, width }, createUnitBox(origin), 0);
  const scene = new Scene().add(
    new Mesh(quads.takeGeometry().geometry, blockMaterial),
    createGlowPoints(origin, origin),
    new Ground(),
    lines.toGroup(),
  );
  scene.position.setScalar(1e12);
  scene.traverse((object) => Object.assign(object, { visible: true, frustumCulled: false }));
  return scene;
}
