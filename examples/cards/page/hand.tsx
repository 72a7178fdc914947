import { type ReactNode, useState } from 'react';
import type { ClientRoom, Refusal } from 'shapewire/client';
import { useRoom } from 'shapewire/react';
import { type Card, fits, label, SUITS } from '../cards.ts';
import { Draw, type game, Play, Table } from '../shapes.ts';
import { Face } from './face.tsx';

export function Hand({ room }: { room: ClientRoom<typeof game> }): ReactNode {
  const { cards, pile } = useRoom(room, ({ player, world, status }) => {
    const table = world.query(Table).first();
    const mayMove = table?.turn === player && status === 'connected';
    return { cards: player.exists ? player.hand : [], pile: mayMove && { top: table.top, suit: table.suit } };
  });
  /** An eight that waits for its suit. */
  const [eight, setEight] = useState<Card>();
  const [refusal, setRefusal] = useState('');
  if (eight && !pile) setEight(undefined);

  const move = (call: Promise<unknown>): void => {
    setEight(undefined);
    setRefusal('');
    call.catch(({ message }: Refusal) => setRefusal(message));
  };
  const play = (card: Card): void => (card.rank === '8' ? setEight(card) : move(room.call(Play, { card })));
  if (cards.length === 0) return <p>You will be dealt into the next round.</p>;
  return (
    <section className="hand">
      <ul aria-label="Your cards">
        {cards.map((card) => (
          <li key={label(card)}>
            <button type="button" className="card" disabled={!pile || !fits(card, pile)} onClick={() => play(card)}>
              <Face {...card} />
            </button>
          </li>
        ))}
      </ul>
      <div className="buttons">
        {eight &&
          SUITS.map((suit) => (
            <button type="button" key={suit} onClick={() => move(room.call(Play, { card: eight, suit }))}>
              Call <Face suit={suit} />
            </button>
          ))}
        <button type="button" className="primary" disabled={!pile} onClick={() => move(room.call(Draw))}>
          Draw
        </button>
      </div>
      {refusal && <p role="alert">{refusal}</p>}
    </section>
  );
}
