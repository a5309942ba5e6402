import type { Connection } from "../connection";
import type { AssemblyInfo } from "../protocol";
import type { AppearanceCache } from "../world/appearance";
import type { Pos } from "../world/geometry";
import {
  type Child,
  createButton,
  createElement,
  createHint,
  createName,
  createPropertyList,
  filterChildren,
  getElement,
  updateChildren,
} from "./dom";
import { formatRange, formatTitle, matchesQuery } from "./format";
import { describeMultiblock, type PreviewSettings } from "./multiblock-preview";
import { SearchList } from "./search-list";

interface Entry {
  id: string;
  kind: "multiblock" | "assembly";
  detail: string;
}

function describeAssembly({ roles, connections, break_policy }: AssemblyInfo): Child[] {
  return [
    createElement("h3", "", "Roles"),
    createPropertyList(
      Object.entries(roles).map(([role, { definition, assembly, min, max }]) => [
        role,
        `${formatRange(min, max)} × ${definition ?? `the assembly ${assembly}`}`,
      ]),
    ),
    connections.length > 0 && createElement("h3", "", "Connections"),
    createPropertyList(
      connections.map(({ from, to, type, radius }) => [`${from} – ${to}`, `${type} ${radius ?? ""}`]),
    ),
    createPropertyList([["Break policy", break_policy]]),
  ];
}

/** The list of definitions, and a preview of the selected one. A reload keeps the selection and its settings. */
export class DefinitionsPanel {
  private readonly list: SearchList;
  private entries?: Promise<Entry[]>;
  /** The kind and id of the selected entry. */
  private selectedKey = "";
  private settings: PreviewSettings = { variant: 0 };
  private isPreviewStale = true;

  constructor(
    private readonly connection: Connection,
    private readonly appearanceCache: AppearanceCache,
  ) {
    this.list = new SearchList(connection, "definitions", {
      pageSize: 100,
      minDelayMs: 5000,
      refresh: () => this.refresh(),
    });
  }

  /** Call when the definitions may have changed. */
  invalidate(): void {
    this.entries = undefined;
    this.invalidatePreview();
  }

  private invalidatePreview(): void {
    this.isPreviewStale = true;
    this.list.trigger();
  }

  private async fetchEntries(): Promise<Entry[]> {
    const [multiblocks, assemblies] = await Promise.all([
      this.connection.fetchAllPages<{ id: string; size: Pos }>("multiblock list", "definitions"),
      this.connection.fetchAllPages<string>("view assemblies", "definitions"),
    ]);
    return [
      ...multiblocks.map(({ id, size }): Entry => ({ id, kind: "multiblock", detail: size.join("×") })),
      ...assemblies.map((id): Entry => ({ id, kind: "assembly", detail: "assembly" })),
    ];
  }

  private async refresh(): Promise<number> {
    const { list } = this;
    this.entries ??= this.fetchEntries();
    const entries = await this.entries;
    const selectedEntry =
      entries.find(({ kind, id }) => `${kind} ${id}` === this.selectedKey) ?? entries.at(0);
    const matches = entries.filter(
      ({ id, kind }) => matchesQuery(id, list.query) && kind === (list.filter || kind),
    );
    updateChildren(
      list.items,
      ...list.getPage(matches).map((entry) => this.createRow(entry, entry === selectedEntry)),
      matches.length === 0 && createHint("No definition matches."),
    );
    if (this.isPreviewStale) {
      this.isPreviewStale = false;
      await this.showPreview(selectedEntry);
    }
    return matches.length;
  }

  private createRow({ id, kind, detail }: Entry, isSelected: boolean): HTMLElement {
    const onClick = () => {
      this.selectedKey = `${kind} ${id}`;
      this.settings = { variant: 0 };
      this.invalidatePreview();
    };
    return createButton(
      isSelected ? "row selected" : "row",
      onClick,
      createName(formatTitle(id), id),
      createElement("small", "", detail),
    );
  }

  private async showPreview(entry: Entry | undefined): Promise<void> {
    const parts = entry
      ? [createElement("h2", "", formatTitle(entry.id)), ...(await this.describeEntry(entry))]
      : [];
    const preview = getElement("preview");
    const focusedLabel = preview.contains(document.activeElement) && document.activeElement?.ariaLabel;
    preview.replaceChildren(...filterChildren(parts));
    if (focusedLabel) preview.querySelector<HTMLElement>(`[aria-label="${focusedLabel}"]`)?.focus();
  }

  private async describeEntry({ id, kind }: Entry): Promise<Child[]> {
    if (kind === "multiblock")
      return describeMultiblock(this.connection, this.appearanceCache, id, this.settings, () =>
        this.invalidatePreview(),
      );
    const info = await this.connection.trySendCommand<AssemblyInfo>("assembly info", id);
    return info ? describeAssembly(info) : [];
  }
}
