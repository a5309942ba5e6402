/** Red, green and blue, from 0 to 255. */
export type Rgb = readonly [number, number, number];

/** The color of each state, shared by the scene and the panels. */
export const colors = {
  running: "#4fe0b0",
  formed: "#7fb2f0",
  starved: "#f5e04a",
  blocked: "#ff7ad9",
  fault: "#ff5a68",
  off: "#8b95a7",
  unformed: "#ffb347",
  assembly: "#b79cff",
  parentAssembly: "#e8ddff",
  path: "#38e8ff",
  input: "#4db8ff",
  output: "#ff9040",
  hover: "#ffffff",
};

/**
 * Load levels by the ratio of demand to supply. The first is for no supply; each other applies up to
 * `maxRatio`.
 */
export const loadScale = [
  { maxRatio: -1, color: "#596273", name: "No supply" },
  { maxRatio: 0.5, color: "#43d17a", name: "Light load" },
  { maxRatio: 0.85, color: "#e3d348", name: "Busy" },
  { maxRatio: 1, color: "#ff9a3c", name: "Near its limit" },
  { maxRatio: Infinity, color: "#ff4d5e", name: "Overloaded" },
];

const pixelContext = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

/** Parses any CSS color, and dye names such as `light_blue`. */
export function parseColor(text: string): Rgb | undefined {
  const cssColor = text.replaceAll("_", "");
  if (!pixelContext || !CSS.supports("color", cssColor)) return undefined;
  pixelContext.fillStyle = cssColor;
  // An opaque sRGB color reads back as `#rrggbb`, which is much faster than reading a pixel.
  const hex = `${pixelContext.fillStyle}`.match(/^#(..)(..)(..)$/);
  if (hex) return [parseInt(hex[1], 16), parseInt(hex[2], 16), parseInt(hex[3], 16)];
  pixelContext.clearRect(0, 0, 1, 1);
  pixelContext.fillRect(0, 0, 1, 1);
  const [red, green, blue] = pixelContext.getImageData(0, 0, 1, 1).data;
  return [red, green, blue];
}

export function toRgb(cssColor: string): Rgb {
  return parseColor(cssColor) ?? [128, 128, 128];
}

/** Returns a desaturated color that is determined by `name`. */
export function generateColor(name: string): Rgb {
  let hash = 2166136261;
  for (let index = 0; index < name.length; index++)
    hash = Math.imul(hash ^ name.charCodeAt(index), 16777619) >>> 0;
  return toRgb(`hsl(${hash % 360} ${14 + ((hash >>> 9) % 18)}% ${46 + ((hash >>> 17) % 16)}%)`);
}

export function mixColors(a: Rgb, b: Rgb, fraction: number): Rgb {
  return [a[0] + (b[0] - a[0]) * fraction, a[1] + (b[1] - a[1]) * fraction, a[2] + (b[2] - a[2]) * fraction];
}

export function formatCssColor([red, green, blue]: Rgb, brightness = 1): string {
  return `rgb(${red * brightness} ${green * brightness} ${blue * brightness})`;
}
