import { matchMaker } from '@colyseus/core';
import { join } from 'shapewire/client';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { releases } from '../support/releases.ts';
import { matchmake, serveBank } from '../support/serving.ts';

async function serveRelease() {
  const signIns = [];
  class Match extends replicatedRoom(releases[2]) {
    static onAuth = async (token) => signIns.push(token) > 0;
  }
  const server = await serveBank({}, { rooms: { match: Match } });
  const ask = (shapewire) => matchmake(server, 'joinOrCreate/match', { body: JSON.stringify({ shapewire }) });
  return { server, signIns, ask };
}

describe('matchmaking in one process', () => {
  it('seats an equal catalog at its first request, and offers the catalog to any other', async () => {
    const { ask, signIns } = await serveRelease();
    const offered = await ask(`2.1.${releases[1].hash}`);
    expect([offered.status, signIns.length]).toEqual([428, 0]);
    expect((await offered.json()).error).toBe(
      `shapewire offers [{"hash":"${releases[2].hash}","catalog":${releases[2].text}}]`,
    );
    expect((await ask(`2.2.${releases[2].hash}`)).status).toBe(200);
  });

  it.for(['joinOrCreate', 'create'])('makes a room by %s only for a client that can play', async (method) => {
    const { server, signIns } = await serveRelease();
    await expect(join(releases[3], server.url, 'match', { method, token: 'refused' })).rejects.toMatchObject({
      code: 'catalogMismatch',
      message: expect.stringContaining('Player.gold is str(8) on the client and u16 on the server'),
    });
    expect(await matchMaker.query()).toEqual([]);
    const room = await join(releases[1], server.url, 'match', { method, token: 'older' });
    onTestFinished(() => room.leave());
    expect([room.player.coins, signIns]).toEqual([0, ['older']]);
  });

  it('turns away what is no introduction of this wire, and makes no room', async () => {
    const { ask } = await serveRelease();
    for (const said of [
      releases[2].hash,
      '',
      '3',
      '2.1',
      `2.-1.${releases[2].hash}`,
      '2\n',
      null,
      2,
      ['2'],
      '2'.repeat(9000),
    ]) {
      const answer = await ask(said);
      expect([answer.status, (await answer.json()).error]).toEqual([
        409,
        expect.stringContaining('another version of Shapewire'),
      ]);
    }
    expect(await matchMaker.query()).toEqual([]);
  });
});

describe('travel to a room that takes only newer clients', () => {
  it('is refused, and then goes through once the page has reloaded into a newer build', async () => {
    let town: Town;
    class Town extends replicatedRoom(releases[2]) {
      onCreate() {
        town = this;
      }
    }
    const server = await serveBank(
      {},
      { rooms: { town: Town, wild: replicatedRoom(releases[2], { lowestVersion: 2 }) } },
    );
    const enter = async (release, reconnectionToken?) => {
      const room = await join(releases[release], server.url, 'town', { reconnectionToken });
      onTestFinished(() => room.leave());
      return room;
    };
    const travel = ({ player }) => town.travel(town.world.get(player.netId), 'wild');
    const old = await enter(1);
    await expect(travel(old)).rejects.toMatchObject({
      code: 'refused',
      message: expect.stringContaining('is of version 1, and the room takes none below 2'),
    });
    old.session.stopResuming();
    old.drop();
    const reloaded = await enter(2, old.reconnectionToken);
    const arrived = new Promise((resolve) => reloaded.onTravel(resolve));
    await travel(reloaded);
    expect(await arrived).toBe('wild');
  });
});
