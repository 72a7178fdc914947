import { archetype, catalog, codec, computed, listOf, local, mixin, Player, rpc } from 'shapewire';
import { type Card, DECK, RANKS, SUITS } from './cards.ts';

export const SEATS = 4;
export const TURN_SECONDS = 15;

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

export const game = catalog({ Hand, Table, Play, Draw });
