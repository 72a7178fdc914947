import { MainCharacter, Player } from 'shapewire';
import type { Entity } from 'shapewire/server';
import { type ArenaGame, Body, Creature, Hit, rememberTarget, Shoot, Shot, Slain } from '../shapes/index.ts';
import { CAMP } from '../shapes/map.ts';
import { trace } from '../shapes/shots.ts';
import { dropCrate } from './crates.ts';
import { tell, unlock } from './players.ts';
import { spotInCamp } from './spots.ts';
import type { AnyBody, Room } from './types.ts';

const DAMAGE = 20;
const SWORD_DAMAGE = 10;
const CORPSE_MS = 1000;

/** Handles shots, and heals whoever rests in the camp. Returns the function to run on each tick. */
export function startCombat(room: Room): () => void {
  room.handle(Shoot, ({ player, character, seen, asSeen, emit }, point) => {
    // Targets are tested where this player saw them, so nobody has to aim ahead for their ping.
    const alive = seen(Body).filter(({ health }) => health > 0);
    const shot = trace(character, point, alive, (body) => asSeen(body, Body.field.position));
    if (!shot) return;
    emit(Shot, { by: character, end: shot.end });
    if (!shot.hit) return;
    rememberTarget(player, shot.hit.netId);
    hurt(room, shot.hit, character, DAMAGE + player.swords * SWORD_DAMAGE);
  });

  return () => {
    for (const body of room.world.near({ ...CAMP, y: 0 }, CAMP.radius, Body))
      if (body.health < body.maxHealth) body.health++;
  };
}

export function hurt(room: Room, body: AnyBody, by: AnyBody, damage: number): void {
  room.emit(Hit, { by, body }, { seeing: body });
  body.health = Math.max(0, body.health - damage);
  if (body.health > 0) return;
  if (body.is(Creature)) slay(room, body);
  else revive(room, body, by);
}

/** Everyone who hit it lately gets the bounty. It lies there for a moment, so that clients can show its end. */
function slay(room: Room, creature: Entity<ArenaGame, typeof Creature>): void {
  for (const player of room.world.query(Player)) {
    if (!player.targetIds.includes(creature.netId)) continue;
    player.balance += Math.round(creature.maxHealth / 10);
    unlock(player, 'Hunter');
  }
  room.emit(Slain, { creature }, { seeing: creature });
  room.clock.setTimeout(() => room.world.delete(creature), CORPSE_MS);
}

/** A potion saves a fighter on the spot. Without one they wake in the camp, with half of their gold. */
function revive(room: Room, fighter: AnyBody, killer: AnyBody): void {
  const player = fighter.owner;
  fighter.health = fighter.maxHealth;
  if (player?.potions) {
    tell(player, { kind: 'drank', potionsLeft: --player.potions });
    return;
  }
  if (player) {
    const goldLost = Math.ceil(player.balance / 2);
    player.balance -= goldLost;
    tell(player, { kind: 'fell', by: killer.owner?.name ?? 'A creature', goldLost });
  }
  sendToCamp(room, fighter);
}

/** What they carried stays behind. */
export function sendToCamp(room: Room, fighter: AnyBody): void {
  if (fighter.is(MainCharacter)) dropCrate(room, fighter);
  room.world.teleport(fighter, spotInCamp());
  fighter.goal = null;
}
