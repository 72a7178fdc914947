import type { Claim, Database, Key, Stored, Write } from './database.ts';
import { labelOf, StorageError } from './database.ts';

import { pause, type Timers } from './timers.ts';

/** How long a join waits for a world or an account to be let go, or for the database to answer. */
export const CLAIM_MS = 10_000;
/** After an outage every lease has run out, and the living must get their turn to renew. */
const EXPIRED_FOR_MS = 1500;
const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 250;

const isPassing = (error: unknown): boolean => error instanceof StorageError && error.code === 'unavailable';

/** One room's dealings with the database. It tries again for as long as that may help. */
export class Holder {
  private readonly id: string;
  private readonly timers: Timers;
  private readonly connect: () => Promise<Database>;
  private database: Database | undefined;
  private commits = 0;
  private isRetired = false;

  constructor(id: string, timers: Timers, connect: () => Promise<Database>) {
    this.id = id;
    this.timers = timers;
    this.connect = connect;
  }

  async enrol(): Promise<void> {
    const deadline = this.timers.now() + CLAIM_MS;
    await this.repeat(
      async () => {
        this.database ??= await this.connect();
        await this.database.enrol(this.id);
        return true;
      },
      () => this.timers.now() < deadline,
    );
  }

  /**
   * Waits for another holder to let go or to expire, unless `isWanted` turns false. That of an account is asked to,
   * unless there is a `whileHeld`, which is shown what is stored and may throw.
   */
  claim(
    key: Key,
    isWanted: () => boolean,
    whileHeld?: (stored: Stored) => void,
  ): Promise<{ epoch: number; stored: Stored }> {
    const { timers } = this;
    const deadline = timers.now() + CLAIM_MS;
    const goesOn = (): boolean => timers.now() < deadline && isWanted();
    let expiredSince = Infinity;
    return this.repeat(async () => {
      const takeOver = timers.now() - expiredSince >= EXPIRED_FOR_MS;
      const since = expiredSince;
      expiredSince = Infinity;
      const claim = await this.open.claim(this.id, key, { ask: key.kind === 'account' && !whileHeld, takeOver });
      if (claim.state === 'claimed') return claim;
      if (claim.isExpired) expiredSince = Math.min(since, timers.now());
      if (whileHeld) whileHeld(await this.open.read(key));
      if (!goesOn()) throw new StorageError('held', `The ${labelOf(key)} is open in another room`);
      return undefined;
    }, goesOn);
  }

  /** One try, which disturbs no other holder. */
  claimIfFree(key: Key): Promise<Claim> {
    return this.open.claim(this.id, key);
  }

  /** Tries until it is retired, and tells `onRetry` of each failure. One commit is under way at a time. */
  commit(writes: readonly Write[], onRetry: (error: unknown) => void): Promise<readonly Key[]> {
    const commit = { holder: this.id, number: ++this.commits, writes };
    return this.repeat(
      () => this.open.commit(commit),
      (error) => {
        onRetry(error);
        return true;
      },
    );
  }

  /** If this fails, the lease runs out. */
  async retire(): Promise<void> {
    this.isRetired = true;
    await this.database?.retire(this.id).catch(() => {});
  }

  private get open(): Database {
    return this.database as Database;
  }

  /** Until `attempt` gives something. */
  private async repeat<Result>(
    attempt: () => Promise<Result | undefined>,
    triesAgain: (error: unknown) => boolean,
  ): Promise<Result> {
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      if (this.isRetired) throw new StorageError('fenced', 'The room has let go of what it held');
      try {
        const result = await attempt();
        if (result !== undefined) return result;
      } catch (error) {
        if (!isPassing(error) || !triesAgain(error)) throw error;
      }
      await pause(this.timers, pauseMs);
    }
  }
}
