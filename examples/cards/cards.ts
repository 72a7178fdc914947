export const SUITS = ['♣', '♦', '♥', '♠'] as const;
export const RANKS = ['A', '2', '3', '4', '5', '6', '7', '8', '9', '10', 'J', 'Q', 'K'] as const;

export type Suit = (typeof SUITS)[number];

export interface Card {
  readonly rank: (typeof RANKS)[number];
  readonly suit: Suit;
}

export const DECK: readonly Card[] = SUITS.flatMap((suit) => RANKS.map((rank) => ({ rank, suit })));

export const label = ({ rank, suit }: Card): string => rank + suit;

/** The suit to follow is given apart from the top card, since an eight changes it. */
export function fits(card: Card, pile: { top: Card; suit: Suit }): boolean {
  return card.rank === '8' || card.rank === pile.top.rank || card.suit === pile.suit;
}

export function shuffled(cards: readonly Card[], random: () => number): Card[] {
  const rest = [...cards];
  return cards.flatMap(() => rest.splice(Math.floor(random() * rest.length), 1));
}
