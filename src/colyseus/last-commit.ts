import type { Engine } from '../engine/engine.ts';
import type { Environment } from './environment.ts';
import { beforeDatabaseCloses } from './process-database.ts';

interface Parts {
  readonly engine: Engine;
  readonly environment: Environment;
}

/** Longer than a closing room waits for an `onJoin`, since that player's `onLeave` comes after. */
const HOOKS_MS = 15_000;
/** What a process that is stopping can spare, and what a commit takes while the database is well. */
const COMMIT_MS = 2000;

/** Sees to it that a closing room commits and lets go. A hook that hangs would keep its world from every other room. */
export class LastCommit {
  private readonly parts: Parts;
  private made: Promise<void> | undefined;
  private cancelDeadline: (() => void) | undefined;
  private leaveDatabase: (() => void) | undefined;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** A process that stops does not wait for a room that is being made, whose world would be held until its lease ran out. */
  async whileCreating(create: () => Promise<void>): Promise<void> {
    const { environment } = this.parts;
    const withdraw = environment.isSimulated ? undefined : beforeDatabaseCloses(this.letGo);
    await create().finally(withdraw);
  }

  /** Gives the game's hooks `HOOKS_MS` from now. */
  awaitHooks(): void {
    const { engine, environment } = this.parts;
    if (!engine.saving || this.made) return;
    if (!environment.isSimulated) this.leaveDatabase ??= beforeDatabaseCloses(this.hurry);
    this.cancelDeadline?.();
    this.cancelDeadline = environment.after(HOOKS_MS, () => {
      // They may be waiting for the database themselves.
      if (engine.stats.commits.ageMilliseconds > COMMIT_MS) this.awaitHooks();
      else void this.makeWithoutHooks();
    });
  }

  make(): Promise<void> | undefined {
    this.cancelDeadline?.();
    this.made ??= this.parts.engine.saving?.close().finally(this.leaveDatabase);
    return this.made;
  }

  private makeWithoutHooks(): Promise<void> | undefined {
    const { log } = this.parts.engine.model;
    if (!this.made) log.error({}, 'the room commits for the last time, and waits for its hooks no longer');
    return this.make();
  }

  private readonly letGo = (): Promise<void> =>
    new Promise((resolve) => {
      const { engine, environment } = this.parts;
      const cancel = environment.after(COMMIT_MS, resolve);
      void Promise.resolve(engine.saving?.abandon()).then(cancel).then(resolve);
    });

  private readonly hurry = async (): Promise<void> => {
    const { engine, environment } = this.parts;
    const cancel = environment.after(COMMIT_MS, () =>
      engine.saving?.giveUp('The process is stopping, and the last commit is not made'),
    );
    await this.makeWithoutHooks();
    cancel();
  };
}
