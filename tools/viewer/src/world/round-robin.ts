/** Selects the items of a list to poll: the nearest in every cycle, and the others in turn. */
export class RoundRobin {
  private nextIndex = 0;

  constructor(
    private readonly nearCount: number,
    private readonly farCount: number,
  ) {}

  /** `items` are nearest first. Returns the first `nearCount`, and the next `farCount` of the others. */
  selectBatch<T>(items: T[]): T[] {
    const [batch, farItems] = [items.slice(0, this.nearCount), items.slice(this.nearCount)];
    for (let remaining = Math.min(this.farCount, farItems.length); remaining > 0; remaining--)
      batch.push(farItems[this.nextIndex++ % farItems.length]);
    return batch;
  }
}
