import type { Player } from 'shapewire';
import type { ClientRoom, Entity } from 'shapewire/client';
import { label } from './cards.ts';
import type { game, Table } from './shapes.ts';

type Room = ClientRoom<typeof game>;

/** The table as this client knows it, in one line. */
export function describeTable(room: Room, table: Entity<typeof game, typeof Table>): string {
  if (table.phase === 'waiting') return 'Waiting for players';
  if (table.phase === 'over') return `Round ${table.round} goes to ${nameOf(room, table.winner)}`;
  const seats = [...table.seats].map((seat) => {
    if (!seat) return '';
    const cards = seat.hand ? [...seat.hand].map(label).join(' ') : seat.handSize;
    return `${seat === table.turn ? '>' : ' '}${nameOf(room, seat)}${seat.connected ? '' : ' (away)'} [${cards}]`;
  });
  return `${label(table.top).padStart(3)}, follow ${table.suit} ${seats.join(' ')}`;
}

function nameOf(room: Room, player: Entity<typeof game, typeof Player> | null): string {
  if (!player) return 'a player who has left';
  return player === room.player ? 'you' : player.name;
}
