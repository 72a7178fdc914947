import { catalog, codec, command, input, MainCharacter, mixin, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { apart, BAD_LINK, FRAME_MS, frames, GRID, walkingGame } from '../support/netcode.ts';
import { indexIn, onSocket, varUInt } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const Body = mixin('Body', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { paces: codec.u32, turns: codec.u32 },
});
const Hand = mixin('Hand', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { held: codec.u32 },
});
const counting = (name, counter, rate) =>
  input(name, {
    fields: { by: codec.u8 },
    predicts: [Body.field[counter]],
    rate,
    step: (state, { by }) => void (state[counter] += by),
  });
const [Walk, Turn] = [counting('Walk', 'paces', 60), counting('Turn', 'turns', 10)];
const fields = { paces: codec.u32, turns: codec.u32, held: codec.u32 };
const [Tell, Ask] = [command('Tell', { fields }), rpc('Ask', { fields })];
const Aim = command('Aim', { fields, coalesce: 'latest' });
const game = catalog({ Body, Hand, Walk, Turn, Tell, Ask, Aim });
const numberOf = ({ name }) => indexIn(game.description.messages, name);

async function start(link) {
  const { sim, room } = await simulatedGame(game, {}, { quiet: true });
  /** What each message's sender had predicted, and what its handler found. */
  const [claimed, found, ticks] = [[], [], []];
  for (const message of [Tell, Ask, Aim]) {
    room.handle(message, ({ character: { paces, turns, held } }, payload) => {
      claimed.push(payload);
      found.push({ paces, turns, held });
      ticks.push(room.world.tick);
    });
  }
  const client = await sim.join(link);
  await sim.advance(2000);
  const [walk, turn] = [client.predict(Walk), client.predict(Turn)];
  const now = () => ({ paces: walk.state.paces, turns: turn.state.turns, held: client.character.held });
  const real = sim.playerOf(client).character;
  const inject = (...body) => sim.link(client).inject(onSocket(...body));
  return { sim, room, client, walk, turn, now, real, inject, claimed, found, ticks };
}

describe('a command or a call runs between the inputs that it was made between', () => {
  it.each([true, false])('on a bad link, and with its writes (datagrams: %s)', async (datagrams) => {
    const { sim, client, walk, now, claimed, found } = await start({ ...BAD_LINK, datagrams, reordering: 0.1 });
    await frames(sim, 10_000, (frame) => {
      walk.update({ by: 1 });
      if (frame % 7 > 1) return;
      client.character.override('held', frame);
      if (frame % 7 === 0) client.send(Tell, now());
      else void client.call(Ask, now());
    });
    await sim.advance(2000);
    expect(found).toHaveLength(172);
    expect(found).toEqual(claimed);
  });

  it('with two kinds of input at different rates, which build up no lag', async () => {
    const { sim, client, walk, turn, now, real, claimed, found } = await start({ latency: 100, jitter: 30 });
    await frames(sim, 15_000, (frame) => {
      for (const each of [walk, turn]) each.update({ by: 1 });
      if (frame % 5 === 0) client.send(Tell, now());
    });
    expect((walk.state.paces - real.paces) * FRAME_MS).toBeLessThan(300);
    await sim.advance(1000);
    expect(found).toHaveLength(180);
    expect(found).toEqual(claimed);
  });

  it('as the latest of its tick, if it coalesces', async () => {
    const { sim, client, walk, now, claimed, found, ticks } = await start({ latency: 100, jitter: 30 });
    await frames(sim, 3000, (frame) => {
      walk.update({ by: 1 });
      if (frame % 4 > 0) client.send(Aim, now());
    });
    await sim.advance(1000);
    expect(found.length).toBeGreaterThan(50);
    expect(new Set(ticks).size).toBe(ticks.length);
    expect(found).toEqual(claimed);
    expect(found.at(-1)).toEqual(now());
  });

  it('before the inputs of the next connection, if it waited for that', async () => {
    const { sim, client, walk, now, real, found } = await start({ latency: 100 });
    await frames(sim, 500, () => walk.update({ by: 1 }));
    sim.link(client).drop(1000);
    await sim.until(() => client.status === 'reconnecting');
    // More than the replay may send at once.
    for (let i = 0; i < 64; i++) client.send(Tell, now());
    await sim.until(() => client.status === 'connected');
    const { paces } = real;
    await frames(sim, 2000, () => walk.update({ by: 1 }));
    await sim.advance(1000);
    expect(found.map((each) => each.paces)).toEqual(Array(64).fill(paces));
    expect(real.paces - paces).toBe(120);
  });

  it.each(['leave', 'drop'])('once, if its client goes at once (%s)', async (how) => {
    const { sim, client, walk, now, claimed, found } = await start({ latency: 100, jitter: 80 });
    await frames(sim, 3000, () => walk.update({ by: 1 }));
    walk.update({ by: 1 });
    client.send(Tell, now());
    if (how === 'leave') void client.leave();
    // Long enough for it to arrive, and not for its turn to come.
    else await sim.advance(131).then(() => client.drop());
    await sim.advance(3000);
    expect(found).toHaveLength(1);
    expect(found).toEqual(claimed);
  });
});

