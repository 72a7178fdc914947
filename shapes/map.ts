// The ground, which both ends know, and which is the same in every place. It is flat: x runs east, z runs south, and y is always 0.
import type { Vector3 } from 'shapewire';

export type Point = Readonly<Pick<Vector3, 'x' | 'z'>>;
export interface Circle extends Point {
  readonly radius: number;
}

/** The map runs this far from the centre each way. */
export const EDGE = 56;
export const VIEW_RADIUS = 30;
export const BODY_RADIUS = 0.7;
/** How far a character can reach for a crate, or to hand one over. */
export const REACH = 3;

/** Nobody shoots or is hurt in the camp. Wounds heal and crates are delivered there. */
export const CAMP: Circle = { x: 0, z: 0, radius: 6 };

export const distance = (a: Point, b: Point): number => Math.hypot(b.x - a.x, b.z - a.z);
export const bearing = (from: Point, to: Point): number => Math.atan2(to.z - from.z, to.x - from.x);
export const isInside = (circle: Circle, point: Point): boolean => distance(circle, point) <= circle.radius;
export const ahead = (from: Point, angle: number, length: number): Vector3 => ({
  x: from.x + Math.cos(angle) * length,
  y: 0,
  z: from.z + Math.sin(angle) * length,
});

/** A sunflower's spiral scatters them evenly, with room to walk between any two. */
export const ROCKS: readonly Circle[] = Array.from({ length: 44 }, (_, i) => ({
  ...ahead(CAMP, i * 2.4, 7.4 * Math.sqrt(i + 5)),
  radius: 1.2 + ((i * 7) % 5) * 0.3,
}));

/** The nearest spot on the map where a body fits. */
export function freeSpot({ x, z }: Point, obstacles: readonly Circle[] = ROCKS): Vector3 {
  const spot = { x: Math.max(-EDGE, Math.min(EDGE, x)), y: 0, z: Math.max(-EDGE, Math.min(EDGE, z)) };
  const obstacle = obstacles.find((each) => distance(each, spot) < each.radius + BODY_RADIUS);
  return obstacle ? ahead(obstacle, bearing(obstacle, spot), obstacle.radius + BODY_RADIUS) : spot;
}
