import type { Client } from '@colyseus/core';
import { Player } from 'shapewire';
import { type AnyEntity, type Guest, guestWith, replicatedRoom } from 'shapewire/server';
import { type ArenaGame, game, playerName, Rename } from '../shapes/index.ts';
import { AREAS, distance, GATE, REACH, VIEW_RADIUS } from '../shapes/map.ts';
import { unlock } from './achievements.ts';
import { startBots } from './bots.ts';
import { startCombat } from './combat.ts';
import { dropCrate, mayPickUp, startCrates } from './crates.ts';
import { startCreatures } from './creatures.ts';
import { openShop } from './shop.ts';
import { spotInCamp } from './spots.ts';
import type { Area, ArenaPlayer } from './types.ts';
import { startWalking } from './walking.ts';

export class Arena extends replicatedRoom(game, {
  tickRate: 20,
  grid: { min: -128, max: 128, axes: 'xz' },
  viewRadius: VIEW_RADIUS,
}) {
  override maxClients = 64;
  #systems: ((seconds: number) => void)[] = [];

  static async onAuth(token: string | undefined): Promise<Guest> {
    return guestWith(token);
  }

  /** Only accounts are stored. Creatures and crates are made anew with each room. */
  override accountOf(client: Client): string | null {
    return (client.auth as Guest).account;
  }

  override onCreate(): void {
    const areas = AREAS.map((name) => this.world.createArea(name));
    this.#systems = [startWalking, startCombat, startCreatures, startBots, startCrates].map((start) =>
      start(this, areas),
    );
    openShop(this);
    this.handle(Rename, ({ player }, { name }) => {
      player.name = name;
    });
  }

  override onTick(seconds: number): void {
    for (const system of this.#systems) system(seconds);
  }

  override onJoin(client: Client, options?: { name?: unknown }): void {
    const player = this.playerOf(client);
    if (!this.isRestored(player)) player.name = playerName.safeParse(options?.name).data ?? this.#guestName();
    if (player.character) player.character.position = spotInCamp();
    this.world.move(player, this.world.area(AREAS[0]) ?? null);
  }

  override onLeave(client: Client): void {
    dropCrate(this, this.playerOf(client));
  }

  override onOwnershipRequest(player: ArenaPlayer, entity: AnyEntity<ArenaGame>): boolean {
    return mayPickUp(this, player, entity);
  }

  override onMoveRequest(player: ArenaPlayer, area: Area | null): boolean {
    if (!area || !player.character || distance(player.character.position, GATE) > GATE.radius + REACH) return false;
    dropCrate(this, player);
    if (area.name === 'cavern') unlock(player, 'Explorer');
    return true;
  }

  /** The first that nobody here has. */
  #guestName(): string {
    const taken = new Set(Array.from(this.world.query(Player), ({ name }) => name));
    for (let i = 1; ; i++) if (!taken.has(`Guest ${i}`)) return `Guest ${i}`;
  }
}
