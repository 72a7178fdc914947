import { MainCharacter } from 'shapewire';
import { MoveTo, Steer } from '../shapes/index.ts';
import { freeSpot } from '../shapes/map.ts';
import { NO_KEYS, walk } from '../shapes/movement.ts';
import type { AnyBody, Room } from './types.ts';

/** Moves characters. Returns the function to run on each tick. */
export function startWalking(room: Room): (seconds: number) => void {
  const steered = new WeakSet<AnyBody>();
  room.handle(Steer, ({ character }) => steered.add(character));
  room.handle(MoveTo, ({ character }, point) => {
    character.goal = freeSpot(point);
  });

  // `Steer` walks a character to its goal, also in a hidden tab. A script never starts it, so its steps are taken here.
  return (seconds) => {
    for (const character of room.world.query(MainCharacter))
      if (!steered.has(character)) walk(character, NO_KEYS, seconds);
  };
}
