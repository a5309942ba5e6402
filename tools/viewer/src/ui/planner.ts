import { CommandError, type Connection, catchCommandError, reportUnlessDisconnected } from "../connection";
import type { Plan, Rates } from "../protocol";
import { type Child, createElement, createHint, createPropertyList, getElement } from "./dom";
import { createFlowGraph } from "./flow-graph";
import { formatNumber, formatPlural, formatQuantity, formatRate, formatTitle } from "./format";

/** The layout of a larger graph would block the page for seconds. */
const maxDrawnSteps = 120;

interface PlanRequest {
  resource: string;
  rate: string;
  options: string[];
}

function formatRates(rates: Rates): string {
  const terms = Object.entries(rates).map(
    ([resource, rate]) => `${formatRate(rate)} ${formatTitle(resource)}`,
  );
  return terms.join(", ") || "none";
}

function createStepTable({ steps }: Plan): HTMLElement {
  const createRow = (tag: "th" | "td", ...cells: string[]) =>
    createElement("tr", "", ...cells.map((text) => createElement(tag, "", text)));
  return createElement(
    "table",
    "",
    createRow("th", "Recipe", "Machine", "Machines", "Runs"),
    ...steps.map(({ recipe, machine, machines, rate }) =>
      createRow("td", recipe, formatTitle(machine), formatNumber(machines), formatRate(rate)),
    ),
  );
}

/** The form that runs `recipe plan`, and the sheet over the scene that shows its result. */
export class Planner {
  private readonly form = getElement<HTMLFormElement>("plan-form");
  private readonly sheet = getElement("plan");
  private request?: PlanRequest;
  private resourceListKey = "";

  constructor(
    private readonly connection: Connection,
    private readonly showRecipes: (resource: string) => void,
  ) {
    this.form.onsubmit = (event) => {
      event.preventDefault();
      const getValue = (name: string) => this.getInput(name).value.trim();
      const options = ["raw", "exclude"]
        .filter(getValue)
        .map((name) => `${name}=${getValue(name).split(/[\s,]+/)}`);
      this.request = { resource: getValue("resource"), rate: getValue("rate"), options };
      this.refresh();
    };
    getElement("close-plan").onclick = () => {
      this.request = undefined;
      this.sheet.hidden = true;
    };
  }

  /** Sets the suggestions of the resource field. */
  setResources(resources: string[]): void {
    const ids = [...new Set(resources)].filter((resource) => !resource.startsWith("#")).sort();
    if (ids.join() === this.resourceListKey) return;
    this.resourceListKey = ids.join();
    getElement("resource-ids").replaceChildren(...ids.map((id) => new Option(id)));
  }

  planResource(resource: string): void {
    this.getInput("resource").value = resource;
    this.form.requestSubmit();
  }

  /** Computes the plan that is shown again. */
  refresh(): void {
    if (this.request) this.showPlan(this.request).catch(reportUnlessDisconnected);
  }

  private getInput(name: string): HTMLInputElement {
    return this.form.elements.namedItem(name) as HTMLInputElement;
  }

  private async showPlan(request: PlanRequest): Promise<void> {
    const { resource, rate, options } = request;
    const result = await catchCommandError(
      this.connection.sendCommand<Plan>("recipe plan", resource, rate, ...options),
    );
    if (request !== this.request) return;
    this.sheet.hidden = false;
    getElement("plan-title").textContent = `${formatRate(Number(rate))} of ${resource}`;
    const body = getElement("plan-body");
    body.replaceChildren(
      result instanceof CommandError
        ? createElement("p", "error", result.message)
        : createElement("div", "", ...this.describePlan(result, body.clientWidth)),
    );
  }

  private describePlan(plan: Plan, width: number): Child[] {
    const machineCount = plan.steps.reduce((sum, { machines }) => sum + Math.ceil(machines - 1e-9), 0);
    return [
      createPropertyList([
        ["Inputs", formatRates(plan.inputs)],
        ["Byproducts", formatRates(plan.byproducts)],
        [
          "Power",
          `${formatQuantity(plan.watts, "W")}${plan.generates > 0 ? `, and generates ${formatQuantity(plan.generates, "W")}` : ""}`,
        ],
        ["To build", `${formatPlural(machineCount, "machine")} at speed 1`],
      ]),
      plan.steps.length <= maxDrawnSteps
        ? createElement("div", "flow", createFlowGraph(plan, width, this.showRecipes))
        : createHint(
            `A plan of more than ${maxDrawnSteps} steps is not drawn. List some of its resources as raw.`,
          ),
      plan.steps.length > 0 && createStepTable(plan),
    ];
  }
}
