import { MainCharacter } from 'shapewire';
import { type AnyEntity, type Entity, Refusal } from 'shapewire/server';
import { type ArenaGame, Crate, HandOver, Pose } from '../shapes/index.ts';
import { ahead, bearing, CAMP, distance, isInside, type Point, REACH } from '../shapes/map.ts';
import { unlock } from './achievements.ts';
import { spotInTheWild } from './spots.ts';
import type { Area, ArenaPlayer, Room } from './types.ts';

const FOR_EACH_AREA = 5;
const REWARD = 30;
/** A client is ahead of the room by the inputs that are on their way, so the room allows it a longer arm. */
const LONGEST_REACH = REACH * 2;

const crateOf = (room: Room, player: ArenaPlayer): Entity<ArenaGame, typeof Crate> | undefined =>
  [...room.world.query(Crate)].find((crate) => crate.owner === player);

const reaches = ({ character }: ArenaPlayer, point: Point): boolean =>
  character !== null && distance(character.position, point) <= LONGEST_REACH;

/** To own a crate is to carry it. */
export function mayPickUp(room: Room, player: ArenaPlayer, entity: AnyEntity<ArenaGame>): boolean {
  return entity.is(Crate) && !entity.owner && !crateOf(room, player) && reaches(player, entity.position);
}

export function dropCrate(room: Room, player: ArenaPlayer): void {
  const crate = crateOf(room, player);
  if (crate) room.world.transfer(crate, null);
}

/** Scatters crates, and pays for each that is carried to the camp. Returns the function to run on each tick. */
export function startCrates(room: Room, areas: readonly Area[]): () => void {
  const { world } = room;
  const spawn = (scope: Area | null): unknown => world.create(Crate, { position: spotInTheWild() }, { scope });
  for (const area of areas) for (let i = 0; i < FOR_EACH_AREA; i++) spawn(area);

  // The carrier's client moves the crate, and the room keeps it within reach.
  room.checkWrite(Pose.field.position, ({ player, value }) => {
    if (!player.character || reaches(player, value)) return value;
    const { position } = player.character;
    return ahead(position, bearing(position, value), REACH);
  });

  room.handle(HandOver, ({ player }, { crate, to }) => {
    if (!crate || !to?.is(MainCharacter) || !to.owner || !reaches(player, to.position)) {
      throw new Refusal('outOfReach', 'Stand next to another player');
    }
    if (crateOf(room, to.owner)) throw new Refusal('handsFull', 'They have a crate already');
    world.transfer(crate, to.owner);
    unlock(player, 'Generous');
  });

  return () => {
    for (const crate of world.query(Crate)) {
      const carrier = crate.owner;
      if (!carrier || !isInside(CAMP, crate.position)) continue;
      carrier.balance += REWARD;
      unlock(carrier, 'Courier');
      spawn(crate.scope);
      world.delete(crate);
    }
  };
}
