import type { Connection } from "../connection";
import type { NetworkReport, NetworkRow } from "../protocol";

const maxSamples = 600;
const maxHistories = 200;

interface NetworkSample extends NetworkRow {
  tick: number;
}

/** Oldest first, with one sample for each tick at most. It is never empty. */
export type NetworkHistory = NetworkSample[];

function getLatest(history: NetworkHistory): NetworkSample {
  return history[history.length - 1];
}

function hasSameExtent(a: NetworkRow, b: NetworkRow): boolean {
  return a.id === b.id && a.nodes === b.nodes && a.pos.join() === b.pos.join();
}

/**
 * The samples of the listed networks. Ids change when networks join or split, so a network whose extent has
 * changed continues the history of the largest network that it came from.
 */
export class NetworkHistories {
  /** In order of last use. */
  private readonly historiesById = new Map<number, NetworkHistory>();
  private previousHistories: NetworkHistory[] = [];

  constructor(private readonly connection: Connection) {}

  /** Adds a sample at `tick` for each of `rows`, and returns their histories in the same order. */
  async addSamples(rows: NetworkRow[], tick: number): Promise<NetworkHistory[]> {
    const predecessors = await this.findPredecessors(rows);
    const histories = rows.map((row) => {
      const ownHistory = this.historiesById.get(row.id);
      const history =
        ownHistory && hasSameExtent(getLatest(ownHistory), row)
          ? ownHistory
          : predecessors.find(({ leadsTo }) => leadsTo(row))?.history;
      const earlierSamples = history?.filter((sample) => sample.tick < tick) ?? [];
      return [...earlierSamples.slice(1 - maxSamples), { ...row, tick }];
    });
    for (const [index, { id }] of rows.entries()) {
      this.historiesById.delete(id);
      this.historiesById.set(id, histories[index]);
    }
    for (const id of [...this.historiesById.keys()].slice(0, -maxHistories)) this.historiesById.delete(id);
    this.previousHistories = histories;
    return histories;
  }

  /** Returns the previous networks that are not among `rows` unchanged, largest first. */
  private findPredecessors(rows: NetworkRow[]) {
    const changedHistories = this.previousHistories
      .filter((history) => !rows.some((row) => hasSameExtent(getLatest(history), row)))
      .sort((a, b) => getLatest(b).nodes - getLatest(a).nodes);
    return Promise.all(
      changedHistories.map(async (history) => {
        const { id, pos, node, nodes } = getLatest(history);
        const successor = await this.connection.trySendCommand<NetworkReport>(
          "power network",
          ...pos,
          `node=${node}`,
        );
        // The network that now has the first node is known. Any other part fits in the nodes that it lost.
        const lostNodeCount = nodes - (successor?.nodes ?? 0);
        const leadsTo = (row: NetworkRow) => row.id === (successor?.id ?? id) || row.nodes <= lostNodeCount;
        return { history, leadsTo };
      }),
    );
  }
}
