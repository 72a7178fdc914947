import { type Client, ClientArray, ClientState, ErrorCode, type Room, ServerError } from '@colyseus/core';
import { type Acquire, Locks } from './locks.ts';

interface UniqueSessionPlugin {
  readonly pluginName?: string;
  room: Room;
  resolveUserId?(client: Client): string | undefined;
}

const localLocks = new Locks();
let acquire: Acquire = localLocks.acquire;

/** A host gives locks that hold among its processes, and takes them back as it stops. */
export function lockAccountsWith(given: Acquire | undefined): void {
  acquire = given ?? localLocks.acquire;
}

const pluginsOf = (room: Room): UniqueSessionPlugin[] =>
  Object.values<UniqueSessionPlugin>(room.plugins ?? {}).filter(({ pluginName }) => pluginName === 'uniqueSession');

/** The plugin takes a session that is not among the room's clients for a leftover, though it may come back. */
export function showDroppedClients(room: Room, dropped: () => Client[]): void {
  const clients = (): ClientArray => {
    const all = new ClientArray();
    all.push(...new Set([...room.clients, ...dropped()]));
    return all;
  };
  for (const plugin of pluginsOf(room))
    plugin.room = new Proxy(room, {
      get(_, key) {
        if (key === 'clients') return clients();
        const member = Reflect.get(room, key);
        // A method that reads a private field fails on a proxy.
        return typeof member === 'function' && key !== 'constructor' ? member.bind(room) : member;
      },
    });
}

/** The plugin looks for other sessions before the room's `onJoin`, and records its own only after it. */
export function joinOneAtATimePerAccount(room: Room): void {
  const [plugin] = pluginsOf(room);
  const { onJoin } = room;
  if (!plugin || !onJoin) return;
  room.onJoin = async (client, ...rest) => {
    const account = plugin.resolveUserId?.(client);
    if (!account) return onJoin.call(room, client, ...rest);
    const release = await acquire(`account:${JSON.stringify([room.roomName, account])}`);
    // An `onJoin` that hangs must not keep its account out for good.
    client.ref.once('close', release);
    try {
      if (client.state === ClientState.LEAVING)
        throw new ServerError(ErrorCode.MATCHMAKE_EXPIRED, 'the client has left');
      return await onJoin.call(room, client, ...rest);
    } finally {
      client.ref.removeListener('close', release);
      release();
    }
  };
}
