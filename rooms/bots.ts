import { Bot, Creature, Shot } from '../shapes/index.ts';
import { bearing } from '../shapes/map.ts';
import { NO_KEYS, walk } from '../shapes/movement.ts';
import { trace } from '../shapes/shots.ts';
import { hurt } from './combat.ts';
import { spotInCamp, spotInTheWild } from './spots.ts';
import type { Area, Room } from './types.ts';

const NAMES = ['Bolt', 'Cog', 'Dynamo'];
const SIGHT = 10;
const DAMAGE = 10;
const SHOT_TICKS = 14;
/** Bots walk slower than players, who can then keep up. */
const PACE = 0.55;

/** Adds bots that roam and hunt, so that one tab is enough. Returns the function to run on each tick. */
export function startBots(room: Room, areas: readonly Area[]): (seconds: number) => void {
  const { world } = room;
  for (const scope of areas)
    for (const name of NAMES) world.create(Bot, { name: `${name} (bot)`, position: spotInCamp() }, { scope });

  return (seconds) => {
    for (const bot of world.query(Bot)) {
      bot.goal ??= spotInTheWild();
      const prey = world.near(bot.position, SIGHT, Creature, { scope: bot.scope }).find(({ health }) => health > 0);
      bot.aim = bearing(bot.position, prey?.position ?? bot.goal);
      walk(bot, NO_KEYS, seconds * PACE);
      if (!prey || (world.tick + bot.netId) % SHOT_TICKS !== 0) continue;
      const shot = trace(bot, prey.position, [prey]);
      if (shot) room.emit(Shot, { by: bot, end: shot.end }, { seeing: bot });
      if (shot?.hit) hurt(room, shot.hit, bot, DAMAGE);
    }
  };
}
