import type { Connection } from "../connection";
import type { Structure } from "../protocol";
import { type AppearanceCache, air } from "./appearance";
import { Chunk, type ChunkChanges, chunkSide, getChunkKey } from "./chunk";
import {
  type Box,
  boxesOverlap,
  expandBox,
  getDistance,
  getVolume,
  intersectBoxes,
  iteratePositions,
  type Pos,
  sortByDistance,
  worldBounds,
} from "./geometry";
import { RoundRobin } from "./round-robin";

/** The maximum number of resident chunks. Those nearest to the focus are selected. */
const maxChunks = 2048;
/** Resident chunks further from the focus than this are not drawn or polled, and are loaded last. */
export const viewDistance = 4096;
/** The numbers of visible chunks, and of others, whose requests are in flight together. */
const [visibleBatchSize, hiddenBatchSize] = [48, 8];

/** The page's copy of the world. Events invalidate blocks; dynamic state is polled. */
export class WorldReplica {
  onChange: (chunk: Chunk, changes: ChunkChanges) => void = () => {};
  /** Called once, when the chunks that contain blocks are first known. */
  onChunksDiscovered: (chunks: Chunk[]) => void = () => {};
  /** Awaited between loading visible chunks and passing them to `onChange`. */
  prepareChunks: (chunks: Chunk[]) => Promise<void> = async () => {};
  /** The chunks that are loaded or loading, nearest first. */
  residentChunks = new Set<Chunk>();
  focus: Pos = [0, 0, 0];
  /** Whether the first picture has all its chunks. */
  hasLoaded = false;
  /** Set once the first picture has had time to be drawn. Polling waits for this, so as not to delay it. */
  isPollingEnabled = false;

  private readonly chunksByKey = new Map<string, Chunk>();
  private readonly staleChunks = new Set<Chunk>();
  private readonly loadingChunks = new Set<Chunk>();
  /** The listed chunks that have not been loaded since they became visible. */
  private readonly missingChunks = new Set<Chunk>();
  /** Regions that may contain chunks that are not in `chunksByKey` yet. */
  private readonly undiscoveredBoxes: Box[] = [];
  private readonly triggerLoad: () => void;
  private readonly roundRobin = new RoundRobin(8, 16);
  private needsSelection = false;

  constructor(
    private readonly connection: Connection,
    private readonly appearanceCache: AppearanceCache,
  ) {
    this.triggerLoad = connection.startPolling(20, 0.25, () => this.loadVisibleChunks());
    connection.startPolling(500, 3, async () => {
      if (this.isPollingEnabled) await this.loadChunks(this.listStaleChunks(false).slice(0, hiddenBatchSize));
    });
    connection.startPolling(200, 3, () => this.pollStates());
  }

  /** Nearest first. */
  get visibleChunks(): Chunk[] {
    return [...this.residentChunks].filter((chunk) => chunk.isVisible);
  }

  /** The number of visible chunks and of regions that have yet to be read. Edited chunks do not count. */
  get pendingCount(): number {
    return this.missingChunks.size + this.undiscoveredBoxes.length;
  }

  /** Whether some chunks within `viewDistance` are not resident. */
  get isPartial(): boolean {
    return this.chunksByKey.size > maxChunks && this.visibleChunks.length === maxChunks;
  }

  /** Returns the box of the chunk that is nearest to the focus, or nothing for an empty world. */
  listNearestBoxes(): Box[] {
    return [...this.residentChunks].slice(0, 1).map((chunk) => chunk.box);
  }

  getBlock(pos: Pos): string {
    return this.chunksByKey.get(getChunkKey(pos).join())?.blocks?.getValue(pos) ?? air;
  }

  /** Returns the structures of the visible chunks, nearest first, up to `limit`. */
  getNearestStructures(limit: number): Structure[] {
    const structures: Structure[] = [];
    for (const chunk of this.visibleChunks) {
      if (structures.length < limit) structures.push(...chunk.contents.structures);
    }
    return sortByDistance(structures, this.focus, ({ core }) => core).slice(0, limit);
  }

  /** Returns whether `focus` has moved far enough to change which chunks are nearest. */
  moveFocus(focus: Pos): boolean {
    const distance = getDistance(focus, this.focus);
    if (distance < chunkSide / 8) return false;
    this.focus = focus;
    this.needsSelection = true;
    // After a jump, `pendingCount` must include the new chunks at once.
    if (distance > viewDistance / 4) this.selectResidentChunks();
    return true;
  }

