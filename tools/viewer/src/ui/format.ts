import { boxesOverlap, createUnitBox, type Pos, worldBounds } from "../world/geometry";

const prefixes = ["", "k", "M", "G", "T", "P"];

export function formatCount(value: number): string {
  return value.toLocaleString("en-US");
}

export function formatPlural(value: number, noun: string): string {
  return `${formatCount(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** Formats `value` with an SI prefix, such as `1.25 kW`. */
export function formatQuantity(value: number, unit: string): string {
  const rounded = Number(value.toPrecision(3));
  const prefixIndex = Math.max(
    0,
    Math.min(prefixes.length - 1, Math.floor(Math.log10(Math.abs(rounded)) / 3)),
  );
  return `${Number((rounded / 1000 ** prefixIndex).toPrecision(3))} ${prefixes[prefixIndex]}${unit}`;
}

/** Returns `Steam plant` for `demo:steam_plant` or `steam_plant`. */
export function formatTitle(id: string): string {
  const words = id
    .replace(/\[.*/, "")
    .replace(/^.*[:/]/, "")
    .replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Formats `value` with three significant digits, or as a whole number if it has more. */
export function formatNumber(value: number): string {
  return value.toLocaleString(
    "en-US",
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

export function formatRate(perSecond: number): string {
  return `${formatNumber(perSecond)}/s`;
}

/** A null `max` is unbounded. */
export function formatRange(min: number, max: number | null): string {
  if (max === null) return `at least ${min}`;
  return min === max ? `${min}` : `${min} to ${max}`;
}

/** Parses `X Y Z` or `X,Y,Z`. Returns undefined for any other text, or a position outside the world. */
export function parsePosition(text: string): Pos | undefined {
  const match = text.trim().match(/^(-?\d+)[\s,]+(-?\d+)[\s,]+(-?\d+)$/);
  const pos = match?.slice(1).map(Number) as Pos | undefined;
  return pos && boxesOverlap(worldBounds, createUnitBox(pos)) ? pos : undefined;
}

/** Returns whether `text` contains every word of `query`, in any case. */
export function matchesQuery(text: string, query: string): boolean {
  const lowerCaseText = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lowerCaseText.includes(word));
}
