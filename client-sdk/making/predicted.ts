import { demand } from '../../src/shape/check-shape.ts';
import type { SpawnState } from '../../src/shape/making.ts';
import type { Message, Predicted } from '../../src/shape/messages.ts';
import { type Archetype, MainCharacter, Player } from '../../src/shape/shapes.ts';
import { Guesses } from './guesses.ts';

/**
 * Lists an archetype or an event in a message's `makes`. `move` is one tick of the entity's way, as the game takes it in
 * `onTick`, and returns false where that ends. A client runs it while it is ahead of the room.
 */
export function predicted<Of extends Archetype | Message<'event'>>(
  what: Of,
  move?: Of extends Archetype ? (entity: SpawnState<Of>, seconds: number) => unknown : never,
): Predicted;
export function predicted(what: Archetype | Message, move?: (entity: never, seconds: number) => unknown): Predicted {
  const fits =
    what?.kind === 'archetype'
      ? what.delivery && what !== (Player as Archetype) && what !== (MainCharacter as Archetype)
      : what?.kind === 'event' && !move;
  const advice = 'predicted() takes an event, or a replicated archetype of the game’s own and a function';
  demand(fits && (!move || typeof move === 'function'), 'badOption', String(what?.name), advice);
  // A client finds its code here, so the page of a game that predicts nothing has none of it.
  return Object.freeze({ what, move, Guesses }) as Predicted;
}
