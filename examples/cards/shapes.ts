import { archetype, catalog, codec, computed, event, Listed, listOf, local, mixin, Player, rpc } from 'shapewire';
import { type Card, DECK, RANKS, SUITS } from './cards.ts';

export const SEATS = 4;
export const TURN_SECONDS = 15;
export const NAME_LENGTH = 12;

const name = codec.str(4 * NAME_LENGTH);
const suit = codec.enum(SUITS);
const card = codec.struct({ rank: codec.enum(RANKS), suit });

export const Hand = mixin('Hand', {
  extends: [Player],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    hand: listOf(card, DECK.length).owner(),
    // All that the others learn of a hand.
    handSize: computed(codec.u8, ['hand'], (hand: { count: number }) => hand.count),
    wins: codec.varUInt,
    name,
  },
});

/** Local, so the order of the cards never leaves the server. */
export const Piles = mixin('Piles', {
  fields: { stock: local((): Card[] => []), discards: local((): Card[] => []) },
});

export const Table = archetype('Table', {
  includes: [Piles],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    phase: codec.enum(['waiting', 'playing', 'over']),
    isPrivate: codec.bool,
    round: codec.varUInt,
    // Those who were dealt in, in turn order.
    seats: listOf(codec.ref(Player), SEATS),
    turn: codec.ref(Player),
    secondsLeft: codec.u8,
    top: card,
    suit,
    winner: codec.ref(Player),
  },
});

/** `suit` is the one that an eight calls for. */
export const Play = rpc('Play', { fields: { card, suit: codec.optional(suit) } });
export const Draw = rpc('Draw');

/** With no card, the player drew one. */
export const Moved = event('Moved', { fields: { player: codec.ref(Player), card: codec.optional(card) } });

export const game = catalog({ Hand, Table, Play, Draw, Moved });

/** A public table, as the lobby shows it. These fields are its room's metadata. */
export const OpenTable = archetype('OpenTable', {
  includes: [Listed],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { players: codec.list(name, 0, SEATS) },
});

export const lobby = catalog({ OpenTable });
