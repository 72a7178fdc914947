import { EventEmitter } from 'node:events';
import { defineRoom, ErrorCode, matchMaker, type RegisteredHandler, Room, ServerError } from '@colyseus/core';
import { compiledOf } from '../colyseus/compiled-class.ts';
import { runEveryOnAuth } from '../colyseus/every-auth.ts';
import { logger } from '../colyseus/logger.ts';
import { eventsOf, onceSetUp } from '../colyseus/matchmaker-internals.ts';
import { bindHooksLate } from '../colyseus/plugins.ts';
import { ReplicatedRoom } from '../colyseus/room.ts';
import { ignoreSessionIdsOfAccounts } from '../colyseus/session-ids.ts';
import { joinOneAtATimePerAccount } from '../colyseus/unique-sessions.ts';
import { limitCreation } from './creation-deadline.ts';
import { scrubbed, secretsOf } from './secrets.ts';
import type { ServerSettings } from './settings.ts';

/** A room class, Shapewire's or not, or what Colyseus's `defineRoom` makes of one. */
export type RoomDefinition = RoomClass | RegisteredHandler;
// biome-ignore lint/suspicious/noExplicitAny: a room of any state and client type
type RoomClass = new () => Room<any>;

export const savesAnything = (definition: RoomDefinition): boolean =>
  compiledOf(typeof definition === 'function' ? definition : definition.klass)?.saves !== undefined;

/** The rooms of this process. Emits `open` once a room has been created, and `close` as it starts to go. */
export class LocalRooms extends EventEmitter<{ open: [Room]; close: [Room] }> {
  readonly open = new Set<Room>();
  private readonly settings: ServerSettings;
  /** With those whose `onCreate` has not finished, so that a burst of requests cannot pass the cap. */
  private count = 0;
  private readonly undoes: (() => void)[] = [];

  constructor(settings: ServerSettings) {
    super();
    this.settings = settings;
  }

  define(name: string, definition: RoomDefinition): void {
    const handler = typeof definition === 'function' ? defineRoom(definition) : definition;
    const { klass } = handler;
    const onCreate = (room: Room): void => this.opened(room);
    handler.name = name;
    // Another process can ask this one for a room, and the constructor is the one hook on that path.
    handler.klass = new Proxy(klass, { construct: () => this.construct(klass) });
    if (klass.prototype instanceof ReplicatedRoom) ignoreSessionIdsOfAccounts(handler);
    handler.on('create', onCreate);
    matchMaker.addRoomType(handler);
    this.undoes.push(() => {
      matchMaker.removeRoomType(name);
      handler.klass = klass;
      handler.off('create', onCreate);
    });
  }

  undefineAll(): void {
    for (const undo of this.undoes.splice(0)) undo();
  }

  private construct(klass: RoomClass): Room {
    const { MAX_ROOMS, ROOM_CREATION_SECONDS } = this.settings;
    if (this.count >= MAX_ROOMS) throw new ServerError(ErrorCode.MATCHMAKE_UNHANDLED, 'the server is full (MAX_ROOMS)');
    const room = instantiate(klass);
    this.count++;
    eventsOf(room).once('dispose', () => {
      this.count--;
      if (this.open.delete(room)) this.closed(room);
    });
    onceSetUp(room, () => {
      // A replicated room does these two for itself, in any server.
      if (!(room instanceof ReplicatedRoom)) {
        joinOneAtATimePerAccount(room);
        runEveryOnAuth(room);
      }
      keepTokensOutOfErrors(room);
      limitCreation(room, ROOM_CREATION_SECONDS);
    });
    return room;
  }

  private opened(room: Room): void {
    const log = logFor(room);
    eventsOf(room).on('join', ({ sessionId }) => log.info({ sessionId }, 'a client joined'));
    eventsOf(room).on('leave', ({ sessionId }) => log.info({ sessionId }, 'a client left'));
    log.info('a room opened');
    this.open.add(room);
    this.emit('open', room);
  }

  private closed(room: Room): void {
    logFor(room).info('a room closed');
    this.emit('close', room);
  }
}

function instantiate(klass: RoomClass): Room {
  const bound = bindHooksLate(klass);
  try {
    return new klass();
  } finally {
    bound();
  }
}

const logFor = (room: Room) => logger.child({ room: room.roomName, roomId: room.roomId });

function keepTokensOutOfErrors(room: Room): void {
  const { onAuth } = room;
  if (onAuth === Room.prototype.onAuth) return;
  room.onAuth = async (client, options, context) => {
    try {
      return await onAuth.call(room, client, options, context);
    } catch (error) {
      throw scrubbed(secretsOf(context.token, options), error);
    }
  };
}
