import { memo, type ReactNode, useState } from 'react';
import { MainCharacter, type Player } from 'shapewire';
import type { ClientRoom, Entity } from 'shapewire/client';
import { useEntity, useEvent, useQuery, useRoom } from 'shapewire/react';
import { label } from '../cards.ts';
import { type game, Moved, Table } from '../shapes.ts';
import { Face } from './face.tsx';

interface Props {
  readonly room: ClientRoom<typeof game>;
}

const Seat = memo(({ room, player }: Props & { player: Entity<typeof game, typeof Player> }): ReactNode => {
  const seat = useEntity(room, player, ({ name, handSize, wins, connected }) => ({ name, handSize, wins, connected }));
  const hasTurn = useQuery(room, Table, (tables) => tables.at(0)?.turn === player);
  if (!seat) return null;
  return (
    <li className="seat" aria-current={hasTurn}>
      <strong>{seat.name}</strong>
      <small>{seat.connected ? `${seat.handSize} in hand, ${seat.wins} won` : 'away'}</small>
    </li>
  );
});

/** Apart from the rest, which so does not render each second. */
function Announcement({ room }: Props): ReactNode {
  const text = useQuery(room, Table, ([table]) => {
    if (!table) return '';
    const { phase, turn, winner, secondsLeft } = table;
    if (phase === 'playing') return `${turn === room.player ? 'Your turn' : `${turn?.name} to play`}: ${secondsLeft} s`;
    if (phase === 'over')
      return winner === room.player ? 'You win the round' : `${winner?.name ?? 'Someone'} wins the round`;
    return secondsLeft > 0 ? `Dealing in ${secondsLeft} s` : 'Waiting for a second player';
  });
  return <p className="announcement">{text}</p>;
}

function LastMove({ room }: Props): ReactNode {
  const [move, setMove] = useState('');
  useEvent(room, Moved, ({ player, card }) =>
    setMove(`${player?.name ?? 'Someone'} ${card ? `played ${label(card)}` : 'drew a card'}`),
  );
  return <p role="status">{move}</p>;
}

/** What everyone at the table sees. */
export function Felt({ room }: Props): ReactNode {
  const players = useRoom(room, ({ world }) => {
    // Those who were dealt in, in turn order, then latecomers. A spectator has no character.
    const waiting = [...world.query(MainCharacter)].map(({ owner }) => owner);
    const all = new Set([...(world.query(Table).first()?.seats ?? []), ...waiting]);
    return [...all].filter((player) => player !== null);
  });
  const pile = useQuery(
    room,
    Table,
    ([table]) => table && table.phase !== 'waiting' && { top: table.top, suit: table.suit },
  );
  return (
    <section className="felt">
      <ul aria-label="Players">
        {players.map((player) => (
          <Seat key={player.netId} room={room} player={player} />
        ))}
      </ul>
      <figure aria-label="Pile">
        <span className={pile ? 'card' : 'card back'}>{pile && <Face {...pile.top} />}</span>
        <figcaption>
          {pile && (
            <>
              Follow <Face suit={pile.suit} />
            </>
          )}
        </figcaption>
      </figure>
      <Announcement room={room} />
      <LastMove room={room} />
    </section>
  );
}
