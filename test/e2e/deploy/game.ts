import { archetype, catalog, codec, event, mixin, Player, rpc } from 'shapewire';

export const ITEMS_EACH = 3;
export const GOLD_EACH = 1000;

const server = { replicated: 'reliable', propagates: 'serverAuthoritative', saved: true } as const;

/** Version 2 adds a field to each saved shape, and an event. */
export function marketOf(version: number) {
  const added = <Fields>(fields: Fields) => (version > 1 ? fields : {});
  const Wallet = mixin('Wallet', {
    ...server,
    extends: [Player],
    fields: {
      ...added({ fame: codec.varUInt }),
      gold: codec.varUInt,
      sales: codec.varUInt,
      lastSale: codec.varUInt,
      repeats: codec.varUInt,
    },
  });
  const Item = archetype('Item', { ...server, fields: { ...added({ wear: codec.varUInt }), serial: codec.varUInt } });
  const Sell = rpc('Sell', {
    fields: { item: codec.ref(Item), buyer: codec.ref(Player), number: codec.varUInt },
    reply: { version: codec.u8 },
    durable: true,
  });
  const Sold = event('Sold', { fields: { serial: codec.varUInt } });
  return { Item, Sell, Sold, game: catalog({ ...added({ Sold }), Wallet, Item, Sell }, { version }) };
}
