import { Group, type Vector3 } from "three";
import type { Chunk } from "../world/chunk";
import { type Box, mapAxes } from "../world/geometry";
import type { NetworkMonitor } from "../world/networks";
import { CellGrid } from "./cell-grid";
import { ChunkMesh } from "./chunk-mesh";
import { disposeObject } from "./objects";

/** The maximum time for which meshing may block the event loop. */
const timeSliceMs = 24;

/** A mesh for each chunk, built in time slices so that the camera stays responsive. */
export class Terrain {
  readonly root = new Group();
  /** Called after each time slice in which chunks were meshed. */
  onMeshed: () => void = () => {};
  /** Blocks above this height are hidden. */
  clipHeight = Infinity;

  private readonly meshes = new Map<Chunk, ChunkMesh>();
  /** The bounding box of each chunk's blocks, including those above `clipHeight`. */
  private readonly extents = new Map<Chunk, Box>();
  private readonly dirtyChunks = new Set<Chunk>();

  constructor(private readonly networks: NetworkMonitor) {}

  get pendingCount(): number {
    return this.dirtyChunks.size;
  }

  /** For each chunk, the box around its blocks. */
  get boxes(): Box[] {
    return [...this.extents.values()];
  }

  invalidateChunk(chunk: Chunk): void {
    if (this.dirtyChunks.size === 0) setTimeout(() => this.processDirtyChunks());
    this.dirtyChunks.add(chunk);
  }

  setClipHeight(clipHeight: number): void {
    const [low, high] = [Math.min(clipHeight, this.clipHeight), Math.max(clipHeight, this.clipHeight)];
    this.clipHeight = clipHeight;
    for (const [chunk, { min, max }] of this.extents) {
      if (max[1] >= low && min[1] - 1 <= high) this.invalidateChunk(chunk);
    }
  }

  /** Call before each frame. */
  cullBackFaces(cameraPosition: Vector3): void {
    for (const mesh of this.meshes.values()) mesh.cullBackFaces(cameraPosition);
  }

  private processDirtyChunks(): void {
    const start = performance.now();
    for (const chunk of this.dirtyChunks) {
      this.dirtyChunks.delete(chunk);
      this.rebuildMesh(chunk);
      if (performance.now() - start > timeSliceMs) break;
    }
    if (this.dirtyChunks.size > 0) setTimeout(() => this.processDirtyChunks());
    this.onMeshed();
  }

  private rebuildMesh(chunk: Chunk): void {
    disposeObject(this.meshes.get(chunk));
    this.meshes.delete(chunk);
    this.extents.delete(chunk);
    if (!chunk.blocks || !chunk.isVisible) return;
    const grid = new CellGrid(chunk, this.networks, this.clipHeight);
    const [{ min, max }, origin] = [grid.bounds, chunk.box.min];
    if (min[0] > max[0]) return;
    this.extents.set(chunk, {
      min: mapAxes((a) => origin[a] + min[a]),
      max: mapAxes((a) => origin[a] + max[a]),
    });
    const mesh = new ChunkMesh(grid, origin);
    this.root.add(mesh);
    this.meshes.set(chunk, mesh);
  }
}
