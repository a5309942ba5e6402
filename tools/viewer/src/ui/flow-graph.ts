// Draws a plan as a graph of its steps, with an edge for each flow of a resource.

import { type EdgeLabel, Graph, layout, type NodeLabel } from "@dagrejs/dagre";
import type { Plan } from "../protocol";
import { createSvgElement } from "./dom";
import { formatNumber, formatRate, formatTitle } from "./format";

const maxLineLength = 26;
/** In pixels. The width is an upper estimate for the font size of the graph. */
const [characterWidth, lineHeight] = [7.2, 15];
/** A graph is shrunk to fit its container only this far. Beyond that it scrolls. */
const minScale = 0.75;

interface FlowNode {
  kind: "step" | "input" | "target" | "byproduct" | "resource";
  lines: string[];
  tooltip: string;
  resource?: string;
}

interface FlowEdge {
  from: FlowNode;
  to: FlowNode;
  lines: string[];
}

/** One end of the flows of a resource. */
interface Port {
  node: FlowNode;
  rate: number;
}

/** Returns the producers and consumers of each resource. Inputs, byproducts and the target are among them. */
function collectPorts(plan: Plan) {
  const portsByResource = new Map<string, { sources: Port[]; sinks: Port[] }>();
  const addPort = (side: "sources" | "sinks", node: FlowNode, resource: string, rate: number) => {
    const ports = portsByResource.get(resource) ?? { sources: [], sinks: [] };
    ports[side].push({ node, rate });
    portsByResource.set(resource, ports);
  };
  const addTerminal = (kind: "input" | "target" | "byproduct", resource: string, rate: number) => {
    const node = {
      kind,
      lines: [formatTitle(resource), `${kind}, ${formatRate(rate)}`],
      tooltip: resource,
      resource,
    };
    addPort(kind === "input" ? "sources" : "sinks", node, resource, rate);
  };
  for (const [resource, rate] of Object.entries(plan.inputs)) addTerminal("input", resource, rate);
  for (const { recipe, machine, machines, rate, inputs, outputs } of plan.steps) {
    const node: FlowNode = {
      kind: "step",
      lines: [`${formatNumber(machines)} × ${formatTitle(machine)}`, formatTitle(recipe)],
      tooltip: `${recipe} on ${machine}, ${formatRate(rate)}`,
    };
    for (const entry of Object.entries(inputs)) addPort("sinks", node, ...entry);
    for (const entry of Object.entries(outputs)) addPort("sources", node, ...entry);
  }
  addTerminal("target", plan.resource, plan.rate);
  for (const [resource, rate] of Object.entries(plan.byproducts)) addTerminal("byproduct", resource, rate);
  return portsByResource;
}

/** A resource gets a node of its own only if it has several producers and several consumers. */
function createEdges(resource: string, sources: Port[], sinks: Port[]): FlowEdge[] {
  const createEdge = (from: FlowNode, to: FlowNode, rate: number): FlowEdge => ({
    from,
    to,
    lines: from.resource || to.resource ? [formatRate(rate)] : [formatTitle(resource), formatRate(rate)],
  });
  if (sources.length === 1) return sinks.map(({ node, rate }) => createEdge(sources[0].node, node, rate));
  if (sinks.length === 1) return sources.map(({ node, rate }) => createEdge(node, sinks[0].node, rate));
  const pool: FlowNode = { kind: "resource", lines: [formatTitle(resource)], tooltip: resource, resource };
  return [
    ...sources.map(({ node, rate }) => createEdge(node, pool, rate)),
    ...sinks.map(({ node, rate }) => createEdge(pool, node, rate)),
  ];
}

function measureLines(lines: string[], padding: number): { width: number; height: number } {
  const length = Math.min(maxLineLength, Math.max(...lines.map((line) => line.length)));
  return { width: length * characterWidth + 2 * padding, height: lines.length * lineHeight + 2 * padding };
}

function createTextLines(lines: string[], x: number, y: number): SVGElement[] {
  return lines.map((line, index) =>
    createSvgElement(
      "text",
      { x, y: y + (index - (lines.length - 1) / 2) * lineHeight },
      line.length > maxLineLength ? `${line.slice(0, maxLineLength - 1)}…` : line,
    ),
  );
}

function drawNode(node: FlowNode, { x = 0, y = 0, width, height }: NodeLabel): SVGElement {
  const rx = node.kind === "step" ? 6 : height / 2;
  return createSvgElement(
    "g",
    { class: `node ${node.kind}` },
    createSvgElement("rect", { x: x - width / 2, y: y - height / 2, width, height, rx }),
    ...createTextLines(node.lines, x, y),
    createSvgElement("title", {}, node.tooltip),
  );
}

function drawEdge(edge: FlowEdge, { x = 0, y = 0, points = [] }: EdgeLabel): SVGElement {
  return createSvgElement(
    "g",
    { class: "edge" },
    createSvgElement("polyline", {
      points: points.map((point) => `${point.x},${point.y}`).join(" "),
      "marker-end": "url(#arrow)",
    }),
    ...createTextLines(edge.lines, x, y),
  );
}

function layOutGraph(nodes: FlowNode[], edges: FlowEdge[], rankdir: "LR" | "TB") {
  const graph = new Graph({ multigraph: true }).setGraph({
    rankdir,
    nodesep: 20,
    ranksep: 30,
    marginx: 4,
    marginy: 4,
  });
  for (const [index, node] of nodes.entries()) graph.setNode(`${index}`, measureLines(node.lines, 8));
  const edgeLabels = edges.map(({ from, to, lines }, index) => {
    const label: EdgeLabel = { ...measureLines(lines, 0), labelpos: "c" };
    graph.setEdge(`${nodes.indexOf(from)}`, `${nodes.indexOf(to)}`, label, `${index}`);
    return label;
  });
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    edgeLabels,
    nodeLabels: nodes.map((_, index): NodeLabel => graph.node(`${index}`)),
  };
}

/** The graph runs from left to right if that fits in `maxWidth` pixels, and otherwise downwards. */
export function createFlowGraph(
  plan: Plan,
  maxWidth: number,
  onResourceClick: (resource: string) => void,
): SVGElement {
  const edges = [...collectPorts(plan)].flatMap(([resource, { sources, sinks }]) =>
    createEdges(resource, sources, sinks),
  );
  const nodes = [...new Set(edges.flatMap(({ from, to }) => [from, to]))];
  let graph = layOutGraph(nodes, edges, "LR");
  if (graph.width * minScale > maxWidth) graph = layOutGraph(nodes, edges, "TB");
  const arrow = createSvgElement(
    "marker",
    { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
    createSvgElement("path", { d: "M0 0L8 4L0 8z" }),
  );
  const nodeElements = nodes.map((node, index) => {
    const [element, { resource }] = [drawNode(node, graph.nodeLabels[index]), node];
    if (resource) element.onclick = () => onResourceClick(resource);
    return element;
  });
  const svg = createSvgElement(
    "svg",
    {
      viewBox: `0 0 ${graph.width} ${graph.height}`,
      role: "img",
      "aria-label": "The flow graph of the plan",
    },
    arrow,
    ...edges.map((edge, index) => drawEdge(edge, graph.edgeLabels[index])),
    ...nodeElements,
  );
  svg.style.width = `clamp(${graph.width * minScale}px, 100%, ${graph.width * 1.15}px)`;
  return svg;
}
