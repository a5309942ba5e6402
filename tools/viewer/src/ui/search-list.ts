import type { Connection } from "../connection";
import { type Box, createUnitBox, expandBox, type Pos } from "../world/geometry";
import { type Child, createButton, getElement, updateChildren } from "./dom";
import { formatCount } from "./format";

/** Moves the camera to `box`, and pins the inspector to `pos` if it is given. */
export type BoxVisitor = (box: Box, pos?: Pos) => void;

export function createGoToButton(pos: Pos, visitBox: BoxVisitor, text = "Go to"): HTMLElement {
  const onClick = () => visitBox(expandBox(createUnitBox(pos), 3), pos);
  return createButton("action", onClick, `${text} ${pos.join(" ")}`);
}

interface SearchListOptions {
  pageSize: number;
  /** The least delay between two refreshes that the user did not ask for. */
  minDelayMs: number;
  /** Whether it is also refreshed while its tab is hidden. */
  isAlwaysPolled?: boolean;
  /** Shows the page from `offset`, and returns the number of items on all pages. */
  refresh: (list: SearchList) => Promise<number>;
}

/** The search box, filter and pager of the tab panel `panelId`, which keep its list up to date. */
export class SearchList {
  readonly searchInput: HTMLInputElement;
  readonly filterSelect: HTMLSelectElement;
  readonly items: HTMLElement;
  readonly pageSize: number;
  offset = 0;
  /** Refreshes the list without delay. */
  readonly trigger: () => void;
  private readonly panel: HTMLElement;

  constructor(connection: Connection, panelId: string, options: SearchListOptions) {
    this.panel = getElement(panelId);
    this.searchInput = this.getPart(".search input");
    this.filterSelect = this.getPart(".search select");
    this.items = this.getPart(".items");
    this.pageSize = options.pageSize;
    // A search reads the whole world, so it gets a small share of the server's time.
    this.trigger = connection.startPolling(options.minDelayMs, 10, async () => {
      if (!this.panel.hidden || options.isAlwaysPolled) this.showPager(await options.refresh(this));
    });
    this.getPart(".search").oninput = () => this.setOffset(0);
    this.panel.addEventListener("show", this.trigger);
  }

  get query(): string {
    return this.searchInput.value.trim();
  }

  get filter(): string {
    return this.filterSelect.value;
  }

  getPage<T>(items: T[]): T[] {
    return items.slice(this.offset, this.offset + this.pageSize);
  }

  setOffset(offset: number): void {
    this.offset = offset;
    this.items.scrollTop = 0;
    this.trigger();
  }

  showSummary(...children: Child[]): void {
    updateChildren(this.getPart(".summary"), ...children);
  }

  private getPart<T extends HTMLElement>(selector: string): T {
    return this.panel.querySelector(selector) as T;
  }

  private showPager(total: number): void {
    const { offset, pageSize } = this;
    if (offset > 0 && offset >= total)
      this.setOffset(Math.max(0, Math.ceil(total / pageSize) - 1) * pageSize);
    const createPageButton = (text: string, step: number, disabled: boolean) =>
      Object.assign(
        createButton("action", () => this.setOffset(Math.max(0, this.offset + step)), text),
        { disabled },
      );
    const pager = this.getPart(".pager");
    pager.hidden = total <= pageSize;
    updateChildren(
      pager,
      createPageButton("Previous", -pageSize, offset === 0),
      `${formatCount(offset + 1)}–${formatCount(Math.min(total, offset + pageSize))} of ${formatCount(total)}`,
      createPageButton("Next", pageSize, offset + pageSize >= total),
    );
  }
}
