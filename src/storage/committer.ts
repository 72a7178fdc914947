import { nextTick } from 'node:process';
import type { Log } from '../room/reporter.ts';
import type { CommitStats } from '../room/stats.ts';
import { type Key, StorageError, type Write } from './database.ts';
import type { Holder } from './holder.ts';
import type { Timers } from './timers.ts';

/** Half of the second that a crash may lose. The rest is for the commit itself. */
const INTERVAL_MS = 500;
const BEAT_MS = 250;

interface Parts {
  readonly holder: Holder;
  readonly timers: Timers;
  readonly log: Log;
  /** Seconds for which commits may fail. */
  readonly outage: number;
  /** All that has changed since the last time. It is never called from under a game's code. */
  cut(): readonly Write[];
  /** Called right after each cut, whose writes wait for it. If it fails, nothing more is committed. */
  beforeWriting(): Promise<unknown> | undefined;
  /** `wanted` has the keys that other rooms have asked for. */
  onCommitted(writes: readonly Write[], wanted: readonly Key[]): void;
  /** Nothing more is committed. */
  onFailure(error: unknown): void;
}

interface Outcome {
  readonly promise: Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
}

function outcome(): Outcome {
  const settlers = {} as Omit<Outcome, 'promise'>;
  const promise = new Promise<void>((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  // A failure is reported once, whoever else waits for it.
  promise.catch(() => {});
  return { promise, ...settlers };
}

/** Decides when to commit, and sees each commit through. While one is under way, changes gather for the next. */
export class Committer {
  /** The number of commits that have been cut. */
  cuts = 0;
  readonly stats: CommitStats;
  private readonly parts: Parts;
  private next = outcome();
  private current: Outcome | undefined;
  private urgency: 'none' | 'tick' | 'now' = 'none';
  private cutAt: number;
  /** When the last commit that has landed was cut. */
  private committedAt: number;
  /** The length of the ticks since the last cut. */
  private playedMs = 0;
  /** Since the last cut. They are counted and not timed, so that a stall of this process is not an outage. */
  private beats = 0;
  private cancelBeat: (() => void) | undefined;
  private lastError: unknown;
  private isStopped = false;

  constructor(parts: Parts) {
    this.parts = parts;
    this.cutAt = this.committedAt = parts.timers.now();
    const age = (): number => parts.timers.now() - this.committedAt;
    this.stats = {
      count: 0,
      failures: 0,
      bytes: 0,
      milliseconds: 0,
      get ageMilliseconds() {
        return age();
      },
    };
  }

  get landing(): Promise<void> | undefined {
    return this.current?.promise;
  }

  /** Renews the lease from now on, also while no ticks come. */
  start(): void {
    if (!this.isStopped) this.cancelBeat = this.parts.timers.after(BEAT_MS, this.beat);
  }

  /** Resolves once all that has been written so far is committed. The commit is cut as this tick ends. */
  soon(): Promise<void> {
    if (this.urgency === 'none') this.urgency = 'tick';
    return this.next.promise;
  }

  /** The same, but cut as soon as the code that is running has returned. */
  now(): Promise<void> {
    this.urgency = 'now';
    // After every microtask, since a new account is stored only once the promise of its `onJoin` has settled.
    queueMicrotask(() => nextTick(() => this.urgency === 'now' && this.commit()));
    return this.next.promise;
  }

  tickEnded(tickMs: number): void {
    this.playedMs += tickMs;
    const waitedMs = Math.max(this.playedMs, this.parts.timers.now() - this.cutAt);
    if (this.urgency !== 'none' || waitedMs + tickMs / 2 >= INTERVAL_MS) this.commit();
  }

  /** Those who wait are told `reason`. */
  stop(reason: unknown): void {
    this.isStopped = true;
    this.cancelBeat?.();
    this.current?.reject(reason);
    this.next.reject(reason);
  }

  /** Fails for good, with this problem and what the database last said. */
  giveUp(problem: string): void {
    const cause = (this.lastError as Error | undefined)?.message ?? 'it does not answer';
    this.fail(new StorageError('unavailable', `${problem}: ${cause}`.replace(/ \[unavailable]$/, '')));
  }

  private readonly beat = (): void => {
    const { outage } = this.parts;
    this.start();
    this.beats++;
    if (this.current && this.beats * BEAT_MS > outage * 1000) {
      this.giveUp(`The database has taken no commit for ${outage} s (limits.storageOutage)`);
    } else if (this.beats * BEAT_MS > INTERVAL_MS) {
      this.commit();
    }
  };

  private commit(): void {
    if (this.current || this.isStopped) return;
    this.current = this.next;
    this.next = outcome();
    this.urgency = 'none';
    this.cutAt = this.parts.timers.now();
    this.beats = this.playedMs = 0;
    this.cuts++;
    this.seeThrough(this.current).catch((error) => this.fail(error));
  }

  private async seeThrough(current: Outcome): Promise<void> {
    const { holder, timers, log, cut, onCommitted } = this.parts;
    const { stats } = this;
    const writes = cut();
    const witnessed = this.parts.beforeWriting();
    if (witnessed) await witnessed;
    const wanted = await holder.commit(writes, this.noteRetry);
    if (this.isStopped) return;
    if (this.lastError) log.info({ seconds: (timers.now() - this.cutAt) / 1000 }, 'commits have caught up');
    stats.count++;
    stats.milliseconds = timers.now() - this.cutAt;
    for (const { segments } of writes) for (const { bytes } of segments) stats.bytes += bytes.length;
    this.committedAt = this.cutAt;
    this.current = this.lastError = undefined;
    onCommitted(writes, wanted);
    current.resolve();
    if (this.urgency === 'now') void this.now();
  }

  private readonly noteRetry = (err: unknown): void => {
    const { log, outage } = this.parts;
    this.stats.failures++;
    if (!this.lastError) log.warn({ err, seconds: outage }, 'a commit failed; play goes on while it is tried again');
    this.lastError = err;
  };

  private fail(error: unknown): void {
    if (this.isStopped) return;
    this.stats.failures++;
    this.stop(error);
    this.parts.onFailure(error);
  }
}
