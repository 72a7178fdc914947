// Worlds to travel between, in a process of their own. A client's token is its account, or `guest`.
import { Player } from 'shapewire';
import { replicatedRoom, serve, TRAVELLED } from 'shapewire/server';
import { Bag, Go, game, ITEMS, Item, Sign, Stayed } from './travel-game.ts';

const die = () => process.kill(process.pid, 'SIGKILL');

class Place extends replicatedRoom(game) {
  private diesAtLeave = false;

  static worldOf({ world }) {
    return world;
  }

  static async onAuth(name) {
    return { name };
  }

  accountOf({ auth }) {
    return auth.name === 'guest' ? null : auth.name;
  }

  onCreate({ world, seats = 100 }) {
    this.maxClients = seats;
    this.world.create(Sign, { world, pid: process.pid });
    this.handle(Go, async ({ player }, options) => {
      this.diesAtLeave = options.trouble === 'source dies';
      await this.travel(player, 'place', options).catch(({ code }) => {
        if (player.exists) this.emit(Stayed, { code }, { player });
      });
    });
  }

  onJoin(client, { trouble }) {
    const player = this.playerOf(client);
    const arrival = this.arrivalOf(client);
    if (arrival && trouble === 'onJoin throws') throw new Error('no');
    if (arrival && trouble === 'onJoin dies') die();
    if (this.isRestored(player)) return;
    player.gold = 10;
    const parent = this.world.create(Bag, {}, { parent: player });
    for (let kind = 0; kind < ITEMS; kind++) this.world.create(Item, { kind }, { parent });
  }

  async onBeforeShutdown() {
    await Promise.all(
      Array.from(this.world.query(Player), (player) => this.travel(player, 'place', { world: 'west' })),
    );
  }

  onLeave(_client, code) {
    if (code === TRAVELLED && this.diesAtLeave) die();
  }
}

await serve({ rooms: { place: Place } });
