// The parts of the server's replies and events that the viewer reads.

import type { Box, Direction, Pos } from "./world/geometry";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export interface ServerEvent extends Partial<Box> {
  event: string;
  definition?: string;
  core?: Pos;
}

export interface Diagnostic {
  file: string;
  line: number;
  column: number;
  message: string;
  source: string;
  caret: number;
}

export interface Status {
  tick: number;
  frozen: boolean;
  blocks: number;
  multiblocks: number;
  assemblies: number;
  tick_ms: { mean: number };
  reload_errors?: Diagnostic[];
  storage_error?: string;
}

export interface RunLengthData<T> {
  palette: T[];
  runs: [index: number, length: number][];
}

export interface BlockView {
  color: string;
  facing: Direction;
  signal?: { type: string; color?: string; diagonal?: boolean; inputs?: Direction[]; output?: Direction };
  power?: { role: string; ports: Direction[] };
  store?: boolean;
  pipe?: { kind: string; color: string; extracts: boolean };
}

export interface BlockActivity {
  on?: boolean;
  active?: boolean;
  network?: number;
  charge?: number;
}

export interface StatesReply extends RunLengthData<BlockActivity> {
  networks: { id: number; pos: Pos }[];
}

/** A structure or an assembly. */
export interface Subject {
  id: number;
  definition: string;
  state: string;
  status: "running" | "stopped" | "formed";
  reason: string | null;
}

export interface AssemblyOutline extends Subject {
  master: Box & { id: number };
  parent?: AssemblyOutline;
}

export interface Structure extends Subject, Box {
  core: Pos;
  assembly?: AssemblyOutline;
}

export interface MachineRow extends Subject, Box {
  core: Pos;
  depth: number;
  /** Present for an assembly. */
  members?: number;
  recipe?: string;
  message?: string;
}

export interface MachinesReply {
  total: number;
  running: number;
  stopped: number;
  machines: MachineRow[];
}

export interface StructuresReply {
  structures: Structure[];
  unformed: Pos[];
}

export interface Mismatch {
  pos: Pos;
  expected: string;
  found: string;
}

export interface MatchReport extends Box {
  definition: string;
  formed: boolean;
  summary: string;
  total: number;
  mismatches: Mismatch[];
  contested: { pos: Pos }[];
}

export interface NetworkReport {
  id: number;
  nodes: number;
  available: number;
  demand: number;
  stored: number;
  capacity: number;
}

export interface NetworkRow extends NetworkReport {
  pos: Pos;
  node: string;
}

export interface NetworksReply {
  total: number;
  tick: number;
  networks: NetworkRow[];
}

export interface MultiblockInfo {
  formation_mode: string;
  rotations: string;
  variants?: string[];
  min_size?: Pos;
  max_size?: Pos;
  materials: { count: number; block: string | null; ingredient: string; optional: boolean }[];
  counts: { ingredient: string; min: number; max: number | null; symbol?: string; per?: string }[];
  uniform?: string[];
  stats: Record<string, number | { per_block?: number; ingredient?: string; per_volume?: number }>;
}

export interface ShapeReply {
  size: Pos;
  max_growth: number;
  /** The top layer comes first. */
  layers: string[][];
  legend: { symbol: string; ingredient: string; block: string | null; count: number; roles: string[] }[];
  repeat: { axis: "x" | "y" | "z"; index: number; min: number; max: number }[];
  tiers: { symbol: string; ingredients: string[] }[];
}

export interface AssemblyInfo {
  roles: Record<string, { definition?: string; assembly?: string; min: number; max: number }>;
  connections: { from: string; to: string; type: string; radius?: number }[];
  break_policy: string;
}

export interface RecipeEntry {
  resource: string | string[];
  count: number;
  chance?: number;
  per_tick?: boolean;
}

export type RecipeWatts = number | { stat?: string; assembly_stat?: string };

export interface Recipe {
  id: string;
  machine: string | string[];
  ticks: number;
  inputs: RecipeEntry[];
  catalysts: RecipeEntry[];
  outputs: RecipeEntry[];
  requires?: Record<string, { min?: number; max?: number }>;
  watts?: RecipeWatts;
  generates?: RecipeWatts;
}

/** Rates per second, by resource. */
export type Rates = Record<string, number>;

interface PlanStep {
  recipe: string;
  machine: string;
  rate: number;
  machines: number;
  inputs: Rates;
  outputs: Rates;
}

export interface Plan {
  resource: string;
  rate: number;
  generates: number;
  steps: PlanStep[];
  inputs: Rates;
  byproducts: Rates;
  watts: number;
}

interface ResourceProduction {
  resource: string;
  produced: number;
  consumed: number;
  series: { produced: number[]; consumed: number[] };
}

export interface ProductionReply {
  series_end_tick: number;
  covered_ticks: number;
  interval_ticks: number;
  resources: ResourceProduction[];
}

export interface Bottleneck {
  pos: Pos;
  cause: string;
  message: string;
  path: Pos[];
}

export interface MachineStats {
  jobs: number;
  ticks: Record<string, number>;
}

export interface HistoryEntry {
  /** In seconds since the epoch. */
  time: number;
  tick: number;
  by: string | null;
  command: string;
  undone: boolean;
}

export interface PipeNetwork {
  pipes: number;
  extractors: number;
  destinations: number;
  sources: { extractor: Pos; state: string }[];
}

/** The reason fields of `machine info` and `power explain`. */
export interface Explanation {
  reason?: string;
  message?: string;
}

export interface MachineInfo extends Explanation {
  machine: string;
  recipes?: (Explanation & { recipe: string })[];
  others?: MachineInfo[];
}

/** The sections of `inspect` that decide which explanations to request. */
export interface Inspection {
  block: string;
  multiblocks?: JsonObject[];
  machine?: MachineInfo;
  pipe?: JsonObject;
  power?: { type: string; powered: boolean; load?: { powered: boolean }; nodes?: Inspection["power"][] };
}
