import { type ReactNode, useEffect } from 'react';
import { useJoin, useQuery } from 'shapewire/react';
import { game, Table } from '../shapes.ts';
import { Felt } from './felt.tsx';
import { Hand } from './hand.tsx';
import { go, type Request, showInAddress } from './route.ts';

/** Colyseus's code for an id that no room has. */
const NO_SUCH_ROOM = 522;

/** One stay at one table. */
export function Visit({ request }: { request: Request }): ReactNode {
  const { method, options } = request;
  const { room, status, error } = useJoin(game, location.origin, request.room, { method, options, datagrams: false });
  const isPrivate = useQuery(room, Table, (tables) => tables.at(0)?.isPrivate);
  useEffect(() => room && showInAddress(room.roomId), [room]);
  return (
    <>
      <header>
        <h1>{isPrivate ? 'Private table' : 'Table'}</h1>
        <button type="button" onClick={() => go(null)}>
          Leave
        </button>
      </header>
      {status === 'connecting' && <p>Joining…</p>}
      {status === 'reconnecting' && <p role="alert">Reconnecting…</p>}
      {status === 'closed' && <p role="alert">You are no longer at this table.</p>}
      {error && (
        <p role="alert">{error.code === NO_SUCH_ROOM ? 'This table has closed.' : 'The table cannot be reached.'}</p>
      )}
      {room && status !== 'closed' && (
        <>
          <Felt room={room} />
          {room.roles.includes('player') ? <Hand room={room} /> : <p>You are watching.</p>}
          <label className="invitation">
            {isPrivate ? 'Only those who have this link can join' : 'Invite a friend'}
            <input
              readOnly
              value={new URL(`#${room.roomId}`, location.href).href}
              onFocus={({ target }) => target.select()}
            />
          </label>
        </>
      )}
    </>
  );
}
