import { Refusal, replicatedRoom, serve } from 'shapewire/server';
import { GOLD_EACH, ITEMS_EACH, marketOf } from './game.ts';

const version = Number(process.env.GAME_VERSION);
const { game, Item, Sell, Sold } = marketOf(version);

class Market extends replicatedRoom(game) {
  static async onAuth(token) {
    return { number: Number(token) };
  }

  static worldOf({ world }) {
    return world;
  }

  accountOf(client) {
    return client.auth.number;
  }

  onCreate() {
    this.handle(Sell, ({ player }, { item, buyer, number }) => {
      if ((item && item.parent !== player) || !buyer || buyer.gold === 0) throw new Refusal('noDeal');
      if (number <= player.lastSale) player.repeats++;
      player.lastSale = number;
      player.sales++;
      player.gold++;
      buyer.gold--;
      // With no item to sell, it is a favour that is paid for.
      if (item) this.world.attach(item, buyer);
      if (item && version > 1) {
        item.wear++;
        player.fame++;
        this.emit(Sold, { serial: item.serial }, { player });
      }
      return { version };
    });
  }

  onJoin(client) {
    const player = this.playerOf(client);
    if (this.isRestored(player)) return;
    player.gold = GOLD_EACH;
    for (let i = 0; i < ITEMS_EACH; i++)
      this.world.create(Item, { serial: client.auth.number * ITEMS_EACH + i }, { parent: player });
  }
}

await serve({ rooms: { market: Market } });
