import { matchMaker, RegisteredHandler, type Room } from '@colyseus/core';
import { nameFrom } from '../storage/names.ts';
import { withoutIntroduction } from './admission.ts';
import { compiledOf } from './compiled-class.ts';
import { filterForReturn } from './dev/returns.ts';
import { listingOf, queueAtCreationLock } from './matchmaker-internals.ts';

// A room is listed under the name of its world, and matchmaking filters by that, so that all joins for it meet.

export interface WorldRoomClass {
  readonly name: string;
  worldOf?(options: Record<string, unknown>): unknown;
}

const LISTED_AS = 'savedWorld';
const ANSWER_MS = 500;
/** Each costs a copy of the rest, and a client chooses how many there are. */
const MOST_OPTIONS_TRIED = 256;

/** Null where the room stores no world. */
export function worldOf(klass: WorldRoomClass, options: unknown): string | null {
  const given = { ...(withoutIntroduction(options) as object) };
  const name = klass.worldOf ? klass.worldOf(given) : null;
  return name === null ? null : nameFrom(name, 'worldOf() gives null or a name, which');
}

/**
 * The fewest of a room's options that lead to its world, and the keys that must be absent. They go to every client, so
 * whatever else its founder sent stays out, as do the options that the server's own `handler` adds.
 */
export function optionsNamingWorld(
  klass: WorldRoomClass,
  given: object,
  handler?: Pick<RegisteredHandler, 'options' | 'filterOptions'>,
): { options: Record<string, unknown>; without: string[] } {
  const filtered = handler?.filterOptions.map(String) ?? [];
  const named = new Set(filtered);
  let readsAll = false;
  const watched: ProxyHandler<Record<string, unknown>> = {
    get(target, key) {
      if (typeof key === 'string' && !readsAll) named.add(key);
      return Reflect.get(target, key);
    },
    ownKeys(target) {
      readsAll = true;
      return Reflect.ownKeys(target);
    },
  };
  const world = klass.worldOf?.(new Proxy({ ...given }, watched));
  const leadsThere = (options: object): boolean => {
    try {
      return klass.worldOf?.({ ...options, ...handler?.options }) === world;
    } catch {
      return false;
    }
  };
  let options = Object.fromEntries(Object.entries(given).filter(([key]) => readsAll || named.has(key)));
  if (!leadsThere(options)) options = { ...given };
  for (const key of Object.keys(options).slice(0, MOST_OPTIONS_TRIED)) {
    const { [key]: _, ...rest } = options;
    if (Object.hasOwn(handler?.options ?? {}, key) || (!filtered.includes(key) && leadsThere(rest))) options = rest;
  }
  return { options, without: [...named].filter((key) => !Object.hasOwn(options, key)) };
}

/** Whether a room's listing, or a handler's filter, is for the one room of a saved world. */
export const namesWorld = (listed: object): boolean => typeof Reflect.get(listed, LISTED_AS) === 'string';

export function listWorld(room: Room, name: string | null): void {
  Object.assign(listingOf(room), { [LISTED_AS]: name });
}

/** Whether a room that answers has this world. It is full, locked or private, or matchmaking would have found it. */
export async function isOpenElsewhere(name: string): Promise<boolean> {
  const listed = await matchMaker.driver.findOne({ [LISTED_AS]: name } as object);
  if (!listed) return false;
  return matchMaker.remoteRoomCall<Room>(listed.roomId, 'roomId', undefined, ANSWER_MS).then(Boolean, () => false);
}

const filters = new WeakSet<object>();
let isInstalled = false;

/** A server of the game's own makes its handlers itself, and the first join must be filtered too, so all handlers change. */
export function filterByWorld(): void {
  if (isInstalled) return;
  isInstalled = true;
  const { prototype } = RegisteredHandler;
  const { getFilterOptions, getMetadataFromOptions } = prototype;
  prototype.getFilterOptions = function (this: RegisteredHandler, options: object) {
    const klass: WorldRoomClass = this.klass;
    // A filter may be passed back in as the options.
    if (filters.has(options)) return options;
    const returning = filterForReturn(this.name, options);
    if (returning) {
      filters.add(returning);
      return returning;
    }
    const filter = getFilterOptions.call(this, options);
    if (!compiledOf(klass) || !klass.worldOf) return filter;
    const withWorld = { ...filter, [LISTED_AS]: worldOf(klass, { ...options, ...this.options }) };
    filters.add(withWorld);
    // A world may take seconds to open, and a second room for it would only be refused.
    if (matchMaker.presence) queueAtCreationLock(matchMaker.presence, LISTED_AS);
    return withWorld;
  };
  prototype.getMetadataFromOptions = function (this: RegisteredHandler, options: object) {
    const { metadata: { [LISTED_AS]: _, ...metadata } = {} } = getMetadataFromOptions.call(this, options) as {
      metadata?: Record<string, unknown>;
    };
    return Object.keys(metadata).length > 0 ? { metadata } : {};
  };
}
