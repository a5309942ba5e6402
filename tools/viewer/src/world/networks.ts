import { loadScale } from "../colors";
import { CommandError, type Connection, catchCommandError } from "../connection";
import type { NetworkReport, StatesReply } from "../protocol";
import type { Chunk } from "./chunk";
import type { WorldReplica } from "./replica";
import { RoundRobin } from "./round-robin";

/** Returns an index into `loadScale`. */
export function getLoadLevel({ available, demand }: NetworkReport): number {
  return available ? loadScale.findIndex(({ maxRatio }) => demand / available <= maxRatio) : 0;
}

function listNetworks(chunks: Iterable<Chunk>): StatesReply["networks"] {
  const networks = [...chunks].flatMap((chunk) => chunk.networks);
  return [...new Map(networks.map((network) => [network.id, network])).values()];
}

/** The load of the power networks in the visible chunks, which colors their cables. */
export class NetworkMonitor {
  /** Called with the ids of the networks whose load level changed. */
  onRecolored: (ids: Set<number>) => void = () => {};
  /** By network id: an index into `loadScale`. */
  readonly loadLevels = new Map<number, number>();
  private readonly roundRobin = new RoundRobin(32, 32);

  constructor(
    private readonly connection: Connection,
    private readonly replica: WorldReplica,
  ) {
    connection.startPolling(500, 4, () => this.sampleVisibleNetworks());
  }

  /** Call before `chunks` are first meshed, so that they need not be meshed again for their colors. */
  async sampleNewNetworks(chunks: Chunk[]): Promise<void> {
    await this.sampleNetworks(listNetworks(chunks).filter(({ id }) => !this.loadLevels.has(id)));
  }

  private async sampleVisibleNetworks(): Promise<void> {
    if (!this.replica.isPollingEnabled) return;
    const networks = listNetworks(this.replica.visibleChunks);
    const visibleIds = new Set(networks.map(({ id }) => id));
    for (const id of this.loadLevels.keys()) {
      if (!visibleIds.has(id)) this.loadLevels.delete(id);
    }
    this.onRecolored(await this.sampleNetworks(this.roundRobin.selectBatch(networks)));
  }

  /** Returns the ids of those `networks` whose load level changed. */
  private async sampleNetworks(networks: StatesReply["networks"]): Promise<Set<number>> {
    const changedIds = new Set<number>();
    await Promise.all(
      networks.map(async ({ id, pos }) => {
        const report = await catchCommandError(
          this.connection.sendBatchedCommand<NetworkReport>("power network", ...pos),
        );
        if (report instanceof CommandError || report.id !== id) return;
        if (getLoadLevel(report) !== (this.loadLevels.get(id) ?? 0)) changedIds.add(id);
        this.loadLevels.set(id, getLoadLevel(report));
      }),
    );
    return changedIds;
  }
}
