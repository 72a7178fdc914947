import { REENTRY_SECONDS } from '../protocol/reentry.ts';
import type { ImageHead } from '../room/images/image.ts';
import { type StoredVisa, Visas } from './visas.ts';

// A client that was offline as its session was ended cannot tell that from a crash, and tries to come back. What would
// have told it is stored, since the room that knew is gone. A forged ticket gains nothing that a plain join would not.

/** What a client that re-enters shows of the session that it had. */
export interface Ticket {
  readonly id: number;
  /** How often the game had closed the world by then. */
  readonly closings: number;
  /** How often its account had been signed in to, that time included. 0 for a guest. */
  readonly signIns: number;
}

type Kick = readonly [ticket: number, reason: string, tick: number];

/** It is no part of an image. */
export interface SessionsHead {
  readonly signIns?: number;
  readonly closings?: number;
  readonly kicks?: readonly Kick[];
  readonly visas?: readonly StoredVisa[];
}

export interface StoredHead extends ImageHead {
  readonly sessions?: SessionsHead;
}

/** Its message is the reason that the client would have heard. */
export class SessionOver extends Error {}

const MOST_KICKS = 1024;

export const writeTicket = ({ id, closings, signIns }: Ticket): string => `${id}.${closings}.${signIns}`;

/** Anything else counts as no ticket. */
export function readTicket(text: unknown): Ticket | undefined {
  if (typeof text !== 'string' || !/^\d{1,15}\.\d{1,15}\.\d{1,15}$/.test(text)) return undefined;
  const [id, closings, signIns] = text.split('.').map(Number);
  return { id, closings, signIns };
}

/** Throws if the account has been signed in to since the ticket's sign-in. */
export function demandLatest({ signIns }: Ticket, latest: number): void {
  if (signIns < latest) throw new SessionOver('signedInElsewhere');
}

/** The sessions in one world that the game has ended, and those that another room began. */
export class Endings {
  closings: number;
  private changes = 0;
  readonly visas: Visas;
  private kicks: readonly Kick[];
  private readonly time: { readonly tick: number; readonly seconds: number };

  constructor(time: Endings['time'], { closings = 0, kicks = [], visas }: SessionsHead = {}) {
    this.time = time;
    this.closings = closings;
    this.kicks = kicks;
    this.visas = new Visas(time, visas);
  }

  /** Counts its changes. */
  get version(): number {
    return this.changes + this.visas.version;
  }

  get head(): SessionsHead | undefined {
    const { closings, recentKicks: kicks } = this;
    const visas = this.visas.head;
    return closings > 0 || kicks.length > 0 || visas ? { closings, kicks, visas } : undefined;
  }

  noteKick({ id }: Ticket, reason: string): void {
    this.kicks = [...this.recentKicks.slice(1 - MOST_KICKS), [id, reason, this.time.tick]];
    this.changes++;
  }

  noteClosing(): void {
    this.closings++;
    this.changes++;
  }

  demandNotEnded({ id, closings }: Ticket): void {
    const kick = this.kicks.find(([ticket]) => ticket === id);
    if (kick) throw new SessionOver(kick[1]);
    if (closings < this.closings) throw new SessionOver('closed');
  }

  /** A world's time runs no faster than a client's, which tries for only so long. Ticks may have become shorter. */
  private get recentKicks(): readonly Kick[] {
    const { tick, seconds } = this.time;
    return this.kicks.filter(([, , at]) => (tick - at) * seconds < 4 * REENTRY_SECONDS);
  }
}
