import type { EventEmitter } from 'node:events';
import type { IRoomCache, Presence, Room } from '@colyseus/core';
import { internalsOf } from './internals.ts';
import { type Acquire, Locks } from './locks.ts';

// What a host needs of Colyseus's matchmaker, and has no public way to.

export const listingOf = (room: Room): IRoomCache => internalsOf(room)._listing as IRoomCache;

/** The public events say nothing of a room that fails in `onCreate`. */
export const eventsOf = (room: Room): EventEmitter => internalsOf(room)._events;

/** Plugins' hooks reach a class only as its first room is set up, so a hook that is read any earlier is without them. */
export function onceSetUp(room: Room, run: () => void): void {
  const internals = internalsOf(room);
  const { __init } = internals;
  internals.__init = () => {
    __init.call(room);
    run();
  };
}

/** Where RedisDriver keeps its listings, by room id. */
export const LISTINGS_KEY = 'roomcaches';

const COUNTER_PREFIX = 'ch:';

/** The lock under which `matchMaker.joinOrCreate` makes a room of this name and filter. */
export function creationLockName(roomName: string, filter: object): string {
  const values = Object.entries(filter).map(([key, value]) => `${key}:${value}`);
  return `${COUNTER_PREFIX}${roomName}/${values.join('-')}`;
}

const withLongLocks = new WeakSet<Presence>();

/**
 * `matchMaker.joinOrCreate` counts its callers in the presence, and all but the first wait a second and then make a
 * room each. Here a caller waits in the count itself, and is then told that it is the only one.
 */
export function replaceCreationLock(presence: Presence, acquire: Acquire): void {
  withLongLocks.add(presence);
  const count = presence.hincrbyex.bind(presence);
  const releases = new Map<string, () => void>();
  presence.hincrbyex = async (key, field, step, seconds) => {
    if (!key.startsWith(COUNTER_PREFIX)) return count(key, field, step, seconds);
    const name = `${key}/${field}`;
    if (step > 0) {
      releases.set(name, await acquire(name));
      return 1;
    }
    releases.get(name)?.();
    releases.delete(name);
    return 0;
  };
}

/**
 * For a server of the game's own, unless the lock has been replaced. This process's callers whose filter has `filterKey`
 * take turns at the count, however long a room takes to make. The count itself stays, for other processes.
 */
export function queueAtCreationLock(presence: Presence, filterKey: string): void {
  if (withLongLocks.has(presence)) return;
  withLongLocks.add(presence);
  const count = presence.hincrbyex.bind(presence);
  const locks = new Locks();
  const releases = new Map<string, () => void>();
  presence.hincrbyex = async (key, field, step, seconds) => {
    if (!key.startsWith(COUNTER_PREFIX) || !field.includes(`${filterKey}:`)) return count(key, field, step, seconds);
    const name = `${key}/${field}`;
    const passOn = (): void => {
      releases.get(name)?.();
      releases.delete(name);
    };
    if (step < 0) return count(key, field, step, seconds).finally(passOn);
    releases.set(name, await locks.acquire(name));
    return count(key, field, step, seconds).catch((error) => {
      passOn();
      throw error;
    });
  };
}
