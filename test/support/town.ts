import { archetype, catalog, codec, field, listOf, local, MainCharacter, mixin, Player, rpc } from 'shapewire';
import { type Client, replicatedRoom } from 'shapewire/server';

export const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

export const Item = archetype('Item', { ...server, saved: true, fields: { kind: codec.u16 } });
export const Glow = mixin('Glow', { fields: { glow: local<string>() } });
export const Chest = archetype('Chest', {
  ...server,
  saved: true,
  includes: [Glow],
  fields: {
    gold: codec.varUInt,
    opens: field(codec.u8).notSaved(),
    keeper: codec.ref(Player),
    members: listOf(codec.entityRef),
    openedAt: codec.tickLo,
  },
});
export const Cart = archetype('Cart', { ...server, fields: { speed: codec.u8 } });
export const Wallet = mixin('Wallet', {
  ...server,
  extends: [Player],
  saved: true,
  fields: { gold: codec.varUInt, combo: field(codec.u8).notSaved(), home: codec.ref(Chest), paidAt: codec.tickLo },
});
export const Mood = mixin('Mood', { ...server, extends: [Player], fields: { mood: codec.u8 } });
export const Body = mixin('Body', { ...server, extends: [MainCharacter], saved: true, fields: { health: codec.u8 } });
export const Deposit = rpc('Deposit', { fields: { gold: codec.varUInt }, durable: true });

export const game = catalog({ Item, Chest, Cart, Wallet, Mood, Body, Deposit });

/** A client's `as` names its account, and `world` its world. */
export class Town extends replicatedRoom(game) {
  static worldOf({ world = 'town' }: { world?: string | null }) {
    return world;
  }

  accountOf(_: Client, { as = null }: { as?: string | null }) {
    return as;
  }

  rolesOf(_: Client, { watch }: { watch?: boolean }) {
    return [watch ? 'spectator' : 'player'];
  }

  get chest() {
    return this.world.query(Chest).first() as NonNullable<ReturnType<ReturnType<typeof this.chests>['first']>>;
  }

  chests() {
    return this.world.query(Chest);
  }

  onCreate() {
    if (!this.restored) this.world.create(Chest, { gold: 100 });
    this.handle(Deposit, ({ player }, { gold }) => {
      player.gold -= gold;
      this.chest.gold += gold;
    });
  }

  onJoin(client: Client): void | Promise<void> {
    const player = this.playerOf(client);
    if (!this.isRestored(player)) player.gold = 10;
  }
}

export const as = (name: string, more: object = {}) => ({ options: { as: name, ...more } });
