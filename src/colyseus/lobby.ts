import { isDeepStrictEqual } from 'node:util';
import type { IRoomCache } from '@colyseus/core';
import type { Members } from '../codec/codec.ts';
import { typed } from '../codec/typed.ts';
import { demandInCatalog, type Game } from '../shape/catalog.ts';
import { demand } from '../shape/check-shape.ts';
import { defaultOf } from '../shape/defaults.ts';
import { Listed } from '../shape/listed.ts';
import type { Member } from '../shape/members.ts';
import type { Archetype } from '../shape/shapes.ts';
import type { Binding } from './binding.ts';
import { bindingOf, type ReplicatedRoom } from './room.ts';

const REFRESH_MS = 500;

/** Makes a room's entities of one archetype match the matchmaker's public rooms of one name. */
class RoomList {
  private readonly lobby: ReplicatedRoom;
  private readonly binding: Binding;
  private readonly roomName: string;
  private readonly archetype: Archetype;
  /** Those that the game declared beside `Listed`. Metadata under any other name stays on the server. */
  private readonly fromMetadata: readonly Member[];
  /** The values that each entity was last given. A value that does not fit is so reported once, and not each time. */
  private readonly given = new WeakMap<object, Members>();
  private isAsking = false;

  constructor(lobby: ReplicatedRoom, roomName: string, archetype: Archetype) {
    demandInCatalog(lobby.game, archetype);
    const model = lobby.game.model.archetypes.find((each) => each.archetype === archetype && each.shapes.has(Listed));
    demand(model, 'badOption', archetype.name, 'listRooms() needs an archetype that includes Listed');
    this.lobby = lobby;
    this.binding = bindingOf(lobby) as Binding;
    this.roomName = roomName;
    this.archetype = archetype;
    this.fromMetadata = model.members.filter(
      ({ token, definition }) => token.shape !== Listed && definition.kind === 'stored',
    );
    for (const { definition, where } of this.fromMetadata)
      demand(!definition.collection, 'badOption', where, 'a listing is assigned whole; use codec.list');
  }

  async refresh(): Promise<void> {
    if (this.isAsking) return;
    this.isAsking = true;
    try {
      this.show(await this.binding.environment.rooms.list(this.roomName));
    } finally {
      this.isAsking = false;
    }
  }

  private show(rooms: readonly IRoomCache[]): void {
    const { world } = this.lobby;
    const open = new Map(rooms.filter((room) => !room.private && !room.unlisted).map((room) => [room.roomId, room]));
    for (const entity of typed<Iterable<Members>>(world.query(this.archetype))) {
      const room = open.get(entity.roomId as string);
      open.delete(entity.roomId as string);
      if (room) this.write(entity, room);
      else world.delete(typed(entity));
    }
    for (const room of open.values())
      this.write(typed(world.create(this.archetype, typed({ roomId: room.roomId }))), room);
  }

  private write(entity: Members, { clients, maxClients, locked, metadata }: IRoomCache): void {
    const values: Members = {
      clients: Math.max(0, clients),
      maxClients: Number.isFinite(maxClients) ? maxClients : undefined,
      locked: locked === true,
    };
    for (const { name } of this.fromMetadata) values[name] = structuredClone(metadata?.[name]);
    const last = this.given.get(entity);
    this.given.set(entity, values);
    for (const [name, value] of Object.entries(values)) {
      if (last && isDeepStrictEqual(last[name], value)) continue;
      const definition = this.fromMetadata.find((member) => member.name === name)?.definition;
      const fallback = definition && defaultOf(definition);
      try {
        entity[name] = value ?? fallback;
      } catch (error) {
        // Metadata often comes from a player, and one room's must not spoil the list.
        entity[name] = fallback;
        this.lobby.log.warn(
          { listed: entity.roomId, reason: (error as Error).message },
          "a room's metadata does not fit",
        );
      }
    }
  }
}

/**
 * Makes a room a lobby: it has one entity of `archetype` for each public room of this name, in any process. Fields
 * other than those of `Listed` come from the room's metadata. Resolves once the first list is in the world.
 */
export function listRooms<G extends Game>(
  lobby: ReplicatedRoom<G>,
  roomName: string,
  archetype: Archetype,
): Promise<void> {
  const list = new RoomList(typed(lobby), roomName, archetype);
  lobby.clock.setInterval(() => list.refresh(), REFRESH_MS);
  return list.refresh();
}
