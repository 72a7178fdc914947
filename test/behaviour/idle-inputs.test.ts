import { archetype, catalog, codec, field, input, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { BAD_LINK, FRAME_MS, frames } from '../support/netcode.ts';
import { indexIn, netId, onSocket, statePackets, varUInt } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Body = mixin('Body', { ...server, extends: [MainCharacter], fields: { fuse: codec.u32, paces: codec.u32 } });
const Monster = archetype('Monster', { replicated: 'reliable' });

/** `fuse` burns down by one on each step, whatever is pressed, and so counts them. */
async function start({ link = { latency: 100 }, fuse = 1e6, fields = {}, idle = undefined } = {}) {
  const stepped = [];
  const Move = input('Move', {
    fields: { pace: codec.u8, ...fields },
    predicts: [Body.field.fuse, Body.field.paces],
    idle,
    step(body, given) {
      stepped.push(given);
      if (body.fuse > 0) body.fuse--;
      body.paces += given.pace;
    },
  });
  const game = catalog({ Body, Monster, Move });
  const { sim, room, world } = await simulatedGame(game, {}, { quiet: true });
  world.onCreate(Body, (body) => void (body.fuse = fuse));
  const client = await sim.join({ ...link, recording: true });
  await sim.advance(1000);
  const me = client.predict(Move);
  const real = sim.playerOf(client).character;
  /** Sends inputs as a modified client would. */
  const inject = (first, ...inputs) =>
    sim
      .link(client)
      .inject(
        onSocket(5, indexIn(game.description.messages, 'Move'), 0, ...varUInt(first), inputs.length, ...inputs.flat()),
      );
  const hold = (ms, keys = { pace: 1 }) => frames(sim, ms, () => me.update(keys));
  return { sim, room, world, Move, client, me, real, stepped, inject, hold, steps: () => fuse - real.fuse };
}

describe('when inputs stop', () => {
  it('the room waits half a second, steps on with nothing pressed, and makes the wait up', async () => {
    const { sim, me, real, hold, steps } = await start();
    await hold(1000);
    await sim.advance(500);
    expect(steps()).toBe(60);
    await sim.advance(3500);
    expect(steps()).toBeGreaterThan(290);
    expect(steps()).toBeLessThanOrEqual(300);
    expect(real.paces).toBe(60);
    expect(me.update({ pace: 0 }).fuse - real.fuse).toBeLessThan(6);
  });

  it('it steps on for a player who has dropped, until their inputs are back or they have left', async () => {
    const { sim, room, Move, client, real, hold, steps, stepped } = await start();
    let handled = 0;
    room.handle(Move, ({ character }) => (handled += Number(character === real)));
    await hold(1000);
    sim.link(client).drop(2000);
    await sim.advance(1500);
    expect(steps()).toBeGreaterThan(135);
    expect(handled).toBe(steps());
    await sim.until(() => client.status === 'connected');
    const [before, paces] = [steps(), real.paces];
    await sim.advance(1000);
    expect(steps() - before).toBe(60);
    await hold(1000);
    await sim.advance(300);
    expect(real.paces - paces).toBe(60);
    await client.leave();
    await sim.advance(200);
    stepped.length = 0;
    await sim.advance(1000);
    expect(stepped).toEqual([]);
  });

  it('it does not step for a client that never began', async () => {
    const { sim, stepped } = await start();
    await sim.advance(2000);
    expect(stepped).toEqual([]);
  });

  it('each field has its default, and one that has none that passes its check stays as it was', async () => {
    const fields = {
      gear: field(codec.u8).default(2),
      zoom: z.int().min(0).max(9).default(4),
      lane: z.int().min(1).max(3),
      target: codec.entityRef,
    };
    const { sim, client, hold, stepped } = await start({ fields });
    await hold(100, { pace: 1, gear: 5, zoom: 9, lane: 3, target: client.character });
    await sim.advance(1000);
    expect(stepped.at(-1)).toEqual({ pace: 0, gear: 2, zoom: 4, lane: 3, target: null });
  });

  it('`idle` gets the last input, and its handler hears of each step', async () => {
    const idle = ({ aim }) => ({ aim: aim + 1 });
    const { sim, room, Move, hold, steps } = await start({ fields: { aim: codec.u8 }, idle });
    const heard = [];
    room.handle(Move, (_, given) => heard.push(given));
    await hold(100, { pace: 1, aim: 7 });
    await sim.advance(1000);
    expect(heard.at(-1)).toEqual({ pace: 0, aim: 8 });
    expect(heard).toHaveLength(steps());
  });

  it('an `idle` that throws is logged, and the room plays on', async () => {
    const { sim, room, real, hold } = await start({ idle: () => JSON.parse('{') });
    await hold(100);
    await sim.advance(1000);
    expect(room.stats.errors).toBeGreaterThan(0);
    await hold(100);
    await sim.advance(300);
    expect(real.paces).toBe(12);
  });

  it('a player at rest costs four steps a second and no bytes, and wakes when the room writes to them', async () => {
    const { sim, client, real, hold, stepped } = await start({ fuse: 90 });
    await hold(1000);
    await sim.advance(3000);
    const link = sim.link(client);
    stepped.length = link.received.length = 0;
    await sim.advance(2000);
    expect(stepped).toHaveLength(8);
    expect(statePackets(link).filter(({ bytes }) => bytes.length > 2)).toEqual([]);
    real.fuse = 30;
    await sim.advance(600);
    expect(real.fuse).toBe(0);
  });

  it.each([true, false])('an honest client on a bad link gets no idle step (datagrams: %s)', async (datagrams) => {
    const { real, hold, steps } = await start({ link: { ...BAD_LINK, datagrams } });
    await hold(20_000);
    expect(steps()).toBeGreaterThan(1150);
    expect(steps()).toBe(real.paces);
  });

  it('a late burst gains nothing on the clock', async () => {
    const { sim, inject, steps } = await start();
    const began = sim.now;
    let sent = 0;
    const send = (count) => inject((sent += count) - count + 1, ...Array(count).fill([1]));
    send(3);
    for (let round = 0; round < 3; round++) {
      await sim.advance(1000 + round * 700);
      send(60);
      await frames(sim, 3000, () => {
        send(1);
        expect(steps()).toBeLessThanOrEqual((sim.now - began) / FRAME_MS + 3);
      });
    }
    expect(steps()).toBeGreaterThan((sim.now - began) / FRAME_MS - 70);
  });

  it('late inputs whose time has gone to idle steps leave no lag, and a press among them still counts', async () => {
    const { sim, inject, real } = await start();
    inject(1, [0]);
    await sim.advance(3000);
    inject(2, ...Array.from({ length: 60 }, (_, i) => [i === 20 ? 100 : i === 59 ? 1 : 0]));
    await sim.advance(500);
    expect(real.paces).toBe(101);
  });

  it('inputs for another body do not stop a client’s time', async () => {
    const { sim, client, inject, steps, Move, room } = await start();
    inject(1, [1]);
    const index = indexIn(client.catalog.messages, Move.name);
    await frames(sim, 3000, (i) => sim.link(client).inject(onSocket(5, index, 7, ...varUInt(i + 2), 1, 1)));
    expect(steps()).toBeGreaterThan(160);
    expect(room.stats.refusals).toEqual({});
  });

  it('a body that a hidden tab is given back steps on, with the defaults', async () => {
    const { sim, world, client, real, hold, steps } = await start({ idle: (last) => last });
    const player = sim.playerOf(client);
    await hold(200);
    world.control(player, world.create(Monster));
    await sim.advance(1000);
    const [before, paces] = [steps(), real.paces];
    world.control(player, null);
    await sim.advance(400);
    expect(steps()).toBe(before);
    await sim.advance(1000);
    expect(steps()).toBeGreaterThan(before + 50);
    expect(real.paces).toBe(paces);
  });

  it('a trickle of inputs does not slow a client’s time', async () => {
    const { sim, inject, steps } = await start();
    await frames(sim, 10_000, (i) => inject(i + 1, [1]), 200);
    expect(steps()).toBeGreaterThan(560);
  });
});

describe('a bad input costs no other', () => {
  it('one that fails its check is refused alone', async () => {
    const { sim, room, inject, real } = await start({ fields: { aim: field(codec.u8).check(z.number().max(9)) } });
    const [good, bad] = [
      [1, 1],
      [100, 100],
    ];
    inject(1, good, bad, good, good);
    inject(1, good, bad, good, good, good);
    await sim.advance(300);
    expect([real.paces, room.stats.refusals]).toEqual([4, { invalid: 1 }]);
  });

  it('a flood of them is checked no faster than inputs run, and does not stop its sender’s time', async () => {
    let checks = 0;
    const aim = field(codec.u8).check(z.number().refine((value) => ++checks && value < 10));
    const { sim, inject, real, steps } = await start({ fields: { aim } });
    inject(1, [1, 1]);
    await sim.advance(200);
    await frames(sim, 3000, (i) => inject(2 + i * 50, ...Array.from({ length: 50 }, (_, k) => [10 + k, 1])), 50);
    // One for the input, and one for the default that takes its place.
    expect(checks).toBeLessThan(2 * 200);
    expect(steps()).toBeGreaterThan(170);
    expect(real.paces).toBe(1);
  });

  it('an entity that has gone, before the input came or while it waited, reads as null', async () => {
    const { sim, room, world, inject, stepped } = await start({ fields: { target: codec.entityRef } });
    const [early, late] = [world.create(Monster), world.create(Monster)];
    await sim.advance(300);
    const [first, second] = [early, late].map((each) => [1, ...netId(each.netId)]);
    world.delete(early);
    inject(1, first, ...Array(11).fill(second));
    await sim.until(() => stepped.length > 0);
    const ran = stepped.length;
    world.delete(late);
    await sim.advance(300);
    expect(stepped.map(({ target }) => target?.netId ?? null)).toEqual([
      null,
      ...Array(ran - 1).fill(late.netId),
      ...Array(12 - ran).fill(null),
    ]);
    expect(room.stats.refusals).toEqual({});
  });
});
