import { Player } from 'shapewire';
import { Body, Creature, rememberTarget, Shoot, Shot, Slain } from '../shapes/index.ts';
import {
  ahead,
  BODY_RADIUS,
  bearing,
  CAMP,
  isInside,
  type Point,
  rangeFrom,
  rayTo,
  VIEW_RADIUS,
} from '../shapes/map.ts';
import { unlock } from './achievements.ts';
import { dropCrate } from './crates.ts';
import { spotInCamp } from './spots.ts';
import type { AnyBody, Room } from './types.ts';

const DAMAGE = 20;
const SWORD_DAMAGE = 10;
const CORPSE_MS = 1000;

/** Handles shots, and heals whoever rests in the camp. Returns the function to run on each tick. */
export function startCombat(room: Room): () => void {
  room.handle(Shoot, ({ player, character, asSeen }, point) => {
    // Targets are tested where this player saw them, so nobody has to aim ahead for their ping.
    // One that they cannot have seen there, such as a fighter who has woken in the camp since, has no place.
    const hit = shoot(room, character, point, (body) => asSeen(body, Body.field.position));
    if (!hit) return;
    rememberTarget(player, hit.netId);
    hurt(room, hit, DAMAGE + player.swords * SWORD_DAMAGE);
  });

  return () => {
    for (const body of room.world.near({ ...CAMP, y: 0 }, CAMP.radius, Body))
      if (body.health < body.maxHealth) body.health++;
  };
}

/** Shows a shot to those nearby, and returns the first body in its way. */
export function shoot(
  room: Room,
  by: AnyBody,
  at: Point,
  placeOf: (body: AnyBody) => Point | undefined,
): AnyBody | null {
  const { position, scope } = by;
  const angle = bearing(position, at);
  let range = rangeFrom(position, angle);
  let hit: AnyBody | null = null;
  for (const body of room.world.near(position, VIEW_RADIUS, Body, { scope })) {
    const place = placeOf(body);
    if (!place || body === by || body.health === 0) continue;
    const reached = rayTo({ x: place.x, z: place.z, radius: BODY_RADIUS }, position, angle);
    if (reached < range) [range, hit] = [reached, body];
  }
  room.emit(Shot, { by, hit, end: ahead(position, angle, range) }, { near: position, scope });
  return hit;
}

export function hurt(room: Room, body: AnyBody, damage: number): void {
  if (isInside(CAMP, body.position)) return;
  body.health = Math.max(0, body.health - damage);
  if (body.health > 0) return;
  if (body.is(Creature)) slay(room, body);
  else revive(room, body);
}

/** Everyone who hit it lately gets the bounty. It lies there for a moment, so that clients can show its end. */
function slay(room: Room, creature: AnyBody): void {
  for (const player of room.world.query(Player)) {
    if (!player.targetIds.includes(creature.netId)) continue;
    player.balance += Math.round(creature.maxHealth / 10);
    unlock(player, 'Hunter');
  }
  room.emit(Slain, { creature }, { seeing: creature });
  room.clock.setTimeout(() => room.world.delete(creature), CORPSE_MS);
}

/** A potion saves a fighter on the spot. Without one they wake in the camp, with half of their gold. */
function revive(room: Room, fighter: AnyBody): void {
  const player = fighter.owner;
  fighter.health = fighter.maxHealth;
  if (player && player.potions > 0) {
    player.potions--;
    return;
  }
  room.world.teleport(fighter, spotInCamp());
  fighter.goal = null;
  if (!player) return;
  player.balance = Math.floor(player.balance / 2);
  dropCrate(room, player);
}
