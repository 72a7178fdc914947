import { type Unit, WORLD } from './rules.ts';

// The bounds that bench/workloads.mjs holds its subjects to.
const POSITION_ERROR = WORLD.error * Math.sqrt(3);
const YAW_ERROR = (2 * Math.PI) / 180;
const FARTHEST_SEEN = WORLD.radius * 2.2;

/** The server's state on one tick. */
export interface Truth {
  readonly units: readonly Unit[];
  /** The id of each session's character. */
  readonly characters: Readonly<Record<string, string>>;
}

/** What a bot held as the mark reached it. Null if it never did. */
export interface Sighting {
  readonly sessionId: string;
  /** How many ticks after the marked one that was. */
  readonly ticksLate: number;
  readonly units: readonly Unit[] | null;
}

const matches = (seen: Unit, real: Unit): boolean =>
  Math.hypot(seen.x - real.x, seen.y - real.y, seen.z - real.z) <= POSITION_ERROR &&
  Math.cos(seen.yaw - real.yaw) >= Math.cos(YAW_ERROR) &&
  seen.hp === real.hp &&
  seen.name === real.name &&
  seen.lean === real.lean;

/** One line for each unit that a bot lacks, should not have, or has wrong. */
export function mismatchesOf(truth: Truth, { sessionId, units }: Sighting): string[] {
  const centre = truth.units.find(({ id }) => id === truth.characters[sessionId]);
  if (!centre) return [`${sessionId} has no character on the server`];
  if (!units) return [`${sessionId} never got the marked tick`];
  const held = new Map(units.map((unit) => [unit.id, unit]));
  const found = held.size < units.length ? ['has a unit twice'] : [];
  for (const real of truth.units) {
    const seen = held.get(real.id);
    held.delete(real.id);
    const distance = Math.hypot(real.x - centre.x, real.z - centre.z);
    if (!seen) {
      if (distance <= WORLD.radius) found.push(`lacks ${real.id}, which is ${distance.toFixed(1)} away`);
    } else if (distance > FARTHEST_SEEN) {
      found.push(`has ${real.id}, which is ${distance.toFixed(1)} away`);
    } else if (!matches(seen, real)) {
      found.push(`has ${JSON.stringify(seen)}, and the server ${JSON.stringify(real)}`);
    }
  }
  for (const id of held.keys()) found.push(`has ${id}, which does not exist`);
  return found.map((line) => `${sessionId} ${line}`);
}
