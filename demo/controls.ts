import { Aim, Emote, MoveTo } from '../shapes/index.ts';
import { bearing, type Point } from '../shapes/map.ts';
import { onKey } from './dom.ts';
import type { Pen } from './pen.ts';
import type { Room } from './types.ts';

export const EMOTES = ['', 'Hello!', 'Help!', 'Thanks!'];
const EMOTE_KEYS = ['KeyZ', 'KeyX', 'KeyC'];
const EMOTE_MS = 2500;
const [LEFT, RIGHT, UP, DOWN] = [
  ['KeyA', 'ArrowLeft'],
  ['KeyD', 'ArrowRight'],
  ['KeyW', 'ArrowUp'],
  ['KeyS', 'ArrowDown'],
];

export interface Controls {
  /** Where the keys point. */
  keys(): Point;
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
  addEventListener('pointermove', (event) => (mouse = event));
  stage.canvas.addEventListener('contextmenu', (event) => event.preventDefault());
  stage.canvas.addEventListener('pointerdown', (event) => {
    mouse = event;
    if (event.button !== 0) return room.send(MoveTo, stage.pointAt(event));
    held.add('trigger');
    clicked = true;
  });
  minimap.canvas.addEventListener('pointerdown', (event) => room.send(MoveTo, minimap.pointAt(event)));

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

  return {
    keys: () => ({ x: pressed(RIGHT) - pressed(LEFT), z: pressed(DOWN) - pressed(UP) }),
    target: () => stage.pointAt(mouse),
    takeTrigger() {
      const pulled = clicked || held.has('trigger');
      clicked = false;
      return pulled;
    },
  };
}
