import {
  BufferGeometry,
  Float32BufferAttribute,
  type Group,
  LineBasicMaterial,
  LineSegments,
  QuadraticBezierCurve3,
  Vector3,
} from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";
import { type Box, getCorners, type Pos } from "../world/geometry";
import { createGroup } from "./objects";

export interface LineStyle {
  color: string;
  /** In pixels. Without it the line is one pixel wide, which software rendering draws many times faster. */
  width?: number;
  isDashed?: boolean;
  /** Whether it is drawn over the blocks in front of it. */
  isOnTop?: boolean;
}

/** Each pair is the ends of one edge of a box, as indices into the result of `getCorners`. */
const boxEdgeCorners = [0, 1, 2, 3, 4, 5, 6, 7, 0, 2, 1, 3, 4, 6, 5, 7, 0, 4, 1, 5, 2, 6, 3, 7];

const materialsByStyle = new Map<string, LineMaterial | LineBasicMaterial>();

function getMaterial(style: LineStyle): LineMaterial | LineBasicMaterial {
  const { color, width, isDashed = false, isOnTop = false } = style;
  const key = `${color} ${width} ${isDashed} ${isOnTop}`;
  const parameters = { color, depthTest: !isOnTop, transparent: isOnTop };
  const material =
    materialsByStyle.get(key) ??
    (width
      ? new LineMaterial({ ...parameters, linewidth: width, dashed: isDashed, dashSize: 0.25, gapSize: 0.18 })
      : new LineBasicMaterial(parameters));
  materialsByStyle.set(key, material);
  return material;
}

/**
 * Collects lines relative to a nearby `origin`, because 32-bit floats cannot resolve a block at 30,000,000.
 */
export class LineBuilder {
  private readonly pointsByMaterial = new Map<LineMaterial | LineBasicMaterial, number[]>();

  constructor(private readonly origin: Pos) {}

  addBox(style: LineStyle, box: Box, margin: number): void {
    const corners = getCorners(box, margin);
    // Keeps the lowest edges above the floor under the box.
    for (const corner of corners) corner[1] = Math.max(corner[1], box.min[1] + 0.03);
    this.addSegments(
      style,
      boxEdgeCorners.map((index) => corners[index]),
    );
  }

  /** `rise` is the height of the control point, as a fraction of the length. */
  addArc(style: LineStyle, from: Pos, to: Pos, rise = 0.28): void {
    const [start, end] = [new Vector3(...from), new Vector3(...to)];
    const controlPoint = start
      .clone()
      .lerp(end, 0.5)
      .setY(Math.max(start.y, end.y) + 0.8 + rise * start.distanceTo(end));
    const points = new QuadraticBezierCurve3(start, controlPoint, end).getPoints(style.width ? 16 : 6);
    this.addSegments(
      style,
      points.slice(1).flatMap((point, index) => [points[index].toArray(), point.toArray()]),
    );
  }

  toGroup(): Group {
    const group = createGroup(this.origin);
    for (const [material, points] of this.pointsByMaterial) {
      group.add(
        material instanceof LineMaterial
          ? new LineSegments2(
              new LineSegmentsGeometry().setPositions(points),
              material,
            ).computeLineDistances()
          : new LineSegments(
              new BufferGeometry().setAttribute("position", new Float32BufferAttribute(points, 3)),
              material,
            ),
      );
    }
    return group;
  }

  /** Each pair of `endpoints` is one segment. */
  addSegments(style: LineStyle, endpoints: Pos[]): void {
    const material = getMaterial(style);
    const points = this.pointsByMaterial.get(material) ?? [];
    const { origin } = this;
    for (const end of endpoints) points.push(end[0] - origin[0], end[1] - origin[1], end[2] - origin[2]);
    this.pointsByMaterial.set(material, points);
  }
}
