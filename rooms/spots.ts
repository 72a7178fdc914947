import type { Vector3 } from 'shapewire';
import { ahead, CAMP, EDGE, freeSpot } from '../shapes/map.ts';

/** A random free spot between two distances from the camp's centre. */
function randomSpot(nearest: number, farthest: number): Vector3 {
  return freeSpot(ahead(CAMP, Math.random() * 2 * Math.PI, nearest + Math.random() * (farthest - nearest)));
}

export const spotInCamp = (): Vector3 => randomSpot(2, CAMP.radius - 2);
export const spotInTheWild = (): Vector3 => randomSpot(CAMP.radius * 2.5, EDGE);
