import type { Connection } from "../connection";
import type { MachineRow, MachinesReply, MatchReport } from "../protocol";
import { getStatusStyle, reasonStyles, type StatusStyle, unformedStyle } from "../status";
import { type Box, type Pos, sortByDistance } from "../world/geometry";
import type { UnformedTracker } from "../world/unformed-tracker";
import {
  createBadge,
  createButton,
  createElement,
  createHint,
  createName,
  createSwatch,
  updateChildren,
} from "./dom";
import { formatCount, formatPlural, formatTitle, matchesQuery, parsePosition } from "./format";
import { type BoxVisitor, createGoToButton, SearchList } from "./search-list";

interface Row {
  definition: string;
  style: StatusStyle;
  box: Box;
  pos: Pos;
  depth: number;
  details: (string | undefined)[];
}

function toRow(machine: MachineRow, isIndented: boolean): Row {
  const { definition, core, depth, members, message, recipe } = machine;
  return {
    definition,
    style: getStatusStyle(machine),
    box: machine,
    pos: core,
    depth: isIndented ? depth : 0,
    details: [
      members === undefined ? undefined : formatPlural(members, "member"),
      message ?? (recipe && formatTitle(recipe)),
    ],
  };
}

/** The position of an unformed structure is that of its first missing block, if it has one. */
function toUnformedRow(match: MatchReport): Row {
  const { definition, mismatches, min, summary } = match;
  return {
    definition,
    style: unformedStyle,
    box: match,
    pos: mismatches[0]?.pos ?? min,
    depth: 0,
    details: [summary],
  };
}

/** Lists the structures and assemblies of the whole world, after the unformed structures that are known. */
export class MachinesPanel {
  constructor(
    private readonly connection: Connection,
    private readonly unformedTracker: UnformedTracker,
    private readonly visitBox: BoxVisitor,
  ) {
    const { filterSelect } = new SearchList(connection, "machines", {
      pageSize: 50,
      minDelayMs: 500,
      refresh: (list) => this.refresh(list),
    });
    for (const [reason, { label }] of Object.entries(reasonStyles))
      filterSelect.add(new Option(formatTitle(label), `reason=${reason}`));
  }

  private async refresh(list: SearchList): Promise<number> {
    const { offset, pageSize, filter } = list;
    const center = parsePosition(list.query);
    const query = center ? "" : list.query;
    const matches = this.unformedTracker.failedMatches.filter(({ definition }) =>
      matchesQuery(definition, query),
    );
    const listedMatches = ["", "status=stopped", "unformed"].includes(filter) ? matches : [];
    const unformedRows = list.getPage(
      center ? sortByDistance(listedMatches, center, ({ min }) => min) : listedMatches,
    );
    const isUnformedOnly = filter === "unformed";
    const options = [query && `search=${query}`, center && `near=${center}`, !isUnformedOnly && filter];
    const reply = await this.connection.sendCommand<MachinesReply>(
      "view machines",
      ...options.filter((option): option is string => Boolean(option)),
      `offset=${Math.max(0, offset - listedMatches.length)}`,
      `limit=${isUnformedOnly ? 0 : pageSize - unformedRows.length}`,
    );
    const isTree = !options.some(Boolean);
    const rows = [
      ...unformedRows.map(toUnformedRow),
      ...reply.machines.map((machine) => toRow(machine, isTree)),
    ];
    const counts = `${formatCount(reply.running)} running, ${formatCount(reply.stopped)} stopped`;
    list.showSummary(
      matches.length > 0 ? `${counts}, ${formatCount(matches.length)} unformed` : counts,
      center && createGoToButton(center, this.visitBox),
    );
    updateChildren(
      list.items,
      ...rows.map((row) => this.createRow(row)),
      rows.length === 0 &&
        createHint(list.query || filter ? "No machine matches." : "No structure has formed yet."),
    );
    return listedMatches.length + (isUnformedOnly ? 0 : reply.total);
  }

  private createRow({ definition, style, box, pos, depth, details }: Row): HTMLElement {
    const detail = details.filter(Boolean).join(" · ");
    const row = createButton(
      depth > 0 ? "row member" : "row",
      () => this.visitBox(box, pos),
      createSwatch(style.color),
      createName(formatTitle(definition), `at ${pos.join(" ")}`),
      createBadge(style.label, style.color),
      detail !== "" && createElement("small", "detail", detail),
    );
    row.style.setProperty("--depth", `${depth}`);
    // The title makes rows with equal text but different boxes compare unequal in updateChildren.
    row.title = `${definition}, from ${box.min.join(" ")} to ${box.max.join(" ")}`;
    return row;
  }
}
