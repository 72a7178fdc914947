import { type ReactNode, useState } from 'react';
import { useJoin, useQuery } from 'shapewire/react';
import { lobby, NAME_LENGTH, OpenTable, SEATS } from '../shapes.ts';
import { go } from './route.ts';

function useName(): [name: string, input: ReactNode] {
  const [name, setName] = useState(() => localStorage.getItem('name') ?? '');
  const change = (next: string): void => {
    localStorage.setItem('name', next);
    setName(next);
  };
  const input = (
    <label>
      Your name
      <input value={name} maxLength={NAME_LENGTH} placeholder="Guest" onChange={({ target }) => change(target.value)} />
    </label>
  );
  return [name, input];
}

function JoinButtons({ roomId, name, isFull }: { roomId: string; name: string; isFull?: boolean }): ReactNode {
  const enter = (watch: boolean): void => go({ room: roomId, method: 'joinById', options: { name, watch } });
  return (
    <div className="buttons">
      <button type="button" className="primary" disabled={isFull} onClick={() => enter(false)}>
        Sit down
      </button>
      <button type="button" onClick={() => enter(true)}>
        Watch
      </button>
    </div>
  );
}

export function Lobby(): ReactNode {
  const [name, nameInput] = useName();
  const { room, status, rejoin } = useJoin(lobby, location.origin, 'lobby', { datagrams: false });
  const tables = useQuery(room, OpenTable, (all) => all.map(({ roomId, players }) => ({ roomId, players })));
  const open = (isPrivate: boolean): void => go({ room: 'eights', method: 'create', options: { name, isPrivate } });
  const isLost = status === 'failed' || status === 'closed';
  return (
    <>
      <h1>Crazy Eights</h1>
      <section className="panel">
        {nameInput}
        <div className="buttons">
          <button type="button" className="primary" onClick={() => open(false)}>
            New table
          </button>
          <button type="button" onClick={() => open(true)}>
            New private table
          </button>
        </div>
      </section>
      <h2>Open tables</h2>
      {isLost && (
        <p role="alert">
          The lobby cannot be reached.{' '}
          <button type="button" onClick={rejoin}>
            Try again
          </button>
        </p>
      )}
      {!isLost && tables.length === 0 && <p>{status === 'connected' ? 'None yet. Start one.' : 'Looking…'}</p>}
      <ul aria-label="Open tables" hidden={isLost}>
        {tables.map(({ roomId, players }) => (
          <li key={roomId} className="panel">
            <span>
              <strong>{players.join(', ') || 'Nobody yet'}</strong>
              <small>
                {players.length} of {SEATS} seats
              </small>
            </span>
            <JoinButtons roomId={roomId} name={name} isFull={players.length === SEATS} />
          </li>
        ))}
      </ul>
    </>
  );
}

/** Where a table's link leads. */
export function Invitation({ roomId }: { roomId: string }): ReactNode {
  const [name, nameInput] = useName();
  return (
    <>
      <h1>Crazy Eights</h1>
      <p>You are invited to a table.</p>
      <section className="panel">
        {nameInput}
        <JoinButtons roomId={roomId} name={name} />
      </section>
    </>
  );
}
