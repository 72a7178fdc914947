import type { Point } from '../shapes/map.ts';

const [LEFT, RIGHT, UP, DOWN] = [
  ['KeyA', 'ArrowLeft'],
  ['KeyD', 'ArrowRight'],
  ['KeyW', 'ArrowUp'],
  ['KeyS', 'ArrowDown'],
];
const WALKING = [LEFT, RIGHT, UP, DOWN].flat();

/**
 * Gives the keys to the game, unless the player is typing. A key that does not walk presses the button that names it in
 * `data-key`, so a finger can do all that a key can. Returns a function that tells where the walking keys point.
 */
export function startKeyboard(): () => Point {
  const held = new Set<string>();
  addEventListener('keydown', (event) => {
    const { code, target } = event;
    const isTyping = target instanceof HTMLInputElement && target.type === 'text';
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    if (WALKING.includes(code)) {
      held.add(code);
      // Or an arrow would also move a slider that has the focus.
      event.preventDefault();
    } else if (!event.repeat) {
      document.querySelector<HTMLElement>(`[data-key="${code}"]:not([hidden])`)?.click();
    }
  });
  addEventListener('keyup', ({ code }) => held.delete(code));
  // A page that is in the background hears of no release.
  addEventListener('blur', () => held.clear());
  document.addEventListener('visibilitychange', () => held.clear());

  // A press elsewhere ends the typing, and leaves the focus on no button, which Space would then press again.
  addEventListener('pointerdown', ({ target }) => {
    if (target !== document.activeElement) (document.activeElement as HTMLElement | null)?.blur();
  });
  addEventListener('mousedown', (event) => {
    if ((event.target as Element).closest('button, summary')) event.preventDefault();
  });

  const pressed = (codes: string[]): number => Number(codes.some((code) => held.has(code)));
  return () => ({ x: pressed(RIGHT) - pressed(LEFT), z: pressed(DOWN) - pressed(UP) });
}
