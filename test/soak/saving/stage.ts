import { diceFrom } from '../dice.ts';

/** What all parts of one game share. */
export class Stage {
  readonly dice;
  /** How often each check had something to check. */
  readonly counts: Record<string, number> = {};
  readonly failures: unknown[] = [];
  isPlaying = true;

  constructor(readonly sim) {
    this.dice = diceFrom(sim.random);
  }

  readonly count = (name: string) => {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  };

  /** A room would only log what its hooks throw. */
  readonly check = (run: () => unknown) => {
    try {
      run();
    } catch (error) {
      this.failures.push(error);
    }
  };
}
