// The preview of a multiblock definition: its shape, a legend, its rules and its materials.

import { formatCssColor, type Rgb } from "../colors";
import type { Connection } from "../connection";
import type { MultiblockInfo, ShapeReply } from "../protocol";
import type { AppearanceCache } from "../world/appearance";
import { Blueprint } from "./blueprint";
import { type Child, createElement, createPropertyList, createSlider } from "./dom";
import { formatCount, formatRange } from "./format";

/** What the user has chosen. The controls of the preview modify it. */
export interface PreviewSettings {
  variant: number;
  /** The `growth` of `view shape`. */
  growth?: number;
  /** From 1 at the bottom. */
  layer?: number;
}

function createLegend({ legend }: ShapeReply, colors: Map<string, Rgb>): HTMLElement {
  const rows = legend.map(({ symbol, ingredient, count, roles }) => {
    const [tile, color] = [createElement("b", "symbol", symbol), colors.get(symbol)];
    if (color)
      Object.assign(tile.style, { background: formatCssColor(color), color: Blueprint.getTextColor(color) });
    const notes = roles.length > 0 && createElement("small", "", ` ${roles.join(", ")}`);
    return createElement("li", "", tile, createElement("code", "", ingredient, notes), formatCount(count));
  });
  return createElement("ul", "materials legend", ...rows);
}

/** Slices are numbered from 1: layers from the bottom, as on the slider, and the others as in the plan. */
function describeRepeat(
  { axis, index, min, max }: ShapeReply["repeat"][number],
  shape: ShapeReply,
  growth: number,
): string {
  const copyCount = Math.min(max, min + growth);
  const first = axis === "y" ? shape.size[1] - index - copyCount + 1 : index + 1;
  const noun = { x: "Column", y: "Layer", z: "Row" }[axis];
  const slices = copyCount > 1 ? `${noun}s ${first}–${first + copyCount - 1}` : `${noun} ${first}`;
  return `${copyCount === 0 ? `A ${noun.toLowerCase()} that is not shown` : slices}: ${formatRange(min, max)} copies`;
}

function describeCount({ ingredient, min, max, symbol, per }: MultiblockInfo["counts"][number]): string {
  return `${formatRange(min, max)} × ${ingredient}${symbol ? ` in ${symbol}` : ""}${per ? " in each layer" : ""}`;
}

function describeStat(stat: MultiblockInfo["stats"][string]): string {
  if (typeof stat === "number") return `${stat}`;
  const { per_block, ingredient, per_volume } = stat;
  const terms = [per_block && `${per_block} for each ${ingredient}`, per_volume && `${per_volume} × volume`];
  return terms.filter(Boolean).join(" + ") || "0";
}

function listRules(info: MultiblockInfo, shape: ShapeReply, growth: number): [string, string][] {
  const nameAll = (name: string, texts: string[]) => texts.map((text): [string, string] => [name, text]);
  return [
    ...nameAll("Size", info.min_size ? [`${info.min_size.join("×")} to ${info.max_size?.join("×")}`] : []),
    ...nameAll(
      "Repeat",
      shape.repeat.map((repeat) => describeRepeat(repeat, shape, growth)),
    ),
    ...nameAll("Count", info.counts.map(describeCount)),
    ...nameAll(
      "Uniform",
      (info.uniform ?? []).map((symbol) => `One kind of block for all ${symbol}`),
    ),
    ...nameAll(
      "Tiers",
      shape.tiers.map(({ symbol, ingredients }) => `${symbol}: ${ingredients.join(" < ")}`),
    ),
    ["Forms", info.formation_mode.replaceAll("_", " ")],
    ["Rotations", info.rotations],
    ...Object.entries(info.stats).map(([name, stat]): [string, string] => [name, describeStat(stat)]),
  ];
}

function createShapeControls(
  info: MultiblockInfo,
  shape: ShapeReply,
  growth: number,
  settings: PreviewSettings,
  onChange: () => void,
): Child[] {
  const variantSelect = Object.assign(createElement("select", ""), { ariaLabel: "Variant" });
  variantSelect.append(...(info.variants ?? []).map((name, index) => new Option(name || `${index + 1}`)));
  variantSelect.selectedIndex = settings.variant;
  variantSelect.onchange = () => {
    settings.variant = variantSelect.selectedIndex;
    onChange();
  };
  const sizeSlider = createSlider("Size", 0, shape.max_growth, growth);
  sizeSlider.onchange = () => {
    settings.growth = sizeSlider.valueAsNumber;
    onChange();
  };
  return [
    info.variants && createElement("label", "control", "Variant", variantSelect),
    shape.max_growth > 0 && createElement("label", "control", `Size ${shape.size.join("×")}`, sizeSlider),
  ];
}

/** `onChange` is called when `settings` has changed so that the preview must be created again. */
export async function describeMultiblock(
  connection: Connection,
  appearanceCache: AppearanceCache,
  id: string,
  settings: PreviewSettings,
  onChange: () => void,
): Promise<Child[]> {
  const info = await connection.trySendCommand<MultiblockInfo>("multiblock info", id);
  if (!info) return [];
  settings.variant = Math.min(settings.variant, (info.variants?.length ?? 1) - 1);
  // A box has an interior only from 3 blocks a side.
  const growth = settings.growth ?? Math.max(0, 3 - Math.min(...(info.min_size ?? [3])));
  const shape = await connection.trySendCommand<ShapeReply>(
    "view shape",
    id,
    `variant=${settings.variant}`,
    `growth=${growth}`,
  );
  if (!shape) return [];
  const colors = new Map<string, Rgb>();
  await Promise.all(
    shape.legend.map(async ({ symbol, block }) => {
      if (block) colors.set(symbol, (await appearanceCache.getAppearance(block)).color);
    }),
  );
  const materials = info.materials.map(({ count, ingredient, optional }) =>
    createElement(
      "li",
      "",
      createElement("code", "", ingredient),
      `${optional ? "up to " : ""}${formatCount(count)}`,
    ),
  );
  return [
    new Blueprint(shape.layers, colors, settings).element,
    ...createShapeControls(info, shape, growth, settings, onChange),
    createLegend(shape, colors),
    createPropertyList(listRules(info, shape, growth)),
    createElement("h3", "", "Materials for the smallest build"),
    createElement("ul", "materials", ...materials),
  ];
}
