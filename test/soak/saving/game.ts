import { archetype, catalog, codec, dictionaryOf, field, MainCharacter, mixin, Player, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';

export const WORLDS = ['east', 'west'];
export const ACCOUNTS = ['ann', 'bob', 'cy', 'di'];
export const GOLD_A_WORLD = 600;
export const ITEMS_A_WORLD = 6;
export const OUTAGE_SECONDS = 3;

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const saved = { ...server, saved: true } as const;

const Item = archetype('Item', { ...saved, fields: { serial: codec.str(16), maker: codec.entityRef } });
const Chest = archetype('Chest', { ...saved, fields: { gold: codec.varUInt } });
/** Each world has one. It counts deeds, and books what guests hold, since they are not stored. */
const Till = archetype('Till', {
  ...saved,
  fields: { deeds: codec.varUInt, gold: codec.varInt, lent: dictionaryOf(codec.str(16), codec.bool) },
});
const Wallet = mixin('Wallet', { ...saved, extends: [Player], fields: { gold: codec.varUInt, deeds: codec.varUInt } });
const Trade = rpc('Trade', { fields: { fails: codec.bool } });
const SureTrade = rpc('SureTrade', {
  fields: { fails: codec.bool, waitMs: codec.varUInt },
  reply: { holder: codec.str(64), deed: codec.varUInt },
  durable: true,
});
export const shapes = { Item, Chest, Till, Wallet, Trade, SureTrade };

/** What differs between the two catalogs that deploys go back and forth between. */
const WEAR = [
  { wear: field(codec.u8) },
  { age: field(codec.u16).renamedFrom('wear'), note: field(codec.str(8)).default('new') },
];

/** A room class for each of them. `cast` gives the object that has a room's hooks. */
export const roomsFor = (cast: (room) => object) =>
  BASES.map(
    (Base) =>
      class Market extends Base {
        readonly part = cast(this) as Record<string, (...values) => never>;

        static worldOf({ world }) {
          return world;
        }
        accountOf(_, { account }) {
          return account;
        }
        onCreate({ world }) {
          return this.part.create(world);
        }
        onTick() {
          this.part.tick();
        }
        onJoin(client, plan) {
          return this.part.join(this.playerOf(client), plan);
        }
        onLeave(client) {
          return this.part.leave(this.playerOf(client));
        }
      },
  );

const BASES = WEAR.map((fields) => {
  const Wear = mixin('Wear', { saved: true, extends: [Item, MainCharacter], fields });
  const limits = { storageOutage: OUTAGE_SECONDS, reconnectionGrace: 1 };
  return replicatedRoom(catalog({ ...shapes, Wear }), { tickRate: 5, limits });
});
