// Every element is created here, and text is inserted only as text nodes, so nothing from a pack becomes
// markup.

export type Child = Node | string | false | undefined;

export function filterChildren(children: Child[]): (Node | string)[] {
  return children.filter((child) => child !== false && child !== undefined);
}

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...filterChildren(children));
  return element;
}

export function createButton(
  className: string,
  onclick: () => void,
  ...children: Child[]
): HTMLButtonElement {
  return Object.assign(createElement("button", className, ...children), { onclick, type: "button" });
}

export function createSvgElement(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

export function getElement<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/**
 * Replaces only those children of `parent` that differ, so that the focus, a selection or a click in progress
 * is preserved.
 */
export function updateChildren(parent: HTMLElement, ...children: Child[]): void {
  const nodes = filterChildren(children).map((child) =>
    typeof child === "string" ? new Text(child) : child,
  );
  for (const [index, node] of nodes.entries()) {
    const current = parent.childNodes[index];
    if (!current) parent.append(node);
    else if (!current.isEqualNode(node)) current.replaceWith(node);
  }
  while (parent.childNodes.length > nodes.length) parent.lastChild?.remove();
}

/** Makes `children` the children of `parent`, comparing by identity, as elements with a canvas require. */
export function setChildren(parent: HTMLElement, children: HTMLElement[]): void {
  const isSame = (child: HTMLElement, index: number) => child === parent.children[index];
  if (children.length !== parent.children.length || !children.every(isSame))
    parent.replaceChildren(...children);
}

/** Returns the name of a row, followed by `note` in small type. */
export function createName(name: string, note: string): HTMLElement {
  return createElement("span", "name", name, createElement("small", "", ` ${note}`));
}

export function createHint(text: string): HTMLElement {
  return createElement("p", "hint", text);
}

export function createSlider(label: string, min: number, max: number, value: number): HTMLInputElement {
  return Object.assign(createElement("input", ""), { type: "range", ariaLabel: label }, { min, max, value });
}

export function createSwatch(color: string, className = ""): HTMLElement {
  const element = createElement("i", `swatch ${className}`);
  element.style.color = color;
  return element;
}

/** Returns a label for `state`. Without `color`, it is colored if the style sheet has a rule for it. */
export function createBadge(state: string, color = ""): HTMLElement {
  const element = createElement("span", "badge", state.replaceAll("_", " "));
  element.dataset.state = state;
  element.style.color = color;
  return element;
}

export function createPropertyList(rows: [name: Child, value: Child][]): HTMLElement {
  return createElement(
    "dl",
    "properties",
    ...rows.flatMap(([name, value]) => [createElement("dt", "", name), createElement("dd", "", value)]),
  );
}
