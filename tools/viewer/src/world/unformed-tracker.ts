import type { Connection } from "../connection";
import type { MatchReport, Mismatch } from "../protocol";
import { air } from "./appearance";
import type { Chunk } from "./chunk";
import {
  type Box,
  boxesOverlap,
  createUnitBox,
  expandBox,
  getDistance,
  getVolume,
  iteratePositions,
  type Pos,
} from "./geometry";
import { viewDistance, type WorldReplica } from "./replica";

/** The numbers of nearest controllers and loose parts that are explained. */
const [maxControllers, maxParts] = [256, 1024];
const maxPartsPerChunk = 64;
const maxCandidates = 32;
/** The numbers of chunks that are searched for parts, and of positions that are explained, in one cycle. */
const [chunksPerCycle, queriesPerCycle] = [16, 32];
/** The blocks in a frame of at most this volume are counted one by one. */
const maxCountedVolume = 4096;

/** A position at which to run `multiblock explain`. */
interface ExplainQuery {
  pos: Pos;
  isController: boolean;
  definition?: string;
  stale: boolean;
  failedMatch?: MatchReport;
}

/** Tracks the unformed multiblocks of the resident chunks, and their missing blocks. */
export class UnformedTracker {
  onChange: () => void = () => {};
  failedMatches: MatchReport[] = [];
  private mismatchesByPos = new Map<string, Mismatch>();
  /** At the unformed controllers and the loose parts that the server lists. */
  private listedQueries = new Map<string, ExplainQuery>();
  /** At positions where a multiblock broke, or the user clicked. */
  private readonly candidateQueries = new Map<string, ExplainQuery>();

  constructor(
    private readonly connection: Connection,
    private readonly replica: WorldReplica,
  ) {
    connection.startPolling(150, 4, () => this.refresh());
  }

  getVisibleMatches(): MatchReport[] {
    return this.failedMatches.filter(({ min }) => getDistance(min, this.replica.focus) < viewDistance);
  }

  findMismatch(pos: Pos): Mismatch | undefined {
    return this.mismatchesByPos.get(pos.join());
  }

  findFailedMatch(pos: Pos): MatchReport | undefined {
    return this.failedMatches.find((failedMatch) => boxesOverlap(failedMatch, createUnitBox(pos)));
  }

  addCandidate(pos: Pos, definition?: string): void {
    this.candidateQueries.set(pos.join(), { pos, isController: false, definition, stale: true });
    const [oldestKey] = this.candidateQueries.keys();
    if (this.candidateQueries.size > maxCandidates) this.candidateQueries.delete(oldestKey);
  }

  invalidateBox(box: Box): void {
    for (const query of this.getQueries()) {
      const watchedBox =
        query.failedMatch ?? expandBox(createUnitBox(query.pos), query.isController ? 128 : 8);
      query.stale ||= boxesOverlap(expandBox(watchedBox, 1), box);
    }
  }

  private getQueries(): ExplainQuery[] {
    return [...this.candidateQueries.values(), ...this.listedQueries.values()];
  }

  private async refresh(): Promise<void> {
    if (!this.replica.isPollingEnabled) return;
    const chunks = [...this.replica.residentChunks];
    const unsearchedChunks = chunks.filter((chunk) => chunk.blocks && chunk.searchedBlocks !== chunk.blocks);
    await Promise.all(
      unsearchedChunks
        .slice(0, chunksPerCycle)
        .map((chunk) => chunk.loadParts(this.connection, maxPartsPerChunk)),
    );
    this.updateListedQueries(chunks);
    const staleQueries = this.getQueries().filter(({ stale }) => stale);
    await Promise.all(staleQueries.slice(0, queriesPerCycle).map((query) => this.runQuery(query)));
    for (const [key, { stale, failedMatch }] of this.candidateQueries) {
      if (!stale && !failedMatch) this.candidateQueries.delete(key);
    }
    this.setFailedMatches();
  }

  private updateListedQueries(chunks: Chunk[]): void {
    const createEntry = (pos: Pos, isController: boolean): [string, ExplainQuery] => {
      const key = `${pos} ${isController}`;
      return [key, this.listedQueries.get(key) ?? { pos, isController, stale: true }];
    };
    const controllers = chunks.flatMap((chunk) => chunk.contents.unformed).slice(0, maxControllers);
    const parts = chunks.flatMap((chunk) => chunk.parts).slice(0, maxParts);
    this.listedQueries = new Map([
      ...controllers.map((pos) => createEntry(pos, true)),
      ...parts.map((pos) => createEntry(pos, false)),
    ]);
  }

  private async runQuery(query: ExplainQuery): Promise<void> {
    query.stale = false;
    const definitionArgs = query.definition ? [query.definition] : [];
    const report = await this.connection.trySendCommand<MatchReport>(
      "multiblock explain",
      ...query.pos,
      ...definitionArgs,
    );
    const isIncomplete = report && !report.formed && (query.isController || this.isNearMatch(report));
    query.failedMatch = isIncomplete ? report : undefined;
  }

  /**
   * Without a controller to identify the definition, a few unrelated blocks must not count as an incomplete
   * machine, and neither must the blocks of a formed one.
   */
  private isNearMatch(report: MatchReport): boolean {
    if (report.total > getVolume(report) / 3 || report.contested.length > 0) return false;
    if (getVolume(report) > maxCountedVolume) return true;
    const wrongCount = report.mismatches.filter(({ found }) => found !== air).length;
    const blockCount = [...iteratePositions(report)].filter(
      (pos) => this.replica.getBlock(pos) !== air,
    ).length;
    return 2 * report.total <= blockCount - wrongCount;
  }

  /** Keeps each controller's match, and the other matches that overlap none that is nearer to complete. */
  private setFailedMatches(): void {
    const queries = this.getQueries().sort(
      (a, b) =>
        Number(b.isController) - Number(a.isController) ||
        (a.isController ? 0 : (a.failedMatch?.total ?? 0) - (b.failedMatch?.total ?? 0)),
    );
    const failedMatches: MatchReport[] = [];
    for (const { isController, failedMatch } of queries) {
      const isDuplicate = (other: MatchReport) =>
        isController
          ? other.definition === failedMatch?.definition && other.min.join() === failedMatch.min.join()
          : failedMatch && boxesOverlap(other, failedMatch);
      if (failedMatch && !failedMatches.some(isDuplicate)) failedMatches.push(failedMatch);
    }
    if (
      failedMatches.length === this.failedMatches.length &&
      failedMatches.every((failedMatch, index) => failedMatch === this.failedMatches[index])
    )
      return;
    this.failedMatches = failedMatches;
    this.mismatchesByPos = new Map(
      failedMatches
        .flatMap((failedMatch) => failedMatch.mismatches)
        .map((mismatch) => [mismatch.pos.join(), mismatch]),
    );
    this.onChange();
  }
}
