import { generateColor, parseColor, type Rgb } from "../colors";
import type { Connection } from "../connection";
import type { BlockView } from "../protocol";
import { directions, toSideMask } from "./geometry";

export const air = "minecraft:air";

/** The state-independent appearance of a block. Sides are bit masks, in the order of `directions`. */
export interface BlockAppearance {
  shape: "cube" | "cable" | "wire" | "gate" | "pipe";
  color: Rgb;
  /** Whether it emits light while it is active, as opposed to only being brighter. */
  isEmissive: boolean;
  ports: number;
  /** The sides on which it has a signal input or output. */
  pins: number;
  inputs: number;
  /** Wires connect only if this is equal. */
  wireColor?: string;
  diagonal: boolean;
  /** Pipes connect only if this is equal. */
  pipeType?: string;
  /** For an extractor: the side on which its source is. */
  sourceSide?: number;
  hasStore: boolean;
}

function getPinMask({ signal, power, facing }: BlockView): number {
  const allSides = toSideMask(directions);
  if (signal?.type === "gate") return toSideMask([...(signal.inputs ?? []), facing]);
  if (signal?.type === "sensor") return allSides ^ (1 << (directions.indexOf(facing) ^ 1));
  return signal || power?.role === "switch" ? allSides : 0;
}

function createAppearance(block: string, view: BlockView): BlockAppearance {
  const { signal, power, pipe } = view;
  const kind = pipe ? "pipe" : (signal?.type ?? power?.role);
  const wireColor = signal?.type === "wire" ? (signal.color ?? "") : undefined;
  const dyeColor =
    wireColor === undefined ? parseColor(pipe?.color ?? "") : parseColor(wireColor || "#ff4545");
  return {
    shape: kind === "wire" || kind === "gate" || kind === "cable" || kind === "pipe" ? kind : "cube",
    color: parseColor(view.color) ?? dyeColor ?? generateColor(block.replace(/\[.*/, "")),
    isEmissive: signal?.type === "device" || power?.role === "consumer",
    ports: toSideMask(power?.ports ?? []),
    pins: getPinMask(view),
    inputs: toSideMask(signal?.inputs ?? []),
    wireColor,
    diagonal: signal?.diagonal ?? false,
    pipeType: pipe && JSON.stringify([pipe.kind, pipe.color]),
    sourceSide: pipe?.extracts ? directions.indexOf(view.facing) ^ 1 : undefined,
    hasStore: view.store ?? false,
  };
}

/** Caches the appearance of each block, until the definitions change. */
export class AppearanceCache {
  private readonly appearancesByBlock = new Map<string, Promise<BlockAppearance>>();

  constructor(private readonly connection: Connection) {}

  getAppearance(block: string): Promise<BlockAppearance> {
    const appearance =
      this.appearancesByBlock.get(block) ??
      this.connection
        .trySendCommand<BlockView>("view block", block)
        .then((view) => createAppearance(block, view ?? { color: "", facing: "north" }));
    this.appearancesByBlock.set(block, appearance);
    return appearance;
  }

  clear(): void {
    this.appearancesByBlock.clear();
  }
}
