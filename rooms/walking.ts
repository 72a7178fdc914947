import { MainCharacter } from 'shapewire';
import { MoveTo, Steer } from '../shapes/index.ts';
import { freeSpot } from '../shapes/map.ts';
import { NO_KEYS, walk } from '../shapes/movement.ts';
import type { AnyBody, Room } from './types.ts';

/** Longer than the gap that late inputs may make up for, so that no step is walked twice. */
const QUIET_MS = 1000;

/** Moves characters. Returns the function to run on each tick. */
export function startWalking(room: Room): (seconds: number) => void {
  const steeredAt = new WeakMap<AnyBody, number>();
  room.handle(Steer, ({ character }) => steeredAt.set(character, room.clock.elapsedTime));
  room.handle(MoveTo, ({ character }, point) => {
    character.goal = freeSpot(point);
  });

  // `Steer` walks a character to its goal. A script or a hidden tab sends no inputs, so the room takes those steps.
  return (seconds) => {
    for (const character of room.world.query(MainCharacter)) {
      const quietFor = room.clock.elapsedTime - (steeredAt.get(character) ?? -Infinity);
      if (quietFor > QUIET_MS) walk(character, NO_KEYS, seconds);
    }
  };
}
