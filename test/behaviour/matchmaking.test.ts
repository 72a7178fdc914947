import { setTimeout as sleep } from 'node:timers/promises';
import { Deferred, defineRoom, matchMaker, ServerError } from '@colyseus/core';
import { describe, expect, it } from 'vitest';
import { eventually } from '../support/live.ts';
import { bankRoom } from '../support/served.ts';
import { matchmake, serveBank } from '../support/serving.ts';

/** A server whose rooms finish `onCreate` only when the test lets them. */
async function serveLoading(setUp = (_room, _options) => {}, env = {}) {
  const loading = [];
  const signIns = [];
  class Loading extends bankRoom() {
    static async onAuth(_token, options) {
      signIns.push(options);
      return true;
    }

    async onCreate(options) {
      const loaded = new Deferred();
      loading.push(loaded);
      await loaded;
      await setUp(this, options);
    }
  }
  const server = await serveBank(env, { rooms: { bank: defineRoom(Loading).filterBy(['map']) } });
  const ask = async (options = {}) =>
    (await matchmake(server, 'joinOrCreate/bank', { body: JSON.stringify(options) })).json();
  return {
    server,
    signIns,
    loading,
    /** Resolves, with the promise of their answers, once the server has all of these requests. */
    async askAll(all) {
      const expected = signIns.length + all.length;
      const answers = Promise.all(all.map(ask));
      await eventually(() => expect(signIns).toHaveLength(expected));
      return { answers };
    },
    /** Waits until exactly this many rooms are loading side by side, and lets them finish. */
    async finish(count) {
      await eventually(() => expect(loading).toHaveLength(count));
      for (const loaded of loading.splice(0)) loaded.resolve();
    },
  };
}

const times = (count, options = {}) => Array.from({ length: count }, () => options);
const crowds = (seats) =>
  [...new Set(seats.map(({ roomId }) => roomId))]
    .map((id) => seats.filter(({ roomId }) => roomId === id).length)
    .sort((a, b) => b - a);

describe('players who join at once', () => {
  it("wait for the room that is being made, for longer than Colyseus would, as do the server's own calls", async () => {
    const { askAll, finish, signIns } = await serveLoading();
    const { answers } = await askAll(times(40));
    const own = Promise.all(times(3).map(() => matchMaker.joinOrCreate('bank')));
    await sleep(1300);
    await finish(1);
    expect(crowds([...(await answers), ...(await own)])).toEqual([43]);
    expect(signIns).toHaveLength(40);
  });

  it('wait only for a room of their own filter', async () => {
    const { askAll, finish } = await serveLoading();
    const { answers } = await askAll([...times(3, { map: 'a' }), ...times(2, { map: 'b' })]);
    await finish(2);
    expect(crowds(await answers)).toEqual([3, 2]);
  });

  it('fill small rooms, all but the first of which are made side by side', async () => {
    const { askAll, finish } = await serveLoading((room) => (room.maxClients = 4));
    const { answers } = await askAll(times(22));
    await finish(1);
    await finish(5);
    expect(crowds(await answers)).toEqual([4, 4, 4, 4, 4, 2]);
  });

  it("are not let into another's room that turns out to be private", async () => {
    const { askAll, finish } = await serveLoading((room) => room.setPrivate());
    const { answers } = await askAll(times(4));
    await finish(1);
    await finish(3);
    expect(crowds(await answers)).toEqual([1, 1, 1, 1]);
  });

  it("are not refused because the first one's options made onCreate fail", async () => {
    const { askAll, finish } = await serveLoading((_, { bad }) => bad && Promise.reject(new ServerError(410, 'bad')));
    const first = await askAll([{ bad: true }]);
    const rest = await askAll(times(5));
    await finish(1);
    await finish(1);
    expect(await first.answers).toEqual([{ code: 410, error: 'bad' }]);
    expect(crowds(await rest.answers)).toEqual([5]);
  });

  it('go on when an onCreate has hung for ROOM_CREATION_SECONDS, and its room never opens', async () => {
    const [hung, steps] = [new Deferred(), []];
    let isHanging = false;
    class Hanging extends bankRoom() {
      async onCreate({ hangs }) {
        if (!hangs) return;
        isHanging = true;
        await hung;
        this.setTimestep(() => steps.push('late'), 1);
      }
    }
    const server = await serveBank({ ROOM_CREATION_SECONDS: '1', MAX_ROOMS: '1' }, { rooms: { bank: Hanging } });
    const ask = async (body?) => (await matchmake(server, 'joinOrCreate/bank', { body })).json();
    const first = ask('{"hangs":true}');
    await eventually(() => expect(isHanging).toBe(true));
    const seats = await Promise.all([ask(), ask(), matchMaker.joinOrCreate('bank')]);
    expect(await first).toEqual({ code: 523, error: 'the room took too long to open (ROOM_CREATION_SECONDS)' });

    hung.resolve();
    await sleep(20);
    expect(await matchMaker.query()).toMatchObject([{ roomId: seats[0].roomId, clients: 3 }]);
    expect(steps).toEqual([]);
  });

  it('take no seat once they have given up, and are turned away when the server stops', async () => {
    const { server, askAll, finish, signIns } = await serveLoading();
    const { answers } = await askAll(times(1));
    const leaving = new AbortController();
    fetch(`${server.url}/matchmake/joinOrCreate/bank`, { method: 'POST', signal: leaving.signal }).catch(() => {});
    await eventually(() => expect(signIns).toHaveLength(2));
    leaving.abort();
    const last = await askAll(times(1));
    await finish(1);
    const [[{ roomId }]] = await Promise.all([answers, last.answers]);
    expect((await matchMaker.getRoomById(roomId)).clients).toBe(2);

    const stranded = await askAll(times(2, { map: 'never loads' }));
    const closed = server.drain();
    expect(await stranded.answers).toEqual(times(2, { code: 503, error: 'the server is shutting down' }));
    await finish(1);
    await Promise.all([closed, server.close()]);
  });
});
