import { type Client, ClientState, Room } from '@colyseus/core';
import { PROTOCOL_NAME } from '../protocol/control.ts';
import type { Binding, GameRoom } from './binding.ts';

/** The join options as the game's client gave them. */
export function withoutHash(options: unknown): unknown {
  if (typeof options !== 'object' || options === null || !(PROTOCOL_NAME in options)) return options;
  const { [PROTOCOL_NAME]: _, ...rest } = options;
  return rest;
}

function rolesOf(room: GameRoom, client: Client, options: unknown): readonly string[] {
  const roles = room.rolesOf(client, { ...(withoutHash(options) as object) });
  if (Array.isArray(roles) && roles.every((role) => typeof role === 'string')) return roles;
  throw new TypeError('rolesOf() must return a list of strings');
}

/** Puts the seats' work around the game's hooks for a client, so that none has to call `super`. */
export function wrapClientHooks(room: GameRoom, binding: Binding): void {
  const { onAuth, onJoin, onDrop, onReconnect, onLeave } = room;
  const { game, settings } = binding.compiled;

  if (onAuth !== Room.prototype.onAuth)
    room.onAuth = (client, options, context) => onAuth.call(room, client, withoutHash(options), context);

  room.onJoin = async (client, options, auth) => {
    const hash = options?.[PROTOCOL_NAME];
    const fits = hash === undefined || hash === game.hash;
    const seat = binding.seats.join(client, fits ? rolesOf(room, client, options) : null);
    if (fits) await onJoin?.call(room, client, withoutHash(options), auth);
    binding.seats.expectHello(seat);
  };

  // With no `onDrop`, Colyseus calls `onLeave` at once, and a game may hold the seat from there.
  if (onDrop || settings.limits.reconnectionGrace > 0)
    room.onDrop = (client, code) => {
      const seat = binding.seats.get(client.sessionId);
      if (!seat?.session) return undefined;
      binding.seats.disconnect(seat);
      try {
        return seat.kicked ? undefined : onDrop?.call(room, client, code);
      } finally {
        binding.seats.grantGrace(seat, client, code);
      }
    };

  room.onReconnect = async (client) => {
    const seat = binding.seats.reconnect(client);
    await onReconnect?.call(room, client);
    binding.seats.expectHello(seat);
  };

  room.onLeave = async (client, code) => {
    const seat = binding.seats.get(client.sessionId);
    if (!seat) return;
    binding.seats.disconnect(seat);
    try {
      if (seat.session) await onLeave?.call(room, client, code);
    } catch (error) {
      binding.engine.realm.reportFor(error, { sessionId: client.sessionId });
    }
    // The game's hook may have held the seat open itself, and the player come back.
    if (client.state !== ClientState.RECONNECTED) binding.seats.leave(seat);
  };
}
