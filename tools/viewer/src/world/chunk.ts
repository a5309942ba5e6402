import type { Connection } from "../connection";
import type { BlockActivity, RunLengthData, StatesReply, StructuresReply } from "../protocol";
import { type AppearanceCache, air, type BlockAppearance } from "./appearance";
import { type Box, expandBox, getCenter, intersectBoxes, mapAxes, type Pos, worldBounds } from "./geometry";
import { RunLengthGrid } from "./run-length-grid";

export const chunkSide = 32;

export function getChunkKey(pos: Pos): Pos {
  return mapAxes((axis) => Math.floor(pos[axis] / chunkSide));
}

/** Which parts of a chunk a request changed. */
export interface ChunkChanges {
  surface: boolean;
  structures: boolean;
}

/**
 * A cube of the world, padded with one layer of its neighbors' blocks so that it can be meshed
 * independently.
 */
export class Chunk {
  readonly box: Box;
  /** `box` with its padding. */
  readonly paddedBox: Box;
  readonly center: Pos;

  blocks?: RunLengthGrid<string>;
  /** One for each palette entry of `blocks`; undefined for air. */
  appearances: (BlockAppearance | undefined)[] = [];
  states?: RunLengthGrid<BlockActivity>;
  networks: StatesReply["networks"] = [];
  contents: StructuresReply = { structures: [], unformed: [] };
  /** The result of `view parts`, and the value of `blocks` for which it was requested. */
  parts: Pos[] = [];
  searchedBlocks?: RunLengthGrid<string>;
  /** Whether it is near enough to the focus to be drawn. */
  isVisible = false;
  /** Whether the server has listed a section in it. Otherwise it is only next to an edit, and may be empty. */
  isListed = false;

  constructor(key: Pos) {
    this.box = {
      min: mapAxes((axis) => key[axis] * chunkSide),
      max: mapAxes((axis) => (key[axis] + 1) * chunkSide - 1),
    };
    this.paddedBox = expandBox(this.box, 1);
    this.center = getCenter(this.box);
  }

  /** Whether it contains anything that can change without an edit. */
  get hasDynamicState(): boolean {
    return (
      (this.states?.palette.length ?? 0) > 1 ||
      this.contents.structures.length + this.contents.unformed.length > 0
    );
  }

  get isEmpty(): boolean {
    return this.blocks !== undefined && this.appearances.every((appearance) => appearance === undefined);
  }

  async load(connection: Connection, appearanceCache: AppearanceCache): Promise<void> {
    const paddedBox = intersectBoxes(this.paddedBox, worldBounds);
    const [reply] = await Promise.all([
      connection.sendBatchedCommand<RunLengthData<string>>("getblocks", ...paddedBox.min, ...paddedBox.max),
      this.pollState(connection),
    ]);
    this.appearances = await Promise.all(
      reply.palette.map((block) => (block === air ? undefined : appearanceCache.getAppearance(block))),
    );
    this.blocks = new RunLengthGrid(paddedBox, reply);
  }

  async pollState(connection: Connection): Promise<ChunkChanges> {
    const [paddedBox, box] = [
      intersectBoxes(this.paddedBox, worldBounds),
      intersectBoxes(this.box, worldBounds),
    ];
    const [reply, contents] = await Promise.all([
      connection.sendBatchedCommand<StatesReply>("view states", ...paddedBox.min, ...paddedBox.max),
      connection.sendBatchedCommand<StructuresReply>("view structures", ...box.min, ...box.max),
    ]);
    const states = new RunLengthGrid(paddedBox, reply);
    const changes = {
      surface: !states.equals(this.states),
      structures: JSON.stringify(contents) !== JSON.stringify(this.contents),
    };
    this.states = states;
    this.networks = reply.networks;
    this.contents = contents;
    return changes;
  }

  async loadParts(connection: Connection, limit: number): Promise<void> {
    const { min, max } = intersectBoxes(this.box, worldBounds);
    this.searchedBlocks = this.blocks;
    const reply = await connection.sendBatchedCommand<{ parts: Pos[] }>(
      "view parts",
      ...min,
      ...max,
      `limit=${limit}`,
    );
    this.parts = reply.parts;
  }

  /** Releases its data, and returns to the unloaded state. */
  unload(): void {
    this.blocks = this.searchedBlocks = this.states = undefined;
    this.parts = [];
    this.networks = [];
    this.contents = { structures: [], unformed: [] };
  }
}
