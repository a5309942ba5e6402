import { Mesh, PlaneGeometry } from "three";
import { type Box, getCenter, getSize } from "../world/geometry";
import { groundMaterial } from "./materials";

/** The grid under the blocks. It is hidden until it has a position. */
export class Ground extends Mesh {
  constructor() {
    super(new PlaneGeometry(2, 2), groundMaterial);
    this.rotateX(-Math.PI / 2);
    this.renderOrder = -1;
    this.visible = false;
  }

  moveUnder(bounds: Box): void {
    const [x, , z] = getCenter(bounds).map((value) => 4 * Math.round(value / 4));
    const radius = 1.2 * Math.max(...getSize(bounds)) + 16;
    this.position.set(x, bounds.min[1] - 0.05, z);
    this.scale.setScalar(radius);
    this.visible = true;
    groundMaterial.uniforms.radius.value = radius;
  }
}
