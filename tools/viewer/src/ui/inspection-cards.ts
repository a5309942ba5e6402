// Renders the sections of `inspect`. It is generic, so it also renders those that a host adds.

import type { Json, JsonObject } from "../protocol";
import { type Child, createBadge, createElement, createPropertyList } from "./dom";
import { formatCount, formatQuantity, formatTitle } from "./format";

const powerKeys = [
  "watts",
  "flow",
  "generates",
  "limit",
  "idle",
  "active",
  "charging",
  "max_input",
  "max_output",
];
const energyKeys = ["stored", "capacity"];
/** Keys that a heading, an explanation or the scene already shows. */
const omittedKeys = new Set(
  "id definition machine state pos min max core facing faces ports roles master nodes reason message recipes others parents".split(
    " ",
  ),
);

function isObject(value: Json): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function formatValue(section: string, key: string, value: Json): string {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") {
    if (section !== "store" && powerKeys.includes(key)) return formatQuantity(value, "W");
    if (section === "power" && energyKeys.includes(key)) return formatQuantity(value, "J");
    return key === "fraction" ? `${Math.round(100 * value)}%` : formatCount(value);
  }
  if (Array.isArray(value))
    return value.every((item) => typeof item === "string") ? value.join(", ") : formatCount(value.length);
  return String(value ?? "");
}

/** A nested object becomes a heading row, followed by a row for each of its fields. */
function createRows(section: string, key: string, value: Json): [Child, string][] {
  if (!isObject(value)) {
    const text = Array.isArray(value) && value.length === 0 ? "" : formatValue(section, key, value);
    return text === "" ? [] : [[formatTitle(key), text]];
  }
  const nestedEntries = Object.entries(value).filter(([, item]) => item !== null && !isObject(item));
  const rows = nestedEntries.map(([name, item]): [Child, string] => [
    createElement("span", "inner", name),
    formatValue(section, key === "load" ? name : "", item),
  ]);
  return rows.length > 0 ? [[formatTitle(key), ""], ...rows] : [];
}

function createCard(section: string, data: JsonObject): HTMLElement {
  const name = data.definition ?? data.machine;
  const rows = Object.entries(data).flatMap(([key, value]) =>
    omittedKeys.has(key) ? [] : createRows(section, key, value),
  );
  return createElement(
    "section",
    "",
    createElement(
      "h3",
      "",
      formatTitle(section),
      typeof data.id === "number" && ` ${data.id}`,
      typeof data.state === "string" && createBadge(data.state),
    ),
    typeof name === "string" && createElement("code", "", name),
    rows.length > 0 && createPropertyList(rows),
  );
}

export function createCards(data: JsonObject): Child[] {
  const { pos: _pos, block: _block, ...sections } = data;
  return Object.entries(sections).flatMap(([key, value]) => {
    if (isObject(value)) {
      const relatives = [value.parents ?? [], value.others ?? []].flat().filter(isObject);
      return [value, ...relatives].map((item) => createCard(key, item));
    }
    if (Array.isArray(value) && value.every(isObject))
      return value.map((item) => createCard(key.replace(/s$/, ""), item));
    return createElement("section", "", createPropertyList(createRows("", key, value)));
  });
}
