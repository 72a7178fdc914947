import { archetype, catalog, codec, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { CLIENT_PREFIX, PacketKind } from '../../src/protocol/client-packets.ts';
import { simulatedGame } from '../support/simulation.ts';
import { Ball, Pose, Spark, yard } from '../support/yard.ts';

async function start(conditions = {}, game = yard, seed = 1) {
  const { sim, room, world } = await simulatedGame(game, {}, { seed });
  const client = await sim.join({ latency: 40, ...conditions });
  await sim.until(() => client.channel === 'datagram');
  await sim.tick(3);
  return { sim, room, world, client, link: sim.link(client) };
}

/** The datagrams that a client sends once `act` has run. */
async function record(sim, link, act) {
  link.recording = true;
  act();
  await sim.tick(2);
  link.recording = false;
  const datagrams = link.sent.filter(({ channel }) => channel === 'datagram').map(({ bytes }) => bytes);
  expect(datagrams.length).toBeGreaterThan(0);
  return datagrams;
}

describe('when the last datagram is lost', () => {
  it("the server's value settles with no further write", async () => {
    const { sim, world, client, link } = await start();
    const ball = world.create(Ball);
    for (; ball.step < 5; await sim.tick()) ball.step++;
    await sim.tick();
    link.udpBlocked = true;
    ball.step = 99;
    await sim.tick(3);
    link.udpBlocked = false;
    expect(client.world.get(ball.netId).step).toBe(5);
    await sim.advance(400);
    expect(client.world.get(ball.netId).step).toBe(99);
  });

  it("the owner's value settles, on the server and for the others", async () => {
    const { sim, world, client, link } = await start();
    const other = await sim.join();
    const { netId } = client.character;
    client.character.override(Pose.field.x, 5);
    await sim.tick(2);
    link.udpBlocked = true;
    client.character.override(Pose.field.x, 99);
    await sim.tick(3);
    link.udpBlocked = false;
    expect(world.get(netId).x).toBe(5);
    await sim.advance(600);
    expect([world.get(netId).x, other.world.get(netId).x, client.character.x]).toEqual([99, 99, 99]);
  });
});

it.each([1, 2, 3])(
  'decodes two shapes that change in turn on a bad network, never backwards (seed %i)',
  async (seed) => {
    const loose = { replicated: 'unreliable', propagates: 'serverAuthoritative' } as const;
    const Heat = mixin('Heat', { ...loose, fields: { heat: codec.varUInt } });
    const Dust = mixin('Dust', { ...loose, fields: { dust: codec.u16, dusty: codec.bool } });
    const Star = archetype('Star', { replicated: 'reliable', includes: [Heat, Dust] });
    const bad = { latency: 100, jitter: 60, loss: 0.25, burst: 2, reordering: 0.3, duplication: 0.2 };
    const { sim, world, client, link } = await start({}, catalog({ Heat, Dust, Star }), seed);
    const star = world.create(Star);
    await sim.tick(3);
    link.set(bad);
    const seen = { heat: [], dust: [] };
    client.world.onChange(Star, ({ heat, dust }) => seen.heat.push(heat) && seen.dust.push(dust));
    for (let tick = 1; tick <= 200; tick++) {
      star[tick % 2 ? 'heat' : 'dust'] = tick;
      await sim.tick();
    }
    await sim.advance(5000);
    for (const values of Object.values(seen)) expect(values).toEqual(values.toSorted((a, b) => a - b));
    expect([seen.heat.at(-1), seen.dust.at(-1), seen.heat.length > 50]).toEqual([199, 200, true]);
  },
);

describe('a datagram from the server', () => {
  it('that is late moves nothing back, revives nothing, and misses the next holder of the slot', async () => {
    const { sim, world, client, link } = await start();
    const witness = await sim.join();
    await sim.until(() => witness.channel === 'datagram');
    const ball = world.create(Ball);
    await sim.tick(10);
    // Only the witness gets these, so that the client cannot tell them for duplicates.
    const { received } = Object.assign(sim.link(witness), { recording: true });
    link.udpBlocked = true;
    for (; ball.step < 3; await sim.tick(2)) ball.step++;
    link.udpBlocked = false;
    const states = received.flatMap(({ channel, bytes }) =>
      channel === 'datagram' && bytes.length > 7 ? [bytes] : [],
    );
    expect([client.channel, client.world.get(ball.netId).step]).toEqual(['datagram', 0]);
    expect(states).toHaveLength(3);

    ball.step = 50;
    await sim.tick(2);
    link.forge(states[0], 'datagram');
    expect(client.world.get(ball.netId).step).toBe(50);

    world.delete(ball);
    await sim.tick(3);
    link.forge(states[1], 'datagram');
    expect(client.world.query(Ball).count).toBe(0);

    world.create(Ball, { step: 70 });
    await sim.tick(3);
    link.forge(states[2], 'datagram');
    expect([...client.world.query(Ball)].map(({ step }) => step)).toEqual([70]);
  });

  it('that comes twice delivers its event once', async () => {
    const { sim, room, client } = await start({ duplication: 1, jitter: 30 });
    const numbers = [];
    client.on(Spark, ({ number }) => numbers.push(number));
    for (const number of [1, 2, 3]) {
      room.emit(Spark, { number }, 'everyone');
      await sim.tick(2);
    }
    expect(numbers).toEqual([1, 2, 3]);
  });

  it('that is early lands on no other entity, and is not stalled by the WebSocket', async () => {
    const { sim, world, client, link } = await start();
    const [old, steady] = [world.create(Ball, { step: 1 }), world.create(Ball)];
    await sim.tick(3);
    const [oldCopy, steadyCopy] = [old, steady].map(({ netId }) => client.world.get(netId));
    link.reading = false;
    world.delete(old);
    await sim.tick(3);
    const next = world.create(Ball, { step: 10 });
    for (; steady.step < 5; await sim.tick()) {
      next.step++;
      steady.step++;
    }
    await sim.tick();
    expect([oldCopy.step, steadyCopy.step, client.world.query(Ball).count]).toEqual([1, 5, 2]);
    link.reading = true;
    await sim.advance(500);
    expect([...client.world.query(Ball)].map(({ step }) => step).sort()).toEqual([15, 5]);
  });
});

it("ignores an owner's datagram that is late or comes twice, also after a reconnection", async () => {
  const { sim, world, client, link } = await start();
  const character = world.get(client.character.netId);
  const late = await record(sim, link, () => client.character.override(Pose.field.x, 1));
  client.character.override(Pose.field.x, 2);
  await sim.tick(2);
  for (const bytes of late) link.inject(bytes, 'datagram');
  await sim.tick(2);
  expect(character.x).toBe(2);

  // These are still on their way when the connection drops.
  link.set({ latency: 3000 });
  client.character.override(Pose.field.x, 3);
  await sim.tick(2);
  link.set({ latency: 40 });
  link.drop();
  await sim.until(() => client.status === 'connected');
  client.character.override(Pose.field.x, 4);
  await sim.advance(4000);
  expect(character.x).toBe(4);
});

describe('with UDP blocked', () => {
  const warnings = (sim) => sim.logs.filter(({ level }) => level === 'warn').map(({ msg }) => msg);

  it('from the start, play is over the WebSocket, and the client says so once', async () => {
    const { sim, world } = await simulatedGame(yard);
    const client = await sim.join({ udpBlocked: true });
    const ball = world.create(Ball);
    for (; ball.step < 400; await sim.tick()) {
      if (ball.step > 1) expect(client.world.get(ball.netId).step).toBe(ball.step);
      ball.step++;
    }
    expect([client.channel, warnings(sim)]).toEqual(['websocket', [expect.stringMatching(/is UDP blocked/)]]);
  });

  it('in mid-game, play moves to the WebSocket within two seconds, and back when it can', async () => {
    const { sim, room, world, client, link } = await start();
    const ball = world.create(Ball);
    room.onTick = () => ball.step++;
    const channels = [];
    client.onChannel((channel) => channels.push(channel));
    for (const blocked of [true, false, true]) {
      link.udpBlocked = blocked;
      await sim.advance(2000);
      expect(ball.step - client.world.get(ball.netId).step).toBeLessThanOrEqual(1);
      expect(room.channelOf(sim.playerOf(client))).toBe(client.channel);
    }
    expect([channels, warnings(sim).length]).toEqual([['websocket', 'datagram', 'websocket'], 1]);
  });
});

describe('a channel that stays down', () => {
  /** The times, in whole seconds from now, at which the client sends an offer. */
  function offersOf(sim, link) {
    const start = sim.now;
    link.recording = true;
    return () =>
      link.sent
        .filter(({ channel, bytes }) => channel === 'websocket' && bytes[CLIENT_PREFIX.length] === PacketKind.offer)
        .map(({ time }) => Math.round((time - start) / 1000));
  }

  it('is replaced, less and less often, until one works, and soon again after the next outage', async () => {
    const { sim, room, client, link } = await start();
    const offers = offersOf(sim, link);
    link.udpBlocked = true;
    await sim.advance(230_000);
    const gaps = offers().map((at, index, all) => at - (all[index - 1] ?? 0));
    expect(gaps).toEqual([12, 14, 18, 26, 42, 70].map((seconds) => expect.closeTo(seconds, -0.5)));

    link.udpBlocked = false;
    await sim.advance(110_000);
    expect([client.channel, room.channelOf(sim.playerOf(client)), offers().length]).toEqual([
      'datagram',
      'datagram',
      7,
    ]);
    link.udpBlocked = true;
    await sim.advance(30_000);
    expect(offers()).toHaveLength(9);
    expect(sim.logs.filter(({ level }) => level === 'warn')).toHaveLength(1);
  });

  it('costs the server one answer a second, however often a client offers', async () => {
    const { sim, link } = await start();
    await sim.advance(1000);
    link.recording = true;
    for (let offers = 0; offers < 30; offers++) {
      link.inject(Uint8Array.of(...CLIENT_PREFIX, PacketKind.offer, 1, 97));
      await sim.advance(50);
    }
    const answers = link.received.filter(({ bytes }) => Buffer.from(bytes).includes('"type":"answer"'));
    expect(answers).toHaveLength(2);
  });
});