  /** Records that the blocks or structures in `box` have changed. */
  invalidateBox(box: Box): void {
    const affectedBox = intersectBoxes(expandBox(box, 1), worldBounds);
    const keys = { min: getChunkKey(affectedBox.min), max: getChunkKey(affectedBox.max) };
    const isSmall = getVolume(keys) <= 64;
    if (!isSmall) this.undiscoveredBoxes.push(box);
    for (const chunk of isSmall
      ? Array.from(iteratePositions(keys), (key) => this.getOrCreateChunk(key))
      : this.residentChunks) {
      if (this.residentChunks.has(chunk) && boxesOverlap(chunk.box, affectedBox)) this.staleChunks.add(chunk);
    }
  }

  private getOrCreateChunk(key: Pos): Chunk {
    let chunk = this.chunksByKey.get(key.join());
    if (!chunk) {
      chunk = new Chunk(key);
      this.chunksByKey.set(key.join(), chunk);
      this.needsSelection = true;
    }
    return chunk;
  }

  private listStaleChunks(isVisible: boolean): Chunk[] {
    return [...this.staleChunks].filter(
      (chunk) => chunk.isVisible === isVisible && !this.loadingChunks.has(chunk),
    );
  }

  private async loadVisibleChunks(): Promise<void> {
    if (this.undiscoveredBoxes.length > 0) await this.discoverChunks(this.undiscoveredBoxes[0]);
    if (this.needsSelection) this.selectResidentChunks();
    const batch = this.listStaleChunks(true).slice(0, visibleBatchSize);
    await this.loadChunks(batch);
    if (this.missingChunks.size > 0 && batch.length > 0) this.triggerLoad();
    if (this.missingChunks.size > 0 || this.hasLoaded) return;
    this.hasLoaded = true;
    // The time of the first frame grows with that of the loading before it.
    setTimeout(
      () => {
        this.isPollingEnabled = true;
      },
      Math.min(2000, performance.now() / 2),
    );
  }

  private async loadChunks(chunks: Chunk[]): Promise<void> {
    for (const chunk of chunks) {
      // Removed before loading, so that an edit during the load marks it stale again.
      this.staleChunks.delete(chunk);
      this.loadingChunks.add(chunk);
    }
    try {
      await Promise.all(chunks.map((chunk) => chunk.load(this.connection, this.appearanceCache)));
      await this.prepareChunks(chunks.filter((chunk) => chunk.isVisible));
      for (const chunk of chunks) {
        if (chunk.isEmpty && !this.staleChunks.has(chunk)) {
          this.chunksByKey.delete(getChunkKey(chunk.box.min).join());
          this.residentChunks.delete(chunk);
        }
        this.missingChunks.delete(chunk);
        if (!this.residentChunks.has(chunk)) chunk.unload();
        if (chunk.isVisible) this.onChange(chunk, { surface: true, structures: true });
      }
    } finally {
      for (const chunk of chunks) this.loadingChunks.delete(chunk);
    }
  }

  private async discoverChunks({ min, max }: Box): Promise<void> {
    const corners = await this.connection.fetchAllPages<Pos>(
      "view sections",
      "sections",
      `from=${min}`,
      `to=${max}`,
    );
    for (const corner of corners) this.getOrCreateChunk(getChunkKey(corner)).isListed = true;
    this.undiscoveredBoxes.shift();
    this.onChunksDiscovered([...this.chunksByKey.values()]);
    this.onChunksDiscovered = () => {};
  }

  private selectResidentChunks(): void {
    const previousChunks = this.residentChunks;
    this.needsSelection = false;
    this.residentChunks = new Set(
      sortByDistance(this.chunksByKey.values(), this.focus, (chunk) => chunk.center).slice(0, maxChunks),
    );
    for (const chunk of this.residentChunks) {
      if (!previousChunks.delete(chunk)) this.staleChunks.add(chunk);
      const isVisible = getDistance(chunk.center, this.focus) < viewDistance;
      // Its state was not polled while it was hidden.
      if (isVisible && !chunk.isVisible) this.staleChunks.add(chunk);
      if (isVisible && !chunk.isVisible && chunk.isListed) this.missingChunks.add(chunk);
      if (isVisible) chunk.isVisible = true;
      else this.hideChunk(chunk);
    }
    for (const chunk of previousChunks) {
      this.staleChunks.delete(chunk);
      chunk.unload();
      this.hideChunk(chunk);
    }
  }

  private hideChunk(chunk: Chunk): void {
    if (!chunk.isVisible) return;
    chunk.isVisible = false;
    this.missingChunks.delete(chunk);
    this.onChange(chunk, { surface: true, structures: true });
  }

  private async pollStates(): Promise<void> {
    if (!this.isPollingEnabled) return;
    const batch = this.roundRobin.selectBatch(this.visibleChunks.filter((chunk) => chunk.hasDynamicState));
    await Promise.all(
      batch.map(async (chunk) => {
        const changes = await chunk.pollState(this.connection);
        if (!this.residentChunks.has(chunk)) chunk.unload();
        this.onChange(chunk, changes);
      }),
    );
  }
}
