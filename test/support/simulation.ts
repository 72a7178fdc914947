import type { Game } from 'shapewire';
import { type ReplicatedRoom, type RoomOptions, replicatedRoom } from 'shapewire/server';
import { type SimulateOptions, simulate } from 'shapewire/testing';
import { onTestFinished } from 'vitest';

/** Simulates a room class, and closes it when the test ends. */
export async function simulated<R extends ReplicatedRoom<Game>>(Room: new () => R, options?: SimulateOptions) {
  const sim = await simulate(Room, options);
  onTestFinished(() => sim.close());
  return sim;
}

/** Simulates a room that has no hooks of its own. */
export async function simulatedGame<G extends Game>(game: G, room?: RoomOptions, options?: SimulateOptions) {
  const sim = await simulate(replicatedRoom(game, room), options);
  onTestFinished(() => sim.close());
  return { sim, room: sim.room, world: sim.room.world };
}
