import { Body, Creature } from '../shapes/index.ts';
import { ahead, BODY_RADIUS, bearing, CAMP, distance, freeSpot, ROCKS } from '../shapes/map.ts';
import { PLACES, placeOf } from '../shapes/places.ts';
import { isSafe } from '../shapes/shots.ts';
import { hurt } from './combat.ts';
import { spotInTheWild } from './spots.ts';
import type { Area, Room } from './types.ts';

const FOR_EACH_AREA = 60;
const SIGHT = 7;
const WANDER_SPEED = 1.8;
const CHASE_SPEED = 4.5;
const TURNS_PER_SECOND = 0.3;
const BITE_DAMAGE = 6;
const BITE_TICKS = 10;
const OBSTACLES = [...ROCKS, CAMP];

function spawn(room: Room, scope: Area | null): void {
  const maxHealth = PLACES[placeOf(scope)].creatureHealth;
  const heading = Math.random() * 2 * Math.PI;
  room.world.create(Creature, { position: spotInTheWild(), heading, health: maxHealth, maxHealth }, { scope });
}

/** Fills the areas with creatures that wander, and chase whoever comes close. Returns the function for each tick. */
export function startCreatures(room: Room, areas: readonly Area[]): (seconds: number) => void {
  const { world } = room;
  for (const area of areas) for (let i = 0; i < FOR_EACH_AREA; i++) spawn(room, area);
  world.onDelete(Creature, (creature) => creature.health === 0 && spawn(room, creature.scope));

  return (seconds) => {
    for (const creature of world.query(Creature)) {
      if (creature.health === 0) continue;
      const { position, scope } = creature;
      const sight = creature.health < creature.maxHealth ? SIGHT * 2 : SIGHT;
      const prey = world.near(position, sight, Body, { scope }).find((body) => !body.is(Creature) && !isSafe(body));
      creature.angry = prey !== undefined;
      // Each comes in at its own slant, so that a pack spreads out.
      if (prey) creature.heading = bearing(position, prey.position) + Math.sin(creature.netId) * 0.5;
      else if (Math.random() < TURNS_PER_SECOND * seconds) creature.heading = Math.random() * 2 * Math.PI;

      if (!prey || distance(position, prey.position) > BODY_RADIUS * 2) {
        const stride = (prey ? CHASE_SPEED : WANDER_SPEED) * seconds;
        creature.position = freeSpot(ahead(position, creature.heading, stride), OBSTACLES);
      } else if (world.tick % BITE_TICKS === 0) {
        hurt(room, prey, creature, BITE_DAMAGE);
      }
    }
  };
}
