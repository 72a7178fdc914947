export function byId<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${kind.name} with the id "${id}"`);
}

/** Players choose their own names, so all text goes in as `textContent`, and never as HTML. */
export function show(id: string, text: string | number): void {
  const element = byId(id, HTMLElement);
  if (element.textContent !== String(text)) element.textContent = String(text);
}

export function create(tag: string, text: string | number, className = ''): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent: String(text), className });
}

const MOST_TOASTS = 3;

/** A note that fades. One that is showing already starts again. */
export function toast(text: string): void {
  const toasts = byId('toasts', HTMLElement);
  const note = create('p', text);
  note.onanimationend = () => note.remove();
  const others = [...toasts.children].filter(({ textContent }) => textContent !== text);
  for (const old of toasts.querySelectorAll('p')) if (!others.slice(1 - MOST_TOASTS).includes(old)) old.remove();
  toasts.append(note);
}

// What happens while the tab is hidden is still there to read when the player is back.
document.addEventListener('visibilitychange', () => document.body.classList.toggle('unseen', document.hidden));

/**
 * Sets a button's one action. It runs as the pointer goes down, since a tap makes no click while another finger is on
 * a stick. A click with no `detail` comes from the keyboard.
 */
export function onPress(id: string, action: () => unknown): void {
  const button = byId(id, HTMLButtonElement);
  button.onpointerdown = (event) => void (event.button === 0 && action());
  button.onclick = (event) => void (event.detail === 0 && action());
}
