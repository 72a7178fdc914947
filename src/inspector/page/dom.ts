type Child = Node | string | false | null;

export const byId = <Of extends HTMLElement = HTMLElement>(id: string): Of => document.getElementById(id) as Of;

/** Strings become text nodes. Nothing on this page is ever parsed as markup. */
export function el(tag: string, attributes: Record<string, string | number> = {}, ...children: Child[]): HTMLElement {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children.filter((child) => child !== false && child !== null));
  return element;
}

function patch(parent: Element, wanted: readonly Node[]): void {
  wanted.forEach((next, i) => {
    const node = parent.childNodes[i];
    if (!node) parent.append(next);
    else if (node instanceof Element && next instanceof Element && node.tagName === next.tagName) {
      for (const name of node.getAttributeNames()) if (!next.hasAttribute(name)) node.removeAttribute(name);
      for (const { name, value } of next.attributes)
        if (node.getAttribute(name) !== value) node.setAttribute(name, value);
      patch(node, [...next.childNodes]);
    } else if (!node.isEqualNode(next)) node.replaceWith(next);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** Changes only what differs, so that focus, a selection and a click under way outlive a refresh. */
export function show(id: string, ...children: Child[]): void {
  patch(byId(id), [...el('div', {}, ...children).childNodes]);
}

/** Keeps the choice if it is still on offer, and otherwise takes the first. */
export function showOptions(id: string, options: readonly (readonly [value: string | number, label: string])[]): void {
  const select = byId<HTMLSelectElement>(id);
  const chosen = select.value;
  show(id, ...options.map(([value, label]) => el('option', { value }, label)));
  const index = options.findIndex(([value]) => String(value) === chosen);
  if (select.selectedIndex !== Math.max(0, index)) select.selectedIndex = Math.max(0, index);
}

/** Isolated, so that right-to-left marks in a player's text cannot reorder what is around it. */
export const quoted = (text: string): HTMLElement => el('bdi', {}, text);

export const emptyRow = (columns: number, text: string): HTMLElement =>
  el('tr', {}, el('td', { colspan: columns, class: 'empty' }, text));

/** Clears a canvas and sizes it to its box. Drawing is in CSS pixels. */
export function prepareCanvas(id: string): { pen: CanvasRenderingContext2D; width: number; height: number } {
  const canvas = byId<HTMLCanvasElement>(id);
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px system-ui, sans-serif';
  return { pen, width, height };
}

/** One of the style sheet's colours. */
export const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);

const KINDS = 10;

/** The name of an archetype's colour, and of the class that gives it. */
export const kindOf = (archetype: number): string => `kind${archetype % KINDS}`;

export const archetypeTag = (name: string, index: number): HTMLElement =>
  el('span', { class: `archetype ${kindOf(index)}` }, name);

export const playerButton = ({ netId, name }: { netId: number; name: string }): HTMLElement =>
  el('button', { class: 'link', 'data-player': netId }, quoted(name));
