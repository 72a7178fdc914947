import { archetype, catalog, codec } from 'shapewire';
import { MOVING, replicatedRoom, TRAVELLED } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { expect, it, onTestFinished } from 'vitest';

const game = catalog({ Chest: archetype('Chest', { saved: true, fields: { gold: codec.u8 } }) });

it.each([
  ['a drop', 'connectionLost', [], (sim, client) => sim.link(client).drop(3000)],
  ['a crash', 'connectionLost', [], (sim) => sim.crash(sim.rooms.town, { downFor: 3000 })],
  ['a restart', 'shutdown', [MOVING], (sim) => sim.restart()],
  ['a journey', 'travel', [TRAVELLED], (sim, client) => void sim.rooms.town.travel(sim.playerOf(client), 'wild')],
])('after %s a client is reconnecting for the reason %s, and then for none', async (_, reason, leaveCodes, happen) => {
  const codes = [];
  class Wild extends replicatedRoom(game) {
    static worldOf = () => 'wild';
  }
  class Town extends Wild {
    static worldOf = () => 'town';
    onLeave = (_client, code) => void codes.push(code);
  }
  const sim = await simulate({ town: Town, wild: Wild });
  onTestFinished(() => sim.close());
  const client = await sim.join('town', { latency: 60 });
  const heard = [];
  client.onStatus((status) => heard.push([status, client.reconnectReason]));
  await happen(sim, client);
  await sim.until(() => heard.length === 2);
  expect(heard).toEqual([
    ['reconnecting', reason],
    ['connected', undefined],
  ]);
  expect(codes).toEqual(leaveCodes);
});
