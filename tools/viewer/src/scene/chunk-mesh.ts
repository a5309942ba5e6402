import { Box3, BufferGeometry, Float32BufferAttribute, Mesh, Points, Sphere, Vector3 } from "three";
import type { Pos } from "../world/geometry";
import { type CellGrid, getCellPosition } from "./cell-grid";
import { drawCubes } from "./cubes";
import { blockMaterial, glowMaterial } from "./materials";
import { obliqueSide, QuadBuilder, type SideRange } from "./quads";
import { drawThinBlocks } from "./thin-blocks";

/** A chunk with more halos than this draws none, because they would saturate the image. */
const maxGlows = 96;
/** The arrowhead of a gate extends beyond its block by less than this. */
const boundsMargin = 0.25;

const builder = new QuadBuilder();

/** Each three of `positions` and of `tints` are one halo. */
export function createGlowPoints(positions: number[], tints: number[]): Points {
  const geometry = new BufferGeometry()
    .setAttribute("position", new Float32BufferAttribute(positions, 3))
    .setAttribute("tint", new Float32BufferAttribute(tints, 3));
  return new Points(geometry, glowMaterial);
}

function listGlowingCells(grid: CellGrid): number[] {
  if (!grid.styles.some((cellStyle) => cellStyle?.isGlowing)) return [];
  return grid.cubeCells.concat(grid.thinCells).filter((cell) => grid.getStyle(cell)?.isGlowing);
}

/** The blocks of one chunk, and their halos. */
export class ChunkMesh extends Mesh {
  private readonly sideRanges: SideRange[];
  /** Relative to `position`. */
  private readonly bounds: Box3;

  constructor(grid: CellGrid, origin: Pos) {
    drawCubes(grid, builder);
    drawThinBlocks(grid, builder);
    const { geometry, sideRanges } = builder.takeGeometry();
    // The groups of a geometry apply only with an array of materials.
    super(geometry, [blockMaterial]);
    this.sideRanges = sideRanges;
    this.position.set(...origin);
    this.bounds = new Box3(
      new Vector3(...grid.bounds.min),
      new Vector3(...grid.bounds.max).addScalar(1),
    ).expandByScalar(boundsMargin);
    geometry.boundingSphere = this.bounds.getBoundingSphere(new Sphere());

    const glowingCells = listGlowingCells(grid);
    if (glowingCells.length === 0 || glowingCells.length > maxGlows) return;
    const centers = glowingCells.flatMap(getCellPosition).map((coordinate) => coordinate + 0.5);
    this.add(
      createGlowPoints(
        centers,
        glowingCells.flatMap((cell) => grid.getStyle(cell)?.color ?? []),
      ),
    );
  }

  /**
   * Omits the sides on which every quad faces away from `cameraPosition`. A software renderer would transform
   * their vertices before it culls them.
   */
  cullBackFaces(cameraPosition: Vector3): void {
    const { groups } = this.geometry;
    groups.length = 0;
    for (const { side, start, count } of this.sideRanges) {
      if (side !== obliqueSide && !this.canFaceCamera(side, cameraPosition)) continue;
      const previous = groups.at(-1);
      if (previous && previous.start + previous.count === start) previous.count += count;
      else groups.push({ start, count, materialIndex: 0 });
    }
  }

  private canFaceCamera(side: number, cameraPosition: Vector3): boolean {
    const axis = side >> 1;
    const coordinate = cameraPosition.getComponent(axis) - this.position.getComponent(axis);
    return side & 1
      ? coordinate > this.bounds.min.getComponent(axis)
      : coordinate < this.bounds.max.getComponent(axis);
  }
}
