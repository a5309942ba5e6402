import { colors } from "../colors";
import type { Connection } from "../connection";
import type { ProductionReply } from "../protocol";
import { createButton, createElement, createHint, createName, setChildren } from "./dom";
import { formatPlural, formatRate, formatTitle, matchesQuery } from "./format";
import { PlotCardCache, type PlotScale } from "./plot-card";
import { SearchList } from "./search-list";

const maxResources = 65_536;

const rateScales: PlotScale[] = [
  {
    formatValue: formatRate,
    series: [
      { name: "Produced", color: colors.running },
      { name: "Consumed", color: colors.unformed },
    ],
  },
];

/** Jobs deliver in bursts, so each point is the mean of this many intervals that end there. */
const smoothingIntervalCount = 10;

function smoothRates(rates: number[]): number[] {
  return rates.map((_, index) => {
    const recentRates = rates.slice(Math.max(0, index + 1 - smoothingIntervalCount), index + 1);
    return recentRates.reduce((sum, rate) => sum + rate) / recentRates.length;
  });
}

/** Lists the rate at which each resource is produced and consumed, with a plot. */
export class ProductionPanel {
  private readonly cards = new PlotCardCache();

  constructor(
    private readonly connection: Connection,
    private readonly showRecipes: (resource: string) => void,
  ) {
    new SearchList(connection, "production", {
      pageSize: 10,
      minDelayMs: 1000,
      refresh: (list) => this.refresh(list),
    });
  }

  private async refresh(list: SearchList): Promise<number> {
    const reply = await this.connection.sendCommand<ProductionReply>(
      "production",
      list.filter,
      `limit=${maxResources}`,
    );
    const matches = reply.resources.filter(({ resource }) => matchesQuery(resource, list.query));
    const page = list.getPage(matches);
    const cards = this.cards.getCards(page.map(({ resource }) => ({ key: resource, scales: rateScales })));
    for (const [index, { resource, produced, consumed, series }] of page.entries()) {
      const lastIndex = series.produced.length - 1;
      cards[index].update(
        [
          createButton(
            "row",
            () => this.showRecipes(resource),
            createName(formatTitle(resource), resource),
            createElement("small", "", "Recipes ›"),
          ),
        ],
        series.produced.map(
          (_, sample) => reply.series_end_tick - (lastIndex - sample) * reply.interval_ticks,
        ),
        [series.produced, series.consumed].map(smoothRates),
        [produced, consumed],
      );
    }
    list.showSummary(
      `${formatPlural(matches.length, "resource")}, averaged over ${formatPlural(reply.covered_ticks, "tick")}`,
    );
    const hint = list.query
      ? "No resource matches."
      : "No machine has produced or consumed anything in this time.";
    setChildren(list.items, page.length > 0 ? cards.map(({ element }) => element) : [createHint(hint)]);
    return matches.length;
  }
}
