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

export function toast(text: string): void {
  const note = create('p', text);
  note.addEventListener('animationend', () => note.remove());
  byId('toasts', HTMLElement).append(note);
}

export const toastError = (error: Error): void => toast(error.message);

/** Runs when a key goes down, unless the player is typing or it is part of a browser's shortcut. */
export function onKey(code: string, action: () => void): void {
  addEventListener('keydown', (event) => {
    const typing = event.target instanceof HTMLInputElement && event.target.type === 'text';
    if (event.code === code && !event.repeat && !event.ctrlKey && !event.metaKey && !typing) action();
  });
}