describe('a call that waits behind inputs when its connection ends', () => {
  const Purse = mixin('Purse', { extends: [MainCharacter], saved: true, fields: { coins: codec.u32 } });
  const Pay = rpc('Pay', { fields: { number: codec.u32 }, durable: true });
  const endings = {
    leave: ({ client }) => void client.leave(),
    drop: ({ sim, client }) => sim.link(client).drop(100),
    kick: ({ sim, client }) => sim.rooms.here.kickClient(client.sessionId),
    travel: ({ sim, client }) => void sim.rooms.here.travel(sim.playerOf(client), 'there'),
    deploy: ({ sim }) => sim.restart(),
  };

  it.each(Object.keys(endings))('runs once and in order, or its sender hears that it has not (%s)', async (how) => {
    const ran = [];
    class Shop extends replicatedRoom(catalog({ Body, Purse, Walk, Pay })) {
      accountOf() {
        return 'ann';
      }
      onCreate() {
        this.handle(Pay, ({ character }, { number }) => void (character.coins = ran.push(number)));
      }
    }
    const sim = await simulate({ here: Shop, there: class extends Shop {} }, { quiet: true });
    onTestFinished(() => sim.close());
    const client = await sim.join('here', { latency: 0, datagrams: false });
    await sim.advance(1000);
    // A slow frame's inputs keep the calls waiting.
    client.predict(Walk).update({ by: 1 });
    await sim.advance(200);
    client.predict(Walk).update({ by: 1 });
    const outcomes = [1, 2, 3].map((number) =>
      client.call(Pay, { number }).then(
        () => 'done',
        ({ code }) => code,
      ),
    );
    await sim.advance(20);
    expect(ran).toEqual([]);
    await endings[how]({ sim, client });
    await sim.advance(3000);
    const outcome = { leave: 'done', drop: 'outcomeUnknown' }[how] ?? 'offline';
    expect(await Promise.all(outcomes)).toEqual(Array(3).fill(outcome));
    expect(ran).toEqual(outcome === 'offline' ? [] : [1, 2, 3]);
  });
});

describe('a client that lies', () => {
  const walks = (first, count) => [5, numberOf(Walk), 0, ...varUInt(first), count, ...Array(count).fill(1)];
  const tell = [1, numberOf(Tell), ...Array(12).fill(0)];

  it('cannot hurry its inputs with a command, nor hold the command with later inputs', async () => {
    const { sim, inject, found } = await start({ latency: 0 });
    inject(...walks(1, 60));
    inject(...tell);
    await frames(sim, 900, (frame) => inject(...walks(61 + frame, 1)));
    expect(found).toEqual([]);
    await frames(sim, 200, (frame) => inject(...walks(200 + frame * 64, 64)));
    expect(found).toHaveLength(1);
  });

  it('cannot hurry them by dropping, however often', async () => {
    const { sim, client, inject, real, found } = await start({ latency: 0 });
    const began = sim.now;
    for (let round = 0; round < 10; round++) {
      inject(...walks(1, 60));
      inject(...tell);
      await sim.advance(1);
      client.drop();
      await sim.until(() => client.status === 'connected');
    }
    expect(found).toHaveLength(10);
    expect(real.paces).toBeLessThanOrEqual((sim.now - began + 300) / FRAME_MS);
  });

  it('holds up nothing with inputs that wait for a message which never comes', async () => {
    const { sim, client, inject, now, real, found } = await start({ latency: 0 });
    inject(5, numberOf(Walk), 0, 1, 128 + 1, ...varUInt(2 ** 31), 1);
    client.send(Tell, now());
    await sim.advance(10);
    expect(found).toHaveLength(1);
    await sim.advance(500);
    expect(real.paces).toBe(0);
  });

  it('meets the limits at once with a flood behind its inputs', async () => {
    const { sim, room, inject } = await start({ latency: 0 });
    inject(...walks(1, 60));
    for (let i = 0; i < 2100; i++) inject(...tell);
    await sim.advance(1);
    expect(room.stats.refusals.messageRate).toBeGreaterThan(1000);
  });
});

it('a shot that waits behind its shooter’s inputs still hits what they saw', async () => {
  const { game, Body, Walk, Fire } = walkingGame();
  const { sim, room } = await simulatedGame(game, { grid: GRID, limits: { rewindAge: 0.4 } });
  const [runner, shooter] = [await sim.join(), await sim.join({ latency: 100, datagrams: false })];
  await sim.advance(1000);
  const [real, target] = [sim.playerOf(runner).character, shooter.world.get(runner.character.netId)];
  const shots = [];
  room.handle(Fire, ({ asSeen }, { at }) => {
    shots.push({ missed: apart(at, asSeen(real, Body.field.position)), secondsOld: apart(at, real.position) / 7 });
  });
  const play = (ms) =>
    frames(sim, ms, () => {
      for (const client of [runner, shooter]) client.predict(Walk).update({ x: 1, y: 0 });
      shooter.smooth(target).position;
    });
  await play(1000);
  // One late packet leaves the shooter's queue long.
  sim.link(shooter).set({ latency: 900 });
  await play(40);
  sim.link(shooter).set({ latency: 100 });
  await play(1200);
  shooter.send(Fire, { at: shooter.smooth(target).position });
  await play(1000);
  expect(shots[0].secondsOld).toBeGreaterThan(0.55);
  expect(shots[0].missed).toBeLessThan(0.01);
});
