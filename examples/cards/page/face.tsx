import type { ReactNode } from 'react';
import type { Suit } from '../cards.ts';

/** A card, or with no rank a suit. */
export function Face({ rank = '', suit }: { rank?: string; suit: Suit }): ReactNode {
  return (
    <span className={suit === '♦' || suit === '♥' ? 'face red' : 'face'}>
      {rank}
      {suit}
    </span>
  );
}
