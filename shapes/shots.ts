// Where a shot ends. The room decides by this, and the page predicts by it.
import type { Vector3 } from 'shapewire';
import { ahead, BODY_RADIUS, bearing, CAMP, type Circle, distance, isInside, type Point, ROCKS } from './map.ts';

const RANGE = 18;
const COVER = [...ROCKS, CAMP];

interface Fighter {
  readonly position: Point;
  readonly owner: { readonly connected: boolean } | null;
}

/** Whoever is in the camp, or has lost their connection, can neither be hurt nor hurt anyone. */
export const isSafe = ({ position, owner }: Fighter): boolean => isInside(CAMP, position) || owner?.connected === false;

/** How far a ray goes before it meets a circle, or Infinity if it misses. */
function rayTo(circle: Circle, from: Point, angle: number): number {
  const turn = bearing(from, circle) - angle;
  const along = distance(from, circle) * Math.cos(turn);
  const aside = distance(from, circle) * Math.sin(turn);
  if (along < 0 || Math.abs(aside) > circle.radius) return Infinity;
  return Math.max(0, along - Math.sqrt(circle.radius ** 2 - aside ** 2));
}

/** The first of the targets that is in a shot's way, and where the shot stops. Null if `by` may not shoot. */
export function trace<Target extends Fighter>(
  by: Fighter,
  towards: Point,
  targets: readonly Target[],
  placeOf: (target: Target) => Point | undefined = ({ position }) => position,
): { hit: Target | null; end: Vector3 } | null {
  if (isSafe(by)) return null;
  const angle = bearing(by.position, towards);
  let range = Math.min(RANGE, ...COVER.map((cover) => rayTo(cover, by.position, angle)));
  let hit: Target | null = null;
  for (const target of targets) {
    const place = placeOf(target);
    if (!place || target === by || isSafe(target)) continue;
    const reached = rayTo({ x: place.x, z: place.z, radius: BODY_RADIUS }, by.position, angle);
    if (reached < range) [range, hit] = [reached, target];
  }
  return { hit, end: ahead(by.position, angle, range) };
}
