import { matchMaker } from '@colyseus/core';
import type { Redis } from 'ioredis';
import { PROTOCOL_VERSION } from '../../shape/description.ts';
import { type Offering, type Offerings, ownOffering } from '../matchmaking/offerings.ts';

/** An entry outlasts its process by this long. */
const ENTRY_SECONDS = 600;
const RENEW_MS = 60_000;
/** For this long a list of processes is used again, so that a request costs Redis nothing more. */
const LIST_MS = 1000;

/** By room name. */
type Entry = ReadonlyMap<string, Offering>;

const keyOf = (processId: string): string => `shapewire:offerings:${PROTOCOL_VERSION}:${processId}`;

/** What each process on a Redis offers. That never changes, so each entry is read once. */
export class Directory implements Offerings {
  private readonly redis: Redis;
  private readonly entries = new Map<string, Promise<Entry | undefined>>();
  private listed: { readonly at: number; readonly processIds: Promise<string[]> } | undefined;
  private renewing: NodeJS.Timeout | undefined;

  constructor(redis: Redis) {
    this.redis = redis;
  }

  /** Enters this process, which must come before the others hear of it or of its rooms. */
  async announce(): Promise<void> {
    const own = Object.keys(matchMaker.getAllHandlers()).flatMap((name) => {
      const offering = ownOffering(name);
      return offering ? [[name, offering]] : [];
    });
    // A command fails only as this process stops.
    this.renewing ??= setInterval(() => this.announce().catch(() => {}), RENEW_MS).unref();
    await this.redis.set(keyOf(matchMaker.processId), JSON.stringify(own), 'EX', ENTRY_SECONDS);
  }

  processes(fresh: boolean): Promise<readonly string[]> {
    const at = performance.now();
    if (fresh || !this.listed || at - this.listed.at > LIST_MS) this.listed = { at, processIds: this.list() };
    return this.listed.processIds;
  }

  async of(processId: string, roomName: string): Promise<Offering | undefined> {
    if (processId === matchMaker.processId) return ownOffering(roomName);
    const entry = this.entries.get(processId) ?? this.read(processId);
    this.entries.set(processId, entry);
    return (await entry)?.get(roomName);
  }

  close(): void {
    clearInterval(this.renewing);
  }

  private async list(): Promise<string[]> {
    const listed = (await matchMaker.stats.fetchAll()).map(({ processId }) => processId);
    for (const known of this.entries.keys()) if (!listed.includes(known)) this.entries.delete(known);
    return [...new Set([matchMaker.processId, ...listed])];
  }

  /** One that is missing is asked for again, since Redis may have just come back empty. */
  private async read(processId: string): Promise<Entry | undefined> {
    let entry: Entry | undefined;
    try {
      const text = await this.redis.get(keyOf(processId));
      entry = text === null ? undefined : new Map(JSON.parse(text));
      return entry;
    } finally {
      if (!entry) this.entries.delete(processId);
    }
  }
}
