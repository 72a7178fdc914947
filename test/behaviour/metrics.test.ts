import { describe, expect, it } from 'vitest';
import { bankRoom, Earn, Fail } from '../support/served.ts';
import { joinBank, scrape, serveBank } from '../support/serving.ts';

describe('metrics', () => {
  it('count what rooms do, on their own port, and never fall when a room closes', async () => {
    const server = await serveBank({ METRICS_PORT: '0' });
    expect(server.metricsUrl).toMatch(/^http:\/\/127\.0\.0\.1:/);
    const room = await joinBank(server);
    await room.call(Earn, { coins: 300 });
    await room.call(Fail, { code: 'tooPoor' }).catch(() => {});

    const open = await scrape(server);
    expect(open).toMatchObject({
      'shapewire_rooms{room="bank"}': 1,
      'shapewire_clients{room="bank"}': 1,
      'shapewire_slow_clients{room="bank"}': 0,
      'shapewire_dilated_rooms{room="bank"}': 0,
      'shapewire_clamps_total{room="bank"}': 1,
      'shapewire_refusals_total{room="bank",code="tooPoor"}': 1,
      'shapewire_matchmaking_requests_total{status="200"}': 1,
    });
    for (const series of [
      'shapewire_tick_seconds_count{room="bank"}',
      'shapewire_tick_late_seconds_count{room="bank"}',
      'shapewire_sent_bytes_total{room="bank",channel="websocket"}',
      'shapewire_received_bytes_total{room="bank",channel="websocket"}',
      'shapewire_encoded_bytes_total{room="bank",archetype="Player"}',
      'process_resident_memory_bytes',
    ])
      expect(open[series], series).toBeGreaterThan(0);

    await room.call(Fail, { code: 'tooPoor' }).catch(() => {});
    await room.leave();
    await expect.poll(async () => (await scrape(server))['shapewire_rooms{room="bank"}'], { timeout: 5000 }).toBe(0);
    await (await joinBank(server)).call(Fail, { code: 'tooPoor' }).catch(() => {});
    expect(await scrape(server)).toMatchObject({ 'shapewire_refusals_total{room="bank",code="tooPoor"}': 3 });
  });

  it("keep a client's text as text, in a bounded number of series", async () => {
    const limits = { messageBurst: 1000, callsInFlight: 1000, refusalsPerSecond: 1000 };
    const server = await serveBank({ METRICS_PORT: '0' }, { rooms: { bank: bankRoom({ limits }) } });
    for (const prefix of ['"} 1\nforged{a="', 'b']) {
      const room = await joinBank(server, { method: 'create' });
      await Promise.allSettled(Array.from({ length: 200 }, (_, i) => room.call(Fail, { code: prefix + i })));
    }
    const series = Object.entries(await scrape(server));
    const refusals = series.filter(([key]) => key.startsWith('shapewire_refusals_total'));
    expect(series.filter(([key]) => key.startsWith('forged'))).toEqual([]);
    expect(refusals.length).toBeLessThanOrEqual(257);
    expect(refusals.reduce((sum, [, count]) => sum + count, 0)).toBe(400);
  });
});
