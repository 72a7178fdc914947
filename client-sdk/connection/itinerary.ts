import type { Welcome } from '../../src/protocol/control.ts';
import { DEV_REENTRY_SECONDS, MOVING, REENTRY_SECONDS, type Reentry } from '../../src/protocol/reentry.ts';
import { type Dialer, JoinError, type Way } from './dialer.ts';

export const ABNORMAL = 1006;
/** Colyseus's close code for a client that may come back. */
export const MAY_TRY_RECONNECT = 4010;
/** The first two are "going away" and "no status". */
export const DROPS = [1001, 1005, ABNORMAL, MAY_TRY_RECONNECT];
export const SHUTDOWN = 4001;
/** Colyseus closes a socket with this when its session is resumed on another. */
const REPLACED = 4002;
/** Colyseus's answer to the token of a room that is no more. */
const ROOM_GONE = 522;

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;
/** A server that is being edited is back within this time, unless its code has a fault. */
const RESTART_MS = 5000;
/** On a dead network, an attempt may hang for minutes. */
const RESUME_MS = 6000;
/** A new room may have to wait for the lease of one that crashed, and then load its world. */
const ENTER_MS = 20_000;

/** A limit, a proxy, a server that is not ready, or a room that closed or filled up meanwhile. Never the game's no. */
const willPass = (code: number): boolean =>
  [408, 429, SHUTDOWN, MOVING, ...DROPS].includes(code) || (code >= 500 && code <= 524);

/** Decides where a client that has lost its socket goes next, when, and when it gives up. */
export class Itinerary {
  /** Its session is over, and no other has welcomed it yet. */
  hasDeparted = false;
  private readonly dialer: Dialer;
  /** Seconds for which the room keeps a dropped player. */
  private grace = 0;
  private reentry: Reentry | undefined;
  /** In the middle of a journey: a token for each room that may have the player. */
  private tokens: string[] = [];
  private droppedAt = 0;
  /** By the wall clock, since a laptop that sleeps stops the other. */
  private connectedAt = 0;
  private retryMs = FIRST_RETRY_MS;

  constructor(dialer: Dialer) {
    this.dialer = dialer;
  }

  get attemptMs(): number {
    return this.hasDeparted ? ENTER_MS : RESUME_MS;
  }

  /** For a client that is reconnecting. */
  get isOverdue(): boolean {
    if ((this.reentry || this.tokens.length > 0) && this.isRecent) return false;
    return this.hasDeparted || this.dialer.now() - this.droppedAt >= this.grace * 1000;
  }

  welcomed({ limits, reentry }: Welcome): void {
    this.grace = limits.reconnectionGrace;
    this.reentry = reentry;
    this.tokens = [];
    this.hasDeparted = false;
  }

  established(): void {
    this.retryMs = FIRST_RETRY_MS;
    this.heard();
  }

  heard(): void {
    if (this.reentry) this.connectedAt = this.date;
  }

  /** Makes the next drop the end. */
  stop(): void {
    this.grace = 0;
    this.reentry = undefined;
    this.tokens = [];
  }

  /** Until a room welcomes it, the player may be in this socket's room, or in that of an earlier one. */
  mayBeAt(token: string): void {
    if (!this.tokens.includes(token)) this.tokens.unshift(token);
    this.connectedAt = this.date;
  }

  /** Whether to go on after a socket has closed with this code. */
  survives(code: number, wasConnected: boolean): boolean {
    if (wasConnected) this.droppedAt = this.dialer.now();
    if (this.tokens.length > 0 && !this.hasDeparted) return !this.isOverdue;
    if (code === MOVING && this.reentry) this.depart();
    // While reconnecting, what replaced this socket is an earlier attempt that arrived late.
    const passes = this.hasDeparted ? willPass(code) : DROPS.includes(code) || (code === REPLACED && !wasConnected);
    return passes && !this.isOverdue;
  }

  /** Whether to go on after an attempt has failed like this. */
  survivesFailure(error: unknown): boolean {
    const { hasDeparted, tokens } = this;
    const tried = tokens.shift();
    if (tried && !(error instanceof JoinError)) tokens.push(tried);
    if (!(error instanceof JoinError) || tokens.length > 0) return true;
    if (!this.reentry || !this.isRecent) return false;
    if (hasDeparted) return willPass(error.code as number);
    // A room that is there and does not know the session has ended it.
    if (tried || error.code === ROOM_GONE) this.depart();
    return this.hasDeparted;
  }

  wayFor(token: string | undefined): Way | undefined {
    return this.hasDeparted ? this.reentry : (this.tokens[0] ?? token);
  }

  /** All of a world's clients set out at once, so each takes its own time. */
  nextDelay(): number {
    const { retryMs } = this;
    const longestInDev = this.date - this.connectedAt < RESTART_MS ? 150 : 750;
    this.retryMs = Math.min(retryMs * 2, this.reentry?.dev ? longestInDev : LONGEST_RETRY_MS);
    if (!this.hasDeparted) return retryMs;
    const share = this.dialer.random?.() ?? Math.random();
    if (retryMs > FIRST_RETRY_MS) return (retryMs * (1 + share)) / 2;
    return retryMs * share;
  }

  private get date(): number {
    return this.dialer.date?.() ?? this.dialer.now();
  }

  private get isRecent(): boolean {
    return this.date - this.connectedAt < (this.reentry?.dev ? DEV_REENTRY_SECONDS : REENTRY_SECONDS) * 1000;
  }

  private depart(): void {
    if (!this.hasDeparted) this.retryMs = FIRST_RETRY_MS;
    this.hasDeparted = true;
  }
}
