import { createRequire } from 'node:module';
import { matchMaker, Room } from '@colyseus/core';
import * as ws from 'ws';

type Members = Record<string, unknown>;

const isFunction = (value: unknown): boolean => typeof value === 'function';
const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null;
const isNumber = (value: unknown): boolean => typeof value === 'number';

/** Members that only appear in a room at work, or on its clients, are looked for in the code that uses them. */
function mentions(name: string): boolean {
  const source = String(Room);
  // A program that was compiled to bytecode has no source to look in.
  return source.includes(`.${name}`) || !source.includes('.onDispose');
}

function missingInColyseus(): string[] {
  const room = new Room() as unknown as Members;
  const messages = room.onMessageEvents as Members | undefined;
  const found = {
    __init: isFunction(room.__init),
    _onJoin: isFunction(room._onJoin),
    _onMessage: isFunction(room._onMessage),
    _reserveSeat: isFunction(room._reserveSeat),
    _rejectPendingReconnections: isFunction(room._rejectPendingReconnections),
    _lockedExplicitly: typeof room._lockedExplicitly === 'boolean',
    _reservedSeats: isObject(room._reservedSeats),
    _reservedSeatTimeouts: isObject(room._reservedSeatTimeouts),
    _reconnections: isObject(room._reconnections),
    _serializer: isObject(room._serializer),
    _events: isObject(room._events),
    _internalState: isNumber(room._internalState),
    onMessageEvents: isObject(messages?.events) && isFunction(messages?.emit),
    _autoDisposeTimeout: mentions('_autoDisposeTimeout'),
    _listing: mentions('_listing'),
    _simulationInterval: mentions('_simulationInterval'),
    _enqueuedMessages: mentions('_enqueuedMessages'),
  };
  const missing = Object.entries(found).flatMap(([name, isThere]) => (isThere ? [] : `Room.${name}`));
  return isFunction(matchMaker.handleCreateRoom) ? missing : [...missing, 'matchMaker.handleCreateRoom'];
}

function missingInWs(): string[] {
  const { Receiver, WebSocket } = ws as unknown as Record<string, new (...args: unknown[]) => Members>;
  // With no address, it is a server's socket before its upgrade, and connects to nothing.
  const socket = new WebSocket(null, undefined, {});
  const missing = ['_socket', '_receiver'].flatMap((name) => (name in socket ? [] : `WebSocket.${name}`));
  return new Receiver({ maxPayload: 7 })._maxPayload === 7 ? missing : [...missing, 'Receiver._maxPayload'];
}

function versionOf(name: string): string {
  try {
    return createRequire(import.meta.url)(`${name}/package.json`).version;
  } catch {
    return '(bundled, of an unknown version)';
  }
}

const PACKAGES = [
  { name: '@colyseus/core', tested: '0.18.17', missingIn: missingInColyseus },
  { name: 'ws', tested: '8.23.4', missingIn: missingInWs },
];

/** Throws if a package lacks a private member that internals.ts names, which would otherwise fail in mid-game. */
export function checkCompatibility(): void {
  for (const { name, tested, missingIn } of PACKAGES) {
    let problem: string;
    let cause: unknown;
    try {
      const missing = missingIn();
      if (missing.length === 0) continue;
      problem = `it has no ${missing.join(', ')}`;
    } catch (error) {
      [problem, cause] = ['its private members cannot be checked', error];
    }
    const advice = `Install ${name}@${tested}, or a later Shapewire`;
    throw new Error(`Shapewire cannot run on ${name} ${versionOf(name)}: ${problem}. ${advice}`, { cause });
  }
}
