import { REENTRY_SECONDS } from '../protocol/reentry.ts';

/** By whom, with which options and with which sign-in a player was sent to a world. */
export interface Visa {
  readonly from: string;
  readonly options: Readonly<Record<string, unknown>>;
  readonly auth?: unknown;
}

/** With the tick on which a later room found it, if one has. */
export type StoredVisa = readonly [ticket: number, visa: Visa, foundAt?: number];

/**
 * The travellers in one world, by the id of their ticket, which only their client knows. They are stored, so that a room
 * which takes no direct joins knows them again after a deploy or a crash.
 */
export class Visas {
  /** Counts its changes. */
  version = 0;
  private readonly time: { readonly tick: number; readonly seconds: number };
  private readonly present = new Map<number, Visa>();
  private readonly awaited: readonly Required<StoredVisa>[];

  constructor(time: Visas['time'], stored: readonly StoredVisa[] = []) {
    this.time = time;
    this.awaited = stored.map(([ticket, visa, foundAt = time.tick]) => [ticket, visa, foundAt]);
  }

  get head(): StoredVisa[] | undefined {
    const all: StoredVisa[] = [...this.stillAwaited, ...this.present];
    return all.length > 0 ? all : undefined;
  }

  /** Only an earlier room's count, so that a traveller who is here cannot lend theirs. */
  find(ticket: number): Visa | undefined {
    return this.stillAwaited.find(([id]) => id === ticket)?.[1];
  }

  grant(ticket: number, visa: Visa): void {
    this.present.set(ticket, visa);
    this.version++;
  }

  revoke(ticket: number): void {
    if (this.present.delete(ticket)) this.version++;
  }

  /** A world's time runs no faster than a client's, which tries for only so long. */
  private get stillAwaited(): readonly Required<StoredVisa>[] {
    const { tick, seconds } = this.time;
    return this.awaited.filter(([, , foundAt]) => (tick - foundAt) * seconds < 2 * REENTRY_SECONDS);
  }
}
