import { archetype, catalog, codec, field } from 'shapewire';
import type { Entity, RoomOptions } from 'shapewire/server';
import { headless, listener } from 'shapewire/testing';
import { type Subject, TICK_RATE, type Workload } from './workloads.mjs';

/** The game as its author would declare it, knowing how its units move and how exact they must be. */
function declareGame({ turn, error, curve }: Workload, saved: boolean) {
  const position = field(codec.pos3);
  const Unit = archetype('Unit', {
    replicated: 'reliable',
    propagates: 'serverAuthoritative',
    saved,
    fields: {
      // Units that turn on every tick have no straight runs to extrapolate.
      position: turn < 1 ? position.motion({ tolerance: error }) : position.position(),
      // And only those that veer have a yaw that keeps turning.
      yaw: curve ? field(codec.angle(8)).motion() : codec.angle(8),
      hp: codec.u8,
      name: codec.interned(32),
    },
  });
  return { Unit, game: catalog({ Unit }) };
}

/** Shapewire's real handles, engine and client, with only the sockets left out. */
export function shapewireSubject(workload: Workload, options?: RoomOptions): Subject {
  return shapewireRoom(workload, false, options).subject;
}

export function shapewireRoom(workload: Workload, saved: boolean, options?: RoomOptions) {
  const { units, size, radius, error } = workload;
  const { Unit, game } = declareGame(workload, saved);
  const server = headless(game, {
    tickRate: TICK_RATE,
    // The peer's 16 bits, unless the world is too large for them to be within the error.
    grid: { min: 0, max: size, bits: size / 2 ** 16 <= error ? 16 : 24, axes: 'xz' },
    ...(radius > 0 && { viewRadius: radius }),
    ...options,
  });
  const { world } = server;
  const client = listener(game);
  const bySlot = new Array<Entity<typeof game, typeof Unit>>(units);
  const inbox: Uint8Array[] = [];
  let bytes = 0;
  const count = (packet: Uint8Array): void => {
    bytes += packet.length;
  };
  const countAndKeep = (packet: Uint8Array): void => {
    bytes += packet.length;
    inbox.push(packet);
  };

  const subject: Subject = {
    spawn(slot, x, y, z, yaw, name) {
      bySlot[slot] = world.create(Unit, { position: { x, y, z }, yaw, hp: 100, name });
    },
    despawn(slot) {
      world.delete(bySlot[slot]);
    },
    move(slot, x, y, z, yaw) {
      const unit = bySlot[slot];
      unit.position.x = x;
      unit.position.y = y;
      unit.position.z = z;
      unit.yaw = yaw;
    },
    damage(slot, hp) {
      bySlot[slot].hp = hp;
    },
    join(viewer, slot) {
      const player = server.connect(viewer === 0 ? countAndKeep : count);
      if (radius) world.setView(player, { centre: bySlot[slot] });
    },
    flush() {
      server.flush();
      const sent = bytes;
      bytes = 0;
      return sent;
    },
    deliver() {
      for (const packet of inbox.splice(0)) client.receive(packet);
    },
    read(slot) {
      const unit = client.room.world.get(bySlot[slot].netId);
      if (!unit?.is(Unit)) return undefined;
      const { x, y, z } = unit.position;
      return { x, y, z, yaw: unit.yaw, hp: unit.hp, name: unit.name };
    },
  };
  return { subject, server, Unit };
}
