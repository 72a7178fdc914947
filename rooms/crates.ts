import { MainCharacter } from 'shapewire';
import type { Entity } from 'shapewire/server';
import { type ArenaGame, Crate, HandOver, PickUp, PutDown } from '../shapes/index.ts';
import { CAMP, distance, isInside, type Point, REACH } from '../shapes/map.ts';
import { PLACES, placeOf } from '../shapes/places.ts';
import { refuse, tell, unlock } from './players.ts';
import { spotInTheWild } from './spots.ts';
import type { Area, Character, Room } from './types.ts';

const FOR_EACH_AREA = 5;
/** A client sees others where they were a moment ago, so the room allows it a longer arm. */
const LONGEST_REACH = REACH * 2;

/** To carry a crate is to contain it. It is then saved with the account, and travels with it. */
const crateOf = (character: Character): Entity<ArenaGame, typeof Crate> | undefined =>
  character.children.find((child) => child.is(Crate));

const reaches = ({ position }: Character, point: Point): boolean => distance(position, point) <= LONGEST_REACH;

export function dropCrate({ world }: Room, character: Character): void {
  const crate = crateOf(character);
  if (!crate) return;
  world.attach(crate, null);
  world.transfer(crate, null);
  world.teleport(crate, character.position);
}

/** Scatters crates until enough lie about. Players may heap up more, but the saved world does not grow without end. */
function stock({ world }: Room, scope: Area): void {
  const lying = [...world.query(Crate)].filter((crate) => crate.scope === scope && !crate.parent);
  for (const crate of lying.slice(0, -FOR_EACH_AREA * 4)) world.delete(crate);
  for (let count = lying.length; count < FOR_EACH_AREA; count++)
    world.create(Crate, { position: spotInTheWild(), worth: PLACES[placeOf(scope)].crateWorth }, { scope });
}

/** Lets players carry crates, and pays for each that reaches a camp. Returns the function to run on each tick. */
export function startCrates(room: Room, areas: readonly Area[]): () => void {
  const { world } = room;

  room.handle(PickUp, ({ character }, { crate }) => {
    if (crateOf(character)) refuse('handsFull', 'You have a crate already');
    if (!crate || crate.parent || !reaches(character, crate.position)) refuse('outOfReach', 'It is out of reach');
    world.attach(crate, character);
  });

  room.handle(PutDown, ({ character }) => dropCrate(room, character));

  room.handle(HandOver, ({ player, character }, { to }) => {
    const crate = crateOf(character);
    if (!crate || !to?.owner || !reaches(character, to.position)) refuse('outOfReach', 'Bring a crate up to them');
    if (!to.owner.connected) refuse('away', `${to.owner.name} is away`);
    if (crateOf(to)) refuse('handsFull', `${to.owner.name} has a crate already`);
    world.attach(crate, to);
    tell(to.owner, { kind: 'gift', from: player.name });
    unlock(player, 'Generous');
  });

  return () => {
    for (const character of world.query(MainCharacter)) {
      const crate = isInside(CAMP, character.position) && crateOf(character);
      if (!crate || !character.owner) continue;
      character.owner.balance += crate.worth;
      unlock(character.owner, 'Courier');
      world.delete(crate);
    }
    for (const area of areas) stock(room, area);
  };
}
