import { StrictMode, useState } from 'react';
import { renderToString } from 'react-dom/server';
import { catalog, codec, event } from 'shapewire';
import { type Joined, useEvent, useJoin, useRoom } from 'shapewire/react';
import { type GameServer, replicatedRoom, serve } from 'shapewire/server';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { mount, rendered } from '../support/react.ts';

const Welcome = event('Welcome', { fields: { name: codec.str(16) } });
const game = catalog({ Welcome });
const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 5 });

let server: GameServer;
let log: string[];
let gate: { promise: Promise<void> } | undefined;
let isOpen: boolean;
let hall: Hall;

class Hall extends replicatedRoom(game, { datagrams: false }) {
  autoDispose = false;

  onCreate() {
    hall = this;
  }

  onAuth() {
    return isOpen;
  }

  async onJoin(client, { name }) {
    client.userData = name;
    log.push(`+${name}`);
    await gate?.promise;
    this.emit(Welcome, { name }, { player: this.playerOf(client) });
  }

  onLeave(client) {
    log.push(`-${client.userData}`);
  }
}

beforeAll(async () => {
  server = await serve({
    rooms: { hall: Hall },
    signals: false,
    env: { PORT: '0', HOST: '127.0.0.1', LOG_LEVEL: 'silent' },
  });
});
afterAll(() => server.close());
beforeEach(async () => {
  await eventually(() => expect(hall?.clients.length ?? 0).toBe(0));
  [log, gate, isOpen] = [[], undefined, true];
});

let joined: Joined<typeof game>;
function Guest({ name, room = 'hall', seen = [] }) {
  joined = useJoin(game, server.url, room, { options: { name }, datagrams: false });
  const [greeted, setGreeted] = useState('');
  useEvent(joined.room, Welcome, (welcome) => setGreeted(welcome.name));
  seen.push([name, useRoom(joined.room, ({ sessionId }) => sessionId)]);
  return `${joined.status} ${greeted}`.trim();
}
const guest = (props, key = 0) => (
  <StrictMode>
    <Guest key={key} {...props} />
  </StrictMode>
);
const shows = (page, text) => eventually(() => expect(page.text()).toBe(text));

describe('useJoin', () => {
  it("takes one seat in StrictMode, hears the first frame's events, and leaves as it is unmounted", async () => {
    const page = mount(guest({ name: 'ann' }));
    expect(page.text()).toBe('connecting');
    await shows(page, 'connected ann');
    page.render(guest({ name: 'ann' }));
    await rendered();
    expect([log, page.text()]).toEqual([['+ann'], 'connected ann']);
    page.unmount();
    await eventually(() => expect(log).toEqual(['+ann', '-ann']));
  });

  it('leaves a room that it gets only after it was unmounted', async () => {
    let open: () => void;
    gate = { promise: new Promise((resolve) => (open = resolve)) };
    const page = mount(guest({ name: 'ann' }));
    await eventually(() => expect(log).toEqual(['+ann']));
    page.unmount();
    await rendered();
    open();
    await eventually(() => expect(log).toEqual(['+ann', '-ann']));
  });

  it.each([
    ['its options change', 0],
    ['another component takes its place', 1],
  ])('gives up its seat before it takes the next when %s', async (_, key) => {
    const seen = [];
    const page = mount(guest({ name: 'ann', seen }));
    await shows(page, 'connected ann');
    const first = joined.room;
    // Leaving now takes longer than joining.
    first.setConditions({ latency: 300 });
    page.render(guest({ name: 'skipped', seen }, key));
    await rendered();
    page.render(guest({ name: 'bob', seen }, key));
    await shows(page, 'connected bob');
    expect(log).toEqual(['+ann', '-ann', '+bob']);
    expect(seen.filter(([name, id]) => name !== 'ann' && id === first.sessionId)).toEqual([]);
  });

  it('joins again when a hot update has made its shapes anew, and not for a new catalog of the same ones', async () => {
    function Edited({ Greeting }) {
      const { room } = useJoin(catalog({ Greeting }), server.url, 'hall', {
        options: { name: 'ann' },
        datagrams: false,
      });
      const [greetings, setGreetings] = useState(0);
      useEvent(room, Greeting, () => setGreetings((count) => count + 1));
      return `${greetings}`;
    }
    const page = mount(<Edited Greeting={Welcome} />);
    await shows(page, '1');
    page.render(<Edited Greeting={event('Welcome', { fields: { name: codec.str(16) } })} />);
    await shows(page, '2');
    expect(log).toEqual(['+ann', '-ann', '+ann']);
  });

  it('is idle with no room, reports a refusal, and joins again when asked', async () => {
    const page = mount(guest({ name: 'ann', room: null }));
    await rendered();
    expect(page.text()).toBe('idle');
    isOpen = false;
    page.render(guest({ name: 'ann' }));
    await shows(page, 'failed');
    expect(joined.error).toMatchObject({ name: 'JoinError', message: expect.stringMatching(/onAuth/) });
    isOpen = true;
    joined.rejoin();
    await shows(page, 'connected ann');
    expect([log, joined.error]).toEqual([['+ann'], undefined]);
  });

  it('keeps its room over a drop, and says why it was closed', async () => {
    const page = mount(guest({ name: 'ann' }));
    await shows(page, 'connected ann');
    const { room } = joined;
    room.drop();
    await Promise.resolve().then(() => Promise.resolve());
    expect(page.text()).toBe('reconnecting ann');
    await shows(page, 'connected ann');
    hall.kickClient(room.sessionId, 4100, 'rude');
    await shows(page, 'closed ann');
    expect(joined.room).toBe(room);
    expect([joined.closure, log]).toEqual([{ code: 4100, reason: 'rude' }, ['+ann', '-ann']]);
  });

  it('renders on a server, and joins nothing there', async () => {
    expect(renderToString(guest({ name: 'ann' }))).toBe('connecting');
    await shows(mount(guest({ name: 'bob' })), 'connected bob');
    expect(log).toEqual(['+bob']);
  });
});
