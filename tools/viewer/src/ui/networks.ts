import { colors, loadScale } from "../colors";
import type { Connection } from "../connection";
import type { NetworkRow, NetworksReply } from "../protocol";
import { createUnitBox, expandBox } from "../world/geometry";
import { NetworkHistories } from "../world/network-history";
import { getLoadLevel } from "../world/networks";
import {
  type Child,
  createButton,
  createElement,
  createHint,
  createName,
  createSwatch,
  setChildren,
} from "./dom";
import { formatPlural, formatQuantity, parsePosition } from "./format";
import { PlotCardCache, type PlotScale } from "./plot-card";
import { type BoxVisitor, createGoToButton, SearchList } from "./search-list";

const powerScale: PlotScale = {
  formatValue: (watts) => formatQuantity(watts, "W"),
  series: [
    { name: "Supply", color: colors.running },
    { name: "Demand", color: colors.unformed },
  ],
};
const energyScale: PlotScale = {
  formatValue: (joules) => formatQuantity(joules, "J"),
  series: [
    { name: "Charge", color: colors.formed, isFilled: true },
    { name: "Capacity", color: colors.formed, isDashed: true },
  ],
};
const [scalesWithoutBattery, scalesWithBattery] = [[powerScale], [powerScale, energyScale]];

/** Lists the power networks of the whole world, each with a plot. */
export class NetworksPanel {
  private readonly histories: NetworkHistories;
  private readonly cards = new PlotCardCache();

  constructor(
    private readonly connection: Connection,
    private readonly visitBox: BoxVisitor,
  ) {
    this.histories = new NetworkHistories(connection);
    new SearchList(connection, "networks", {
      pageSize: 10,
      minDelayMs: 500,
      isAlwaysPolled: true,
      refresh: (list) => this.refresh(list),
    });
  }

  private async refresh(list: SearchList): Promise<number> {
    const center = parsePosition(list.query);
    const id = list.query.match(/^(?:network\s*)?(\d{1,15})$/i)?.[1];
    if (list.query && !center && !id) {
      list.showSummary();
      setChildren(list.items, [
        createHint("Type the number of a network, or a position such as 100 64 -20."),
      ]);
      return 0;
    }
    const options = [center && `near=${center}`, id && `id=${id}`, list.filter];
    const { networks, total, tick } = await this.connection.sendCommand<NetworksReply>(
      "view networks",
      ...options.filter((option): option is string => Boolean(option)),
      `offset=${list.offset}`,
      `limit=${list.pageSize}`,
    );
    const histories = await this.histories.addSamples(networks, tick);
    const cards = this.cards.getCards(
      histories.map((history, index) => ({
        key: `${index}`,
        scales: history.some(({ capacity }) => capacity > 0) ? scalesWithBattery : scalesWithoutBattery,
      })),
    );
    for (const [index, history] of histories.entries()) {
      const fields = ["available", "demand", "stored", "capacity"] as const;
      const plottedFields = fields.slice(0, 2 * cards[index].scales.length);
      cards[index].update(
        this.createHeading(networks[index]),
        history.map((sample) => sample.tick),
        plottedFields.map((field) => history.map((sample) => sample[field])),
        plottedFields.map((field) => networks[index][field]),
      );
    }
    list.showSummary(formatPlural(total, "network"), center && createGoToButton(center, this.visitBox));
    setChildren(
      list.items,
      total > 0 ? cards.map(({ element }) => element) : [createHint("No network matches.")],
    );
    return total;
  }

  private createHeading(network: NetworkRow): Child[] {
    const { id, pos, nodes } = network;
    const load = loadScale[getLoadLevel(network)];
    return [
      createButton(
        "row",
        () => this.visitBox(expandBox(createUnitBox(pos), 6), pos),
        createSwatch(load.color),
        createName(`Network ${id}`, `at ${pos.join(" ")}`),
        createElement("small", "detail", `${load.name}, ${formatPlural(nodes, "node")}`),
      ),
    ];
  }
}
