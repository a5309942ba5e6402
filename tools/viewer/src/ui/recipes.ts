import { CommandError, type Connection, catchCommandError } from "../connection";
import type { Recipe, RecipeEntry, RecipeWatts } from "../protocol";
import {
  type Child,
  createButton,
  createElement,
  createHint,
  createPropertyList,
  updateChildren,
} from "./dom";
import { formatCount, formatNumber, formatPlural, formatQuantity, formatTitle, matchesQuery } from "./format";
import { selectTab } from "./page";
import { Planner } from "./planner";
import { SearchList } from "./search-list";

const ticksPerSecond = 20;

function listResources({ resource }: RecipeEntry): string[] {
  return [resource].flat();
}

function getSearchText({ id, machine, inputs, catalysts, outputs }: Recipe): string {
  return [id, machine, ...[...inputs, ...catalysts, ...outputs].map(listResources)].join(" ");
}

function formatWatts(watts: RecipeWatts): string {
  return typeof watts === "number"
    ? formatQuantity(watts, "W")
    : `the stat ${watts.stat ?? watts.assembly_stat}`;
}

function formatTerms({ machine, ticks, watts, generates }: Recipe): string {
  return [
    [machine].flat().map(formatTitle).join(" or "),
    `${formatNumber(ticks / ticksPerSecond)} s`,
    watts && `draws ${formatWatts(watts)}`,
    generates && `generates ${formatWatts(generates)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The recipe browser. Each resource in it leads to the recipes on its other side. */
export class RecipesPanel {
  private readonly list: SearchList;
  private readonly planner: Planner;
  /** By the option of `recipe list`: all recipes, and the last search by resource. */
  private readonly cache = new Map<string, Promise<Recipe[] | CommandError>>();

  constructor(private readonly connection: Connection) {
    this.planner = new Planner(connection, (resource) => this.showRecipesFor(resource, "output"));
    this.list = new SearchList(connection, "recipes", {
      pageSize: 25,
      minDelayMs: 5000,
      refresh: () => this.refresh(),
    });
  }

  /** Call when the definitions may have changed. */
  invalidate(): void {
    this.cache.clear();
    this.list.trigger();
    this.planner.refresh();
  }

  showRecipesFor(filter: string, side: "input" | "output"): void {
    this.list.searchInput.value = filter;
    this.list.filterSelect.value = side;
    this.list.setOffset(0);
    selectTab("recipes");
  }

  private fetchRecipes(...options: string[]): Promise<Recipe[] | CommandError> {
    const key = options.join();
    const recipes =
      this.cache.get(key) ??
      catchCommandError(this.connection.fetchAllPages<Recipe>("recipe list", "recipes", ...options));
    for (const otherKey of this.cache.keys()) {
      if (otherKey !== "") this.cache.delete(otherKey);
    }
    this.cache.set(key, recipes);
    return recipes;
  }

  /** A whole id or tag is matched by the server, which knows the members of tags. Other text is matched here. */
  private async findRecipes(query: string, side: string): Promise<Recipe[] | CommandError> {
    const allRecipes = await this.fetchRecipes();
    if (allRecipes instanceof CommandError) return allRecipes;
    this.planner.setResources(allRecipes.flatMap(({ outputs }) => outputs.flatMap(listResources)));
    if (!side) return allRecipes.filter((recipe) => matchesQuery(getSearchText(recipe), query));
    if (/^\S+:\S+$/.test(query)) return this.fetchRecipes(`${side}=${query}`);
    const getEntries = ({ inputs, catalysts, outputs }: Recipe) =>
      side === "input" ? [...inputs, ...catalysts] : outputs;
    return allRecipes.filter((recipe) =>
      getEntries(recipe).some(({ resource }) => matchesQuery(`${resource}`, query)),
    );
  }

  private async refresh(): Promise<number> {
    const { list } = this;
    const result = await this.findRecipes(list.query, list.filter);
    const recipes = result instanceof CommandError ? [] : result;
    list.showSummary(formatPlural(recipes.length, "recipe"));
    updateChildren(
      list.items,
      ...list.getPage(recipes).map((recipe) => this.createCard(recipe)),
      recipes.length === 0 &&
        createHint(result instanceof CommandError ? result.message : "No recipe matches."),
    );
    return recipes.length;
  }

  private createChips(entries: RecipeEntry[], linkedSide: "input" | "output"): HTMLElement {
    const createChip = (entry: RecipeEntry) => {
      const resources = listResources(entry);
      const names = resources.map((resource) =>
        resource.startsWith("#") ? resource : formatTitle(resource),
      );
      const notes = [
        entry.per_tick && "each tick",
        entry.chance !== undefined && `${formatNumber(100 * entry.chance)}%`,
      ];
      const chip = createButton(
        "chip",
        () => this.showRecipesFor(resources.join(), linkedSide),
        `${formatCount(entry.count)} ${names.join(" or ")}`,
        ...notes.map((note) => note && createElement("small", "", ` ${note}`)),
      );
      chip.title = `Recipes that ${linkedSide === "input" ? "take" : "make"} ${resources.join(" or ")}`;
      return chip;
    };
    return createElement("span", "chips", ...entries.map(createChip));
  }

  private createCard(recipe: Recipe): HTMLElement {
    const { id, inputs, catalysts, outputs, requires = {} } = recipe;
    const sides = [
      ["Takes", inputs, "output"],
      ["Keeps", catalysts, "output"],
      ["Makes", outputs, "input"],
    ] as const;
    const rows = sides
      .filter(([, entries]) => entries.length > 0)
      .map(([name, entries, linkedSide]): [Child, Child] => [name, this.createChips(entries, linkedSide)]);
    for (const [stat, { min, max }] of Object.entries(requires)) {
      const bounds = [min !== undefined && `≥ ${min}`, max !== undefined && `≤ ${max}`];
      rows.push(["Needs", `${stat} ${bounds.filter(Boolean).join(", ")}`]);
    }
    const product = outputs.flatMap(listResources).find((resource) => !resource.startsWith("#"));
    const planButton = product && createButton("action", () => this.planner.planResource(product), "Plan");
    if (planButton) planButton.title = `Plan a factory for ${product}`;
    return createElement(
      "section",
      "card recipe",
      createElement(
        "header",
        "",
        createElement("b", "", formatTitle(id), createElement("small", "", ` ${id}`)),
        planButton,
      ),
      createElement("small", "", formatTerms(recipe)),
      createPropertyList(rows),
    );
  }
}
