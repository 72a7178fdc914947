import { randomBytes } from 'node:crypto';
import { archetype, catalog, codec } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { eventually, liveServer, relayTo } from '../support/live.ts';

const Page = archetype('Page', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { text: codec.str(1000) },
});
const game = catalog({ Page });
// No pings from the transport: on a busy machine they would end the connection before the room's own limits do.
const live = liveServer({ pingInterval: 0 });

/** A room that writes 100 kB a tick. */
async function start(limits) {
  class Press extends replicatedRoom(game, { tickRate: 100, limits }) {
    pages = Array.from({ length: 100 }, () => this.world.create(Page));
    running = true;
    onTick() {
      if (this.running) for (const page of this.pages) page.text = randomBytes(500).toString('hex');
    }
  }
  const { room, join } = await live.open(Press, game);
  const relay = await relayTo(live.port);
  const [slow, other] = [await join({ url: relay.url }), await join()];
  const socket = room.clients.get(slow.sessionId).ref;
  const queued = [];
  room.onTicked(() => queued.push(socket.bufferedAmount));
  relay.stopReading();
  return { room, relay, slow, other, queued };
}

const textsOf = (world) => [...world.query(Page)].map(({ text }) => text).sort();

describe('a client that stops reading its socket', () => {
  it('costs a bounded queue, disturbs nobody, and is exact soon after it resumes', async () => {
    const { room, relay, slow, other, queued } = await start({ stallTime: 60 });
    await eventually(() => expect(room.stats.slowClients).toBe(1));
    const ticks = [];
    const stop = other.onTick((tick) => ticks.push(tick));
    await eventually(() => expect(ticks.length).toBeGreaterThan(50));
    stop();
    expect(ticks.at(-1) - ticks[0]).toBeLessThan(100);
    // Megabytes were skipped. What waits is at most the threshold and one frame, far below `queuedBytes`.
    expect(Math.max(...queued)).toBeLessThan(256 * 1024);

    room.running = false;
    relay.resumeReading();
    await eventually(() => expect(textsOf(slow.world)).toEqual(textsOf(room.world)));
    expect([slow.status, slow.logged]).toEqual(['connected', []]);
    await eventually(() => expect(room.stats.slowClients).toBe(0));
  });

  it('is closed, with the reason, once it has stalled for too long', async () => {
    const { room, relay, slow, other } = await start({ stallTime: 0.5 });
    const closed = new Promise((resolve) => slow.onClose(resolve));
    await eventually(() => expect(room.clients.get(slow.sessionId)).toBeUndefined());
    relay.resumeReading();
    expect(await closed).toEqual({ code: 4404, reason: 'stalled' });
    expect(other.status).toBe('connected');
  });
});
