// A trading game in which gold and items only ever change hands.
import { archetype, catalog, codec, mixin, Player, rpc } from 'shapewire';

export const CHESTS = 3;
export const GOLD_IN_A_CHEST = 1000;
export const ITEMS_IN_A_CHEST = 4;

const saved = { replicated: 'reliable', propagates: 'serverAuthoritative', saved: true } as const;
const purse = { name: codec.str(64), gold: codec.varUInt };

export const Wallet = mixin('Wallet', { ...saved, extends: [Player], fields: purse });
export const Chest = archetype('Chest', { ...saved, fields: purse });
export const Item = archetype('Item', { ...saved, fields: { name: codec.str(64) } });
export const Market = archetype('Market', { ...saved, fields: { trades: codec.varUInt } });

/** Moves as much of `gold` as there is, and one item if there is one, between two chests or players in the room. */
const trade = {
  fields: { from: codec.str(64), to: codec.str(64), gold: codec.varUInt },
  reply: { number: codec.varUInt },
  rate: 1000,
} as const;
export const Trade = rpc('Trade', trade);
export const DurableTrade = rpc('DurableTrade', { ...trade, durable: true });
export const Count = rpc('Count', { reply: { json: codec.str(65_535) }, rate: 1000 });

export const game = catalog({ Wallet, Chest, Item, Market, Trade, DurableTrade, Count });

export interface Holding {
  readonly gold: number;
  readonly items: readonly string[];
}

/** What `Count` finds in a room. Items that nothing contains are held by `the ground`. */
export interface Stock {
  readonly trades: number;
  readonly holdings: Record<string, Holding>;
}

/** A line of the journal, which a server writes as it makes a trade and before that can be committed. */
export interface Traded {
  readonly town: string;
  readonly number: number;
  readonly at: number;
  readonly from: string;
  readonly to: string;
  readonly gold: number;
  readonly item: string | undefined;
}

export const chestsOf = (town: string): string[] => Array.from({ length: CHESTS }, (_, at) => `${town} chest ${at}`);

/** An item that has another in it reads `bag+gem`. */
export const firstItemsOf = (chest: string): string[] =>
  Array.from({ length: ITEMS_IN_A_CHEST }, (_, at) => (at % 2 ? `${chest} bag ${at}+gem` : `${chest} sword ${at}`));
