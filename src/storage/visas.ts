import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { REENTRY_SECONDS } from '../protocol/reentry.ts';
import { idOf, type Ticket } from './ticket.ts';

/** By whom, with which options and with which sign-in a player was sent to a world. */
export interface Visa {
  readonly from: string;
  readonly options: Readonly<Record<string, unknown>>;
  readonly auth?: unknown;
}

/** With the tick on which a later room found it, if one has. */
export type StoredVisa = readonly [ticket: number, sealed: string, foundAt?: number];

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const keyOf = ({ secret }: Ticket): Buffer => createHash('sha256').update(`visa ${secret}`).digest();

function seal(ticket: Ticket, visa: Visa): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, keyOf(ticket), nonce);
  const body = Buffer.concat([cipher.update(JSON.stringify(visa)), cipher.final()]);
  return Buffer.concat([nonce, body, cipher.getAuthTag()]).toString('base64');
}

/** Undefined for a ticket that only shares its id. */
function unseal(ticket: Ticket, sealed: string): Visa | undefined {
  try {
    const bytes = Buffer.from(sealed, 'base64');
    const decipher = createDecipheriv(CIPHER, keyOf(ticket), bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const body = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
    return JSON.parse(Buffer.concat([body, decipher.final()]).toString());
  } catch {
    return undefined;
  }
}

/**
 * The travellers in one world. They are stored, so that a room which takes no direct joins knows them again after a deploy
 * or a crash. A sign-in may hold secrets, so each is encrypted with its ticket, which only the client keeps.
 */
export class Visas {
  /** Counts its changes. */
  version = 0;
  private readonly time: { readonly tick: number; readonly seconds: number };
  private readonly present = new Map<number, string>();
  /** Those that an earlier room granted. */
  private readonly awaited = new Map<number, Required<StoredVisa>>();

  constructor(time: Visas['time'], stored: readonly StoredVisa[] = []) {
    this.time = time;
    for (const [id, sealed, foundAt = time.tick] of stored) this.awaited.set(id, [id, sealed, foundAt]);
  }

  get head(): StoredVisa[] | undefined {
    const absent = [...this.awaited.values()].filter((each) => !this.present.has(each[0]) && this.isRecent(each));
    const all: StoredVisa[] = [...absent, ...this.present];
    return all.length > 0 ? all : undefined;
  }

  /** Only an earlier room's count: a traveller who came to this one resumes their session instead. */
  find(ticket: Ticket): Visa | undefined {
    const stored = this.awaited.get(idOf(ticket));
    return stored && this.isRecent(stored) ? unseal(ticket, stored[1]) : undefined;
  }

  /** For the next room. */
  grant(ticket: Ticket, visa: Visa): void {
    this.present.set(idOf(ticket), seal(ticket, visa));
    this.version++;
  }

  revoke(ticket: Ticket): void {
    if (this.present.delete(idOf(ticket))) this.version++;
  }

  /** What an earlier room granted lets nobody in again. */
  spend(ticket: Ticket): void {
    if (this.awaited.delete(idOf(ticket))) this.version++;
  }

  /** A world's time runs no faster than a client's, which tries for only so long. */
  private isRecent([, , foundAt]: Required<StoredVisa>): boolean {
    const { tick, seconds } = this.time;
    return (tick - foundAt) * seconds < 2 * REENTRY_SECONDS;
  }
}
