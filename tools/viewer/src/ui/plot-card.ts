import uPlot from "uplot";
import { type Child, createElement, updateChildren } from "./dom";
import { formatCount } from "./format";

const plotHeight = 118;
const axisStyle: uPlot.Axis = {
  stroke: "#909bae",
  font: "10px system-ui, sans-serif",
  grid: { stroke: "#272f3e", width: 1 },
  ticks: { show: false },
  gap: 3,
};

/** A y axis from 0, and the series that it measures. */
export interface PlotScale {
  formatValue: (value: number) => string;
  series: { name: string; color: string; isFilled?: boolean; isDashed?: boolean }[];
}

function createOptions(scales: PlotScale[], width: number, onCursor: () => void): uPlot.Options {
  const yRange: uPlot.Range.Function = (_plot, _min, max) => [0, 1.08 * max || 1];
  const xRange: uPlot.Range.Function = (plot) => {
    const ticks = plot.data[0];
    return [ticks[0], Math.max(ticks[0] + 20, ticks[ticks.length - 1])];
  };
  return {
    width,
    height: plotHeight,
    padding: [8, scales.length > 1 ? 0 : 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    hooks: { setCursor: [onCursor] },
    scales: {
      x: { time: false, range: xRange },
      ...Object.fromEntries(scales.map((_, index) => [`y${index}`, { range: yRange }])),
    },
    axes: [
      { ...axisStyle, size: 18, space: 64, label: "Tick", labelSize: 13, labelFont: axisStyle.font },
      ...scales.map(
        ({ formatValue }, index): uPlot.Axis => ({
          ...axisStyle,
          scale: `y${index}`,
          side: index === 0 ? 3 : 1,
          size: 48,
          space: 22,
          grid: { ...axisStyle.grid, show: index === 0 },
          values: (_plot, values) => values.map(formatValue),
        }),
      ),
    ],
    series: [
      {},
      ...scales.flatMap(({ series }, index) =>
        series.map(({ color, isFilled, isDashed }) => ({
          scale: `y${index}`,
          stroke: color,
          width: isFilled || isDashed ? 1 : 1.75,
          fill: isFilled ? `${color}30` : undefined,
          dash: isDashed ? [4, 4] : undefined,
          points: { size: 3, fill: color },
        })),
      ),
    ],
  };
}

/** A heading, a plot over ticks with one or two y axes, and the value of each series. */
class PlotCard {
  private readonly heading = createElement("div", "heading");
  private readonly frame = createElement("div", "plot");
  private readonly values = createElement("div", "values");
  readonly element = createElement("section", "card", this.heading, this.frame, this.values);
  private readonly resizeObserver = new ResizeObserver(() => this.draw());
  private plot?: uPlot;
  private data: number[][] = [[]];
  private currentValues: number[] = [];

  constructor(readonly scales: PlotScale[]) {
    this.frame.style.height = `${plotHeight}px`;
    this.frame.role = "img";
    this.resizeObserver.observe(this.frame);
  }

  /** `series` and `currentValues` are in the order of `scales`. Each series has a value for each of `ticks`. */
  update(heading: Child[], ticks: number[], series: number[][], currentValues: number[]): void {
    updateChildren(this.heading, ...heading);
    this.data = [ticks, ...series];
    this.currentValues = currentValues;
    this.frame.ariaLabel = `Plot from tick ${ticks[0]} to ${ticks.at(-1)}`;
    this.draw();
  }

  dispose(): void {
    this.resizeObserver.disconnect();
    this.plot?.destroy();
  }

  /** A card in a hidden tab has no width, and is not drawn. */
  private draw(): void {
    const width = this.frame.clientWidth;
    const data = this.data as uPlot.AlignedData;
    this.showValues();
    if (width === 0 || this.data[0].length === 0) return;
    this.plot ??= new uPlot(
      createOptions(this.scales, width, () => this.showValues()),
      data,
      this.frame,
    );
    if (this.plot.width !== width) this.plot.setSize({ width, height: plotHeight });
    this.plot.setData(data);
  }

  /** Shows the values under the pointer, or else the current ones. */
  private showValues(): void {
    const sampleIndex = this.plot?.cursor.idx ?? -1;
    const tick = this.data[0][sampleIndex];
    const values =
      tick === undefined ? this.currentValues : this.data.slice(1).map((series) => series[sampleIndex]);
    const entries = this.scales.flatMap(({ series, formatValue }) =>
      series.map((entry) => ({ ...entry, formatValue })),
    );
    this.frame.title = tick === undefined ? "" : `Tick ${formatCount(tick)}`;
    updateChildren(
      this.values,
      ...entries.map(({ name, color, formatValue }, index) => {
        const caption = createElement("small", "", name);
        caption.style.color = color;
        return createElement("span", "", caption, formatValue(values[index] ?? 0));
      }),
    );
  }
}

/** Reuses the cards of a list, so that their plots are not recreated on each refresh. */
export class PlotCardCache {
  private cardsByKey = new Map<string, PlotCard>();

  /** Returns a card for each of `entries`, and disposes of all others. */
  getCards(entries: { key: string; scales: PlotScale[] }[]): PlotCard[] {
    const previousCards = this.cardsByKey;
    this.cardsByKey = new Map();
    for (const { key, scales } of entries) {
      const card = previousCards.get(key);
      if (card?.scales === scales) previousCards.delete(key);
      this.cardsByKey.set(key, card?.scales === scales ? card : new PlotCard(scales));
    }
    for (const card of previousCards.values()) card.dispose();
    return [...this.cardsByKey.values()];
  }
}
