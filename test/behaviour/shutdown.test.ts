import { matchMaker } from '@colyseus/core';
import { describe, expect, it } from 'vitest';
import { startBank } from '../support/processes.ts';
import { bankRoom, Earn } from '../support/served.ts';
import { joinBank, serveBank, statusOf } from '../support/serving.ts';

const warned = (room) => new Promise((resolve) => room.onDraining(resolve));
const closed = (room) => new Promise((resolve) => room.onClose(resolve));

describe('shutting down', () => {
  it('on SIGTERM takes no more players, tells clients, closes rooms at the deadline and exits 0', async () => {
    const server = await startBank({ DRAIN_SECONDS: '3' });
    const room = await joinBank(server);
    const [warning, closure] = [warned(room), closed(room)];
    const exited = server.stop('SIGTERM');

    expect(await warning).toBe(3);
    void server.stop('SIGTERM');
    expect([await statusOf(server, '/readyz'), await statusOf(server, '/healthz')]).toEqual([503, 200]);
    await expect(joinBank(server)).rejects.toThrow('shutting down');
    expect(await room.call(Earn, { coins: 1 })).toEqual({ total: 1 });

    expect((await closure).reason).toBe('shutdown');
    expect(await exited).toBe(0);
    expect(server.logs().map(({ msg }) => msg)).toContain('saved');
  });

  it('is not caused by a rejected promise, and ends in 1 after an uncaught exception', async () => {
    const server = await startBank({ DRAIN_SECONDS: '1' });
    const room = await joinBank(server, { options: { fault: 'rejection' } });
    await server.printed(/a forgotten await/);
    expect(await statusOf(server, '/readyz')).toBe(200);

    const warning = warned(room);
    await joinBank(server, { options: { fault: 'exception' } }).catch(() => {});
    await warning;
    expect(await server.exited).toBe(1);
    expect(server.output()).toMatch(/a stray timer.*"saved"/s);
  });

  it('ends once the players have left, and lets one who dropped come back before that', async () => {
    class Lasting extends bankRoom() {
      autoDispose = false;
    }
    const server = await serveBank({ DRAIN_SECONDS: '3600' }, { rooms: { bank: Lasting } });
    await matchMaker.createRoom('bank', {});
    const room = await joinBank(server, { method: 'create' });
    const warning = warned(room);
    const drained = server.drain();
    await warning;

    const statuses = [];
    room.onStatus((status) => statuses.push(status));
    matchMaker.getLocalRoomById(room.roomId).clients[0].ref.terminate();
    await expect.poll(() => statuses.length, { timeout: 10_000 }).toBe(2);
    expect(await room.call(Earn, { coins: 1 })).toEqual({ total: 1 });
    await room.leave();
    await drained;
    await expect(statusOf(server, '/healthz')).rejects.toThrow();
  });

  it("calls each room's onBeforeShutdown once, though one throws, and is cut short by close()", async () => {
    let calls = 0;
    class Hooked extends bankRoom() {
      onBeforeShutdown() {
        calls++;
        throw new Error('a bug');
      }
    }
    const server = await serveBank({ DRAIN_SECONDS: '3600' }, { rooms: { bank: Hooked } });
    const rooms = [await joinBank(server, { method: 'create' }), await joinBank(server, { method: 'create' })];
    const [warnings, closures] = [rooms.map(warned), rooms.map(closed)];
    void server.drain();
    await Promise.all(warnings);
    await server.close();
    expect((await Promise.all(closures)).map(({ reason }) => reason)).toEqual(['shutdown', 'shutdown']);
    expect(calls).toBe(2);
  });
});
