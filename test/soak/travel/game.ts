import { archetype, catalog, codec, command, mixin, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';

export const WORLDS = ['east', 'west', 'north'];
export const NAMES = ['ann', 'bob', 'guest'];
export const ITEMS_A_WORLD = 4;
export const ON_PURPOSE = 'failed on purpose';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
export const Item = archetype('Item', { ...server, saved: true, fields: { serial: codec.str(16) } });
export const Chest = archetype('Chest', { ...server, saved: true, fields: { world: codec.str(8) } });
/** Unsaved, with saved things in it. Each player is given one as they join, and none as they arrive. */
export const Bag = archetype('Bag', { ...server, fields: { of: codec.str(8) } });
const Named = mixin('Named', { ...server, extends: [Player], fields: { name: codec.str(8) } });
export const Trade = command('Trade', { fields: { world: codec.str(8) } });

/** What the destination does with a traveller. */
export interface Welcome {
  readonly refuses?: 'onAuth' | 'onJoin';
  readonly trades?: boolean;
  readonly waitMs?: number;
}

/** What a room tells the soak, and asks of it. */
export interface Director {
  step(name: string, room): void;
  /** `gives` is the chance that the player is the one who gives. */
  trade(room, player?, gives?: number): void;
  opened(room): void;
  check(run: () => void): void;
}

export const within = (entity) => [entity, ...entity.children.flatMap(within)];
export const serialsIn = (entities) => entities.flatMap(within).flatMap(({ serial }) => serial ?? []);

const Base = replicatedRoom(catalog({ Item, Chest, Bag, Named, Trade }), { tickRate: 10 });

export const placeFor = (director: () => Director) =>
  class Place extends Base {
    name = '';

    static worldOf({ world }) {
      return world;
    }

    onCreate({ world }) {
      this.name = world;
      if (!this.restored) {
        const parent = this.world.create(Chest, { world });
        for (let i = 0; i < ITEMS_A_WORLD; i++) this.world.create(Item, { serial: world + i }, { parent });
      }
      this.handle(Trade, ({ player }, { world: meantFor }) => {
        director().check(() => {
          if (meantFor !== world) throw new Error(`what was sent to ${meantFor} ran in ${world}`);
        });
        director().trade(this, player);
      });
      director().opened(this);
    }

    onAuth(client, { refuses }: Welcome, { token }) {
      if (!this.arrivalOf(client)) return { name: token };
      director().step('onAuth', this);
      return refuses !== 'onAuth';
    }

    accountOf({ auth }) {
      return auth.name === 'guest' ? null : auth.name;
    }

    onTick() {
      director().trade(this);
    }

    onJoin(client, options: Welcome) {
      const player = this.playerOf(client);
      const arrival = this.arrivalOf(client);
      if (!arrival || arrival.isReentry) {
        player.name = client.auth.name;
        this.world.create(Bag, { of: player.name }, { parent: player });
        return;
      }
      director().step(arrival.isReturn ? 'return' : 'onJoin', this);
      const { refuses, trades, waitMs }: Welcome = arrival.isReturn ? {} : options;
      const finish = () => {
        if (refuses === 'onJoin') throw new Error(ON_PURPOSE);
      };
      if (trades) director().trade(this, player, 0.7);
      return waitMs ? new Promise((resolve) => this.clock.setTimeout(resolve, waitMs)).then(finish) : finish();
    }

    onLeave(client) {
      director().trade(this, this.playerOf(client), 0.15);
      director().step('onLeave', this);
    }
  };
