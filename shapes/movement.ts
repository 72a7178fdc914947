import type { Vector3 } from 'shapewire';
import { ahead, bearing, distance, freeSpot, type Point } from './map.ts';

export const WALK_SPEED = 7;
export const NO_KEYS: Point = { x: 0, z: 0 };

export interface Walker {
  position: Vector3;
  goal: Vector3 | null;
}

/** Where the keys point, and a spot that has just been clicked. */
export interface Steering extends Point {
  readonly click?: Point;
}

/** One step of walking: where the keys point, or else towards the goal. The server runs it, and clients predict it. */
export function walk(walker: Walker, keys: Steering, seconds: number): void {
  if (keys.click) walker.goal = freeSpot(keys.click);
  const { position, goal } = walker;
  const stride = WALK_SPEED * seconds;
  if (keys.x !== 0 || keys.z !== 0) {
    walker.goal = null;
    walker.position = freeSpot(ahead(position, Math.atan2(keys.z, keys.x), stride));
  } else if (goal) {
    const left = distance(position, goal);
    walker.position = freeSpot(ahead(position, bearing(position, goal), Math.min(stride, left)));
    if (left <= stride) walker.goal = null;
  }
}
