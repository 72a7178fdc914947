import { matchMaker } from '@colyseus/core';
import { Client } from '@colyseus/sdk';
import { archetype, catalog, codec, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { endpointOf } from '../../client-sdk/connection/endpoint.ts';
import { take } from '../../client-sdk/connection/matchmaker.ts';
import { eventually, liveServer } from '../support/live.ts';

const live = liveServer();
const crate = (fields) => archetype('Crate', { replicated: true, propagates: 'serverAuthoritative', fields });
const Crate = crate({ colour: codec.u8, weight: codec.u16 });
const game = catalog({ Crate }, { version: 3 });
const older = catalog({ Crate: crate({ weight: codec.u8 }) }, { version: 2 });
const tooOld = catalog({ Crate }, { version: 1 });
const conflicting = catalog({ Crate: crate({ weight: codec.bool }) }, { version: 2 });

/** A room with one seat. */
async function open() {
  const ran = [];
  class Shed extends replicatedRoom(game, { lowestVersion: 2 }) {
    maxClients = 1;
    static onAuth = async () => ran.push('signIn') > 0;
    onCreate = () => void this.world.create(Crate, { weight: 300 });
    onJoin = () => ran.push('onJoin');
    onLeave = () => ran.push('onLeave');
  }
  const { name, room } = await live.open(Shed, game);
  const reserve = async () => matchMaker.reserveSeatFor(await matchMaker.getRoomById(room.roomId), {});
  return { name, room, ran, reserve };
}

async function expectUntouched({ room, ran }) {
  await eventually(() => expect(room.locked).toBe(false));
  expect([room.world.query(Player).count, ran.filter((hook) => hook !== 'signIn')]).toEqual([0, []]);
}

describe('over a real socket, in a server of the game’s own', () => {
  it('an older client signs in once, takes one seat, and prints nothing', async () => {
    const warn = vi.spyOn(console, 'warn');
    onTestFinished(() => warn.mockRestore());
    const { name, room, ran } = await open();
    const client = await live.join(older, name);
    expect([client.roomId, client.world.query('Crate').first().weight]).toEqual([room.roomId, 300]);
    expect([ran, client.logged, warn.mock.calls]).toEqual([['signIn', 'onJoin'], [], []]);
    expect(client.catalog).toEqual(game.description);
  });

  it('an older client takes a reserved seat', async () => {
    const client = await live.join(older, await (await open()).reserve());
    expect(client.world.query('Crate').first().weight).toBe(300);
  });

  it.for([
    ['Crate.weight is bool on the client and u16 on the server', conflicting],
    ['is of version 1, and the room takes none below 2', tooOld],
  ])('a reserved seat is freed, before onJoin, with: %s', async ([cause, built]) => {
    const shed = await open();
    await expect(live.join(built, await shed.reserve())).rejects.toMatchObject({
      code: 'catalogMismatch',
      message: expect.stringContaining(cause),
    });
    await expectUntouched(shed);
  });

  it.for([
    ['the first release', game.hash],
    ['the first release, with no shapes', ''],
    ['a later wire', `3.3.${game.hash}`],
    ['too many verdicts', `2.3${`.${game.hash}`.repeat(17)}`],
    ['no text', { toString: 1 }],
  ])('a client that introduces itself as %s is told of the wire', async ([, shapewire]) => {
    const shed = await open();
    await expect(new Client(live.url).join(shed.name, { shapewire })).rejects.toThrow(/another version of Shapewire/);
    await expectUntouched(shed);
  });

  it('a client of the first release is told of the wire at a reserved seat too', async () => {
    const shed = await open();
    const seat = { ...(await shed.reserve()), reconnectionToken: 'shapewire' };
    await expect(new Client(live.url).consumeSeatReservation(seat)).rejects.toThrow(/another version of Shapewire/);
    await expectUntouched(shed);
  });

  it('a seat is offered the catalog only once', async () => {
    const shed = await open();
    const seat = { ...(await shed.reserve()), reconnectionToken: `shapewire.2.2.${older.hash}` };
    const sdk = new Client(live.url);
    const offering = await take(endpointOf(sdk, undefined), seat, seat.reconnectionToken);
    expect(JSON.parse(offering.offers)[0].catalog).toEqual(game.description);
    await expect(sdk.consumeSeatReservation(seat)).rejects.toThrow(/catalogMismatch/);
    await expectUntouched(shed);
  });

  it.for([
    ['Crate.weight is bool', conflicting],
    ['is of version 1', tooOld],
  ])('a page of another build does not resume a session, and ends it, where %s', async ([cause, built]) => {
    const { name, room } = await open();
    const { reconnectionToken } = await live.join(game, name);
    await expect(live.join(built, name, { reconnectionToken })).rejects.toMatchObject({
      code: 'catalogMismatch',
      message: expect.stringContaining(cause),
    });
    await eventually(() => expect(room.world.query(Player).count).toBe(0));
  });
});
