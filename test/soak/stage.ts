import { diceFrom } from './dice.ts';
import { Oracle } from './oracle.ts';

/** What all the parts of one random game share. */
export function stageFor(sim, hasRadius: boolean) {
  const failures: unknown[] = [];
  const counts: Record<string, number> = {};
  const fail = (error: unknown) => void failures.push(error);
  return {
    sim,
    dice: diceFrom(sim.random),
    oracle: new Oracle(sim.room.world, hasRadius),
    failures,
    /** From the start of a handler that will fail until it has been undone. */
    isBlundering: false,
    fail,
    /** How often each check had something to check. */
    counts,
    count(name: string) {
      counts[name] = (counts[name] ?? 0) + 1;
    },
    /** The room would only log what its game throws, so a check that it runs goes through this. */
    guard:
      (check) =>
      (...values) => {
        try {
          return check(...values);
        } catch (error) {
          return fail(error);
        }
      },
  };
}

export type Stage = ReturnType<typeof stageFor>;
