/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Overview, RoomList, RoomSummary } from '../reports.ts';
import { addressOf } from './api.ts';
import { duration, whole } from './format.ts';
import { useClock, usePoll } from './polling.ts';
import { Room } from './room.tsx';
import { standingOf } from './standing.ts';
import { TopBar } from './top-bar.tsx';

const ALWAYS = { isLive: true, round: 0 };
const LIST_MS = 2000;
const MOST_OFFERED = 3;

/** A rate takes two looks. */
const lacksRates = ({ rates }: Overview): boolean => rates === null;

const titleOf = ({ name, roomId }: RoomSummary): string => `${name} ${roomId}`;

interface PickerProps {
  rooms: readonly RoomSummary[];
  chosen: RoomSummary;
  onChoose(room: RoomSummary): void;
}

/** The chosen room stays on it after it has closed. */
function RoomPicker({ rooms, chosen, onChoose }: PickerProps): VNode {
  const processes = [...new Set(rooms.map(({ process }) => process))].sort();
  const optionsIn = (process: string): VNode[] =>
    rooms
      .filter((room) => room.process === process)
      .map((room) => (
        <option key={room.roomId} value={room.roomId}>{`${titleOf(room)} · ${whole(room.clients)} connected`}</option>
      ));
  return (
    <select
      aria-label="Room"
      value={chosen.roomId}
      onChange={({ currentTarget }) => onChoose(rooms.find(({ roomId }) => roomId === currentTarget.value) ?? chosen)}
    >
      {!rooms.some(({ roomId }) => roomId === chosen.roomId) && (
        <option value={chosen.roomId}>{titleOf(chosen)}</option>
      )}
      {processes.length === 1
        ? optionsIn(processes[0])
        : processes.map((process) => (
            <optgroup key={process} label={process}>
              {optionsIn(process)}
            </optgroup>
          ))}
    </select>
  );
}

/** The choice of a room, and whether what is shown of it is current. It never changes the room by itself. */
export function Server({ onRefused }: { onRefused(wasTaken: boolean): void }): VNode {
  useClock();
  const [pace, setPace] = useState(ALWAYS);
  const [chosen, choose] = useState<RoomSummary>();
  const list = usePoll<RoomList>(addressOf('rooms'), ALWAYS, { refreshMs: chosen && LIST_MS });
  const rooms = list.report?.rooms ?? [];
  const path = chosen && `rooms/${encodeURIComponent(chosen.roomId)}`;
  // A page that is held would not otherwise learn that its room has closed.
  const isUnlisted = list.report?.isWhole === true && !rooms.some(({ roomId }) => roomId === chosen?.roomId);
  const roomPace = { ...pace, isLive: pace.isLive || isUnlisted };
  const polled = usePoll<Overview>(path && addressOf(path), roomPace, { lacksSomething: lacksRates });
  const overview = polled.isOfAddress ? polled.report : undefined;

  const [first] = rooms;
  useEffect(() => choose((room) => room ?? first), [first]);
  const isRefused = [list, polled].some(({ problem }) => problem?.kind === 'token');
  const wasTaken = list.report !== undefined;
  useEffect(() => void (isRefused && onRefused(wasTaken)), [isRefused, wasTaken, onRefused]);

  const { label, cause } = chosen ? standingOf(polled, list, pace.isLive) : standingOf(list, list, true);
  const others = label === 'Closed' ? rooms.filter(({ roomId }) => roomId !== chosen?.roomId) : [];
  const banner = cause ? (
    <p id="problem" role="alert">
      <span>
        <b>{cause}.</b> {overview && `What is shown is ${duration(polled.ageMs)} old.`}
      </span>
      {others.slice(0, MOST_OFFERED).map((room) => (
        <button key={room.roomId} type="button" onClick={() => choose(room)}>
          Open {titleOf(room)}
        </button>
      ))}
    </p>
  ) : (
    list.report?.isWhole === false && (
      <p id="problem" role="alert">
        The matchmaker does not answer, so only this process's rooms are listed.
      </p>
    )
  );
  return (
    <>
      <TopBar banner={banner}>
        <span id="standing" class={label.toLowerCase()} role="status">
          {label}
        </span>
        {label === 'Paused' && overview && <span class="faint held">{duration(polled.ageMs)} old</span>}
        {chosen && (
          <div id="controls">
            <RoomPicker rooms={rooms} chosen={chosen} onChoose={choose} />
            {!pace.isLive && (
              <button type="button" onClick={() => setPace({ ...pace, round: pace.round + 1 })}>
                Refresh
              </button>
            )}
            <button type="button" onClick={() => setPace({ ...pace, isLive: !pace.isLive })}>
              {pace.isLive ? 'Pause' : 'Resume'}
            </button>
          </div>
        )}
      </TopBar>
      {path && overview && <Room key={path} path={path} overview={overview} pace={pace} isStale={!!cause} />}
      {!chosen && wasTaken && !first && !cause && (
        <div class="notice">
          <h2 class="title">No room is running</h2>
          <p class="faint">One will appear here when a player joins.</p>
        </div>
      )}
    </>
  );
}
