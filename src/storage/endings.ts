import { REENTRY_SECONDS } from '../protocol/reentry.ts';
import type { ImageHead } from '../room/images/image.ts';
import { idOf, type Ticket } from './ticket.ts';
import { type StoredVisa, Visas } from './visas.ts';

// A client that was offline as its session was ended cannot tell that from a crash, and tries to come back. What would
// have told it is stored, since the room that knew is gone. An altered ticket gains nothing that a plain join would not.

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

  noteKick(ticket: Ticket, reason: string): void {
    this.kicks = [...this.recentKicks.slice(1 - MOST_KICKS), [idOf(ticket), reason, this.time.tick]];
    this.changes++;
  }

  noteClosing(): void {
    this.closings++;
    this.changes++;
  }

  demandNotEnded(ticket: Ticket): void {
    const id = idOf(ticket);
    const kick = this.kicks.find(([kicked]) => kicked === id);
    if (kick) throw new SessionOver(kick[1]);
    if (ticket.closings < this.closings) throw new SessionOver('closed');
  }

  /** A world's time runs no faster than a client's, which tries for only so long. Ticks may have become shorter. */
  private get recentKicks(): readonly Kick[] {
    const { tick, seconds } = this.time;
    return this.kicks.filter(([, , at]) => (tick - at) * seconds < 4 * REENTRY_SECONDS);
  }
}
