import { Player } from 'shapewire';
import { type Client, type Guest, guestWith, MOVING, replicatedRoom, TRAVELLED } from 'shapewire/server';
import { Emote, Emoted, game, playerName, Rename } from '../shapes/index.ts';
import { VIEW_RADIUS } from '../shapes/map.ts';
import type { Place } from '../shapes/places.ts';
import { startBots } from './bots.ts';
import { sendToCamp, startCombat } from './combat.ts';
import { startCrates } from './crates.ts';
import { startCreatures } from './creatures.ts';
import { openGates } from './gates.ts';
import { unlock } from './players.ts';
import { openShop } from './shop.ts';
import { spotInCamp } from './spots.ts';
import { startWalking } from './walking.ts';

export class Arena extends replicatedRoom(game, {
  tickRate: 20,
  grid: { min: -128, max: 128, axes: 'xz' },
  viewRadius: VIEW_RADIUS,
}) {
  override maxClients = 100;
  /** Players arrive in the first. */
  protected readonly places: readonly Place[] = ['meadow', 'cavern'];
  #systems: ((seconds: number) => void)[] = [];

  /** A saved world, so its players come back by themselves after a restart. It keeps the crates; creatures are made anew. */
  static worldOf(): string {
    return 'arena';
  }

  static async onAuth(token: string | undefined): Promise<Guest> {
    return guestWith(token);
  }

  override accountOf(client: Client): string | null {
    return (client.auth as Guest).account;
  }

  override onCreate(): void {
    const areas = this.places.map((name) => this.world.createArea(name));
    this.#systems = [startWalking, startCombat, startCreatures, startBots, startCrates].map((start) =>
      start(this, areas),
    );
    openShop(this);
    openGates(this);
    this.handle(Emote, ({ character, emit }, { word }) => emit(Emoted, { by: character, word }));
    this.handle(Rename, ({ player }, { name }) => {
      player.name = name;
    });
  }

  override onTick(seconds: number): void {
    for (const system of this.#systems) system(seconds);
  }

  override onJoin(client: Client, options?: { name?: unknown }): void {
    const player = this.playerOf(client);
    if (!this.world.areaOf(player)) this.world.move(player, this.world.area(this.places[0]) ?? null);
    if (this.arrivalOf(client)?.isReturn === false) unlock(player, 'Voyager');
    if (this.isRestored(player)) return;
    player.name = playerName.safeParse(options?.name).data ?? this.#guestName();
    if (player.character) player.character.position = spotInCamp();
  }

  /** Nothing can hurt a player who is away, so they do not walk on. */
  override onDrop(client: Client): void {
    const { character } = this.playerOf(client);
    if (character) character.goal = null;
  }

  /** After a gate or a restart a player goes on from where they stand. Any other visit starts in the camp. */
  override onLeave(client: Client, code?: number): void {
    const { character } = this.playerOf(client);
    if (character && code !== TRAVELLED && code !== MOVING) sendToCamp(this, character);
  }

  /** The first that nobody here has. */
  #guestName(): string {
    const taken = new Set(Array.from(this.world.query(Player), ({ name }) => name));
    for (let i = 1; ; i++) if (!taken.has(`Guest ${i}`)) return `Guest ${i}`;
  }
}

/** A second world with the same rules. It has a room of its own, which may be in another process. */
export class Dunes extends Arena {
  protected override readonly places: readonly Place[] = ['dunes'];

  static override worldOf(): string {
    return 'dunes';
  }
}

export const rooms = { arena: Arena, dunes: Dunes };
