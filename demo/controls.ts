import { Aim, Emote } from '../shapes/index.ts';
import { bearing, type Point } from '../shapes/map.ts';
import type { Steering } from '../shapes/movement.ts';
import { onKey } from './dom.ts';
import type { Pen } from './pen.ts';
import type { Room } from './types.ts';

export const EMOTES = ['', 'Hello!', 'Help!', 'Thanks!'];
const EMOTE_KEYS = ['KeyZ', 'KeyX', 'KeyC'];
const EMOTE_MS = 2500;
/** Not every frame takes a step, so a click is given for a few steps' time. */
const CLICK_MS = 50;
const [LEFT, RIGHT, UP, DOWN] = [
  ['KeyA', 'ArrowLeft'],
  ['KeyD', 'ArrowRight'],
  ['KeyW', 'ArrowUp'],
  ['KeyS', 'ArrowDown'],
];

export interface Controls {
  /** Where the keys point. */
  keys(): Point;
  /** The keys, and a recent click. Call it once a frame. */
  steering(now: number): Steering;
  /** The spot under the mouse. */
  target(): Point;
  /** Whether the button is down, or was clicked since the last call. */
  takeTrigger(): boolean;
}

export function startControls(room: Room, stage: Pen, minimap: Pen, here: () => Point): Controls {
  const held = new Set<string>();
  const pressed = (codes: string[]): number => Number(codes.some((code) => held.has(code)));
  for (const code of [LEFT, RIGHT, UP, DOWN].flat()) onKey(code, () => held.add(code));
  addEventListener('keyup', ({ code }) => held.delete(code));
  addEventListener('pointerup', () => held.delete('trigger'));
  addEventListener('blur', () => held.clear());

  let mouse = { clientX: innerWidth, clientY: innerHeight / 2 };
  let clicked = false;
  let walk: { readonly click: Point; until?: number } | undefined;
  const walkTo = (click: Point): void => void (walk = { click });
  addEventListener('pointermove', (event) => (mouse = event));
  stage.canvas.addEventListener('contextmenu', (event) => event.preventDefault());
  stage.canvas.addEventListener('pointerdown', (event) => {
    mouse = event;
    if (event.button !== 0) return walkTo(stage.pointAt(event));
    held.add('trigger');
    clicked = true;
  });
  minimap.canvas.addEventListener('pointerdown', (event) => walkTo(minimap.pointAt(event)));

  // `Aim` is ownershipBased, so this is pulled only for the character that this client owns.
  room.map(Aim.field.aim, { pull: () => bearing(here(), stage.pointAt(mouse)) });

  let emoteTimer = 0;
  for (const [i, code] of EMOTE_KEYS.entries()) {
    onKey(code, () => {
      room.character.override(Emote.field.id, i + 1);
      clearTimeout(emoteTimer);
      emoteTimer = window.setTimeout(() => room.character.override(Emote.field.id, 0), EMOTE_MS);
    });
  }

  const keys = (): Point => ({ x: pressed(RIGHT) - pressed(LEFT), z: pressed(DOWN) - pressed(UP) });
  return {
    keys,
    steering(now) {
      const click = walk?.click;
      if (walk && now >= (walk.until ??= now + CLICK_MS)) walk = undefined;
      return { ...keys(), click };
    },
    target: () => stage.pointAt(mouse),
    takeTrigger() {
      const pulled = clicked || held.has('trigger');
      clicked = false;
      return pulled;
    },
  };
}
