import { catalog, codec, input, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { apart, FRAME_MS, frames, GRID, GRID_STEP, SPEED, stepsOf, walkingGame } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const { game, Walk } = walkingGame();
const [EAST, WEST, STILL] = [1, -1, 0].map((x) => ({ x, y: 0 }));

async function start(link = { latency: 100 }, room = {}) {
  const { sim } = await simulatedGame(game, { grid: GRID, ...room });
  const client = await sim.join(link);
  await sim.advance(1000);
  const me = client.predict(Walk);
  const walk = async (ms, keys, frameMs?) => {
    const xs = [];
    await frames(sim, ms, () => xs.push(me.update(keys).position.x), frameMs);
    return xs;
  };
  return { sim, client, me, walk, real: sim.playerOf(client).character };
}

/** Makes a client's game loop believe that time passes this many times as fast. */
function hurry(client, times) {
  const { host } = client.parts.predictors.all[0];
  const { now } = host;
  host.now = () => now() * times;
}

describe('a predicted character', () => {
  it.each([24, 60, 144, 240])('starts and turns on the frame of the input, at %d frames a second', async (fps) => {
    const { walk } = await start();
    let last = 0;
    for (const [keys, ms] of [
      [EAST, 310],
      [WEST, 170],
      [EAST, 220],
      [WEST, 130],
    ]) {
      const xs = await walk(ms, keys, 1000 / fps);
      expect(Math.sign(xs[0] - last)).toBe(keys.x);
      last = xs.at(-1);
    }
  });

  it.each([24, 60, 144])('walks evenly and stops without backing up, at %d frames a second', async (fps) => {
    const { walk, real, me } = await start();
    const walking = await walk(1030, EAST, 1000 / fps);
    for (const step of stepsOf(walking).slice(5)) expect(step).toBeCloseTo(SPEED / fps, 3);
    const stopping = await walk(1000, STILL, 1000 / fps);
    expect(Math.min(...stepsOf([walking.at(-1), ...stopping]))).toBeGreaterThan(-GRID_STEP);
    expect(apart(me.state.position, real.position)).toBeLessThan(GRID_STEP);
  });

  it.each([5, 20, 45, 120])('goes as far at %d ticks a second', async (tickRate) => {
    const { walk, real } = await start({ latency: 100 }, { tickRate });
    await walk(3000, EAST);
    await walk(1000, STILL);
    expect(Math.abs(real.position.x - SPEED * 3)).toBeLessThan(SPEED / 59);
  });

  it('starts where the room put it', async () => {
    const { sim } = await simulatedGame(game, { grid: GRID });
    sim.room.world.onCreate(MainCharacter, ({ position }) => Object.assign(position, { x: 3, y: 4 }));
    const me = (await sim.join({ latency: 100 })).predict(Walk);
    expect(me.state.position).toEqual({ x: 3, y: 4 });
    expect(me.update(STILL).position).toEqual({ x: 3, y: 4 });
  });

  it('glides to where the room pushed it, with its later inputs replayed', async () => {
    const { sim, me, walk, real } = await start();
    const xs = await walk(500, EAST);
    real.position.x += 2;
    let correction = 0;
    await frames(sim, 1500, () => {
      xs.push(me.update(EAST).position.x);
      correction = Math.max(correction, me.correction);
    });
    expect(correction).toBeCloseTo(2, 2);
    expect(Math.min(...stepsOf(xs))).toBeGreaterThan(0.1);
    expect(Math.max(...stepsOf(xs))).toBeLessThan(0.5);
    expect(xs.at(-1)).toBeCloseTo(SPEED * 2 + 2, 0);
  });

  it('jumps when the room teleports it', async () => {
    const { walk, real } = await start();
    await walk(200, STILL);
    real.position.x = 100;
    expect(new Set(await walk(500, STILL))).toEqual(new Set([0, 100]));
  });

  it('loses no input to 30% loss', async () => {
    const { sim, client, walk, real } = await start();
    sim.link(client).set({ latency: 100, jitter: 40, loss: 0.3, duplication: 0.2, reordering: 0.2 });
    await walk(4000, EAST);
    await sim.advance(2000);
    expect(real.position.x).toBeCloseTo(SPEED * 4, 0);
    expect(client.channel).toBe('datagram');
  });

  it('carries on after a reconnection, and after the datagrams stop', async () => {
    const { sim, client, me, walk, real } = await start();
    for (const spoil of [(link) => link.drop(500), (link) => Object.assign(link, { udpBlocked: true })]) {
      spoil(sim.link(client));
      await walk(4000, EAST);
      const before = real.position.x;
      await walk(1000, EAST);
      expect(real.position.x - before).toBeGreaterThan(SPEED * 0.9);
      await walk(2000, STILL);
      expect(apart(me.state.position, real.position)).toBeLessThan(GRID_STEP);
    }
    expect(client.channel).toBe('websocket');
  });

  it('is left with no lag by a stall', async () => {
    const { sim, client, me, walk, real } = await start({ latency: 100, datagrams: false });
    await walk(1000, EAST);
    const lagSeconds = () => (me.state.position.x - real.position.x) / SPEED;
    expect(lagSeconds()).toBeLessThan(0.2);
    sim.link(client).set({ latency: 1200 });
    await walk(100, EAST);
    sim.link(client).set({ latency: 100 });
    await walk(1000, EAST);
    expect(lagSeconds()).toBeGreaterThan(0.5);
    await frames(sim, 7000, () => {
      me.update(EAST);
      expect(me.correction).toBeLessThan(GRID_STEP * 2);
    });
    expect(lagSeconds()).toBeLessThan(0.2);
  });
});

describe('inputs', () => {
  it.each([true, false])('sent ten times too fast go no farther (datagrams: %s)', async (datagrams) => {
    const { sim } = await simulatedGame(game, { grid: GRID });
    const clients = [await sim.join({ latency: 60, datagrams }), await sim.join({ latency: 60, datagrams })];
    hurry(clients[1], 10);
    await sim.advance(2000);
    const [honest, hasty] = clients.map((client) => sim.playerOf(client).character);
    await frames(sim, 10_000, () => {
      for (const client of clients) client.predict(Walk).update(EAST);
      // The two may straddle a tick, and one may be a tick ahead for that alone.
      expect(hasty.position.x).toBeLessThanOrEqual(honest.position.x + SPEED / 20 + 1e-6);
    });
    expect(clients[1].parts.predictors.all[0].log.numbered).toBeGreaterThan(5900);
    expect(hasty.position.x).toBeGreaterThan(SPEED * 9.8);
    expect(hasty.position.x).toBeLessThanOrEqual(SPEED * 10);
  });

  it('from a clock that runs a little fast build up no lag', async () => {
    const { client, me, walk, real } = await start();
    hurry(client, 1.02);
    await walk(30_000, EAST);
    expect((me.state.position.x - real.position.x) / SPEED).toBeLessThan(0.5);
    await walk(4000, STILL);
    await walk(1000, EAST);
    expect((me.state.position.x - real.position.x) / SPEED).toBeLessThan(0.25);
  });

  it('are all run after a late start, and after a hidden tab', async () => {
    const { sim, client, me } = await start({ latency: 500, datagrams: false });
    const walkUncorrected = (ms) =>
      frames(sim, ms, () => {
        me.update(EAST);
        expect(me.correction).toBeLessThan(GRID_STEP * 2);
      });
    await walkUncorrected(50);
    sim.link(client).set({ latency: 100 });
    await walkUncorrected(6000);
    await sim.advance(5000);
    await walkUncorrected(6000);
  });

  describe('with a button and a schema', () => {
    const Jumper = mixin('Jumper', {
      extends: [MainCharacter],
      replicated: 'reliable',
      propagates: 'serverAuthoritative',
      fields: { jumps: codec.varUInt },
    });
    const Press = input('Press', {
      fields: { jump: codec.bool, aim: z.number().max(1000) },
      predicts: [Jumper.field.jumps],
      step(state, { jump }) {
        if (jump) state.jumps++;
      },
    });
    const jumping = catalog({ Jumper, Press });

    it('keep a tap that is shorter than a step, and run the handler after each step', async () => {
      const { sim, room } = await simulatedGame(jumping);
      const handled = [];
      room.handle(Press, ({ character }, { jump }) => jump && handled.push(character.jumps));
      const client = await sim.join({ latency: 60 });
      const me = client.predict(Press);
      await frames(sim, 1000, (frame) => me.update({ jump: frame % 47 === 20, aim: frame }), FRAME_MS / 4);
      await sim.advance(500);
      expect(handled).toEqual([1, 2, 3, 4, 5]);
      expect(me.state.jumps).toBe(5);
    });

    it.each([0, 1, 2, 3])('keep a click of one frame, %d frames after a release took its step early', async (wait) => {
      const Point = input('Point', {
        fields: { held: codec.bool, click: codec.optional(codec.struct({ x: codec.u8 })), at: codec.entityRef },
        predicts: [Jumper.field.jumps],
        step(state, { click }) {
          state.jumps = click?.x ?? state.jumps;
        },
      });
      const { sim, room } = await simulatedGame(catalog({ Jumper, Point }));
      const handled = [];
      room.handle(Point, (_, { click, at }) => click && handled.push([click.x, at?.netId]));
      const client = await sim.join({ latency: 60 });
      const me = client.predict(Point);
      const given = (frame) => {
        const clicks = frame % 41 === 20 + wait;
        return { held: frame % 41 < 19, click: clicks ? { x: frame } : undefined, at: clicks ? client.player : null };
      };
      await frames(sim, 1000, (frame) => me.update(given(frame)), FRAME_MS / 4);
      await sim.advance(500);
      expect(handled).toEqual([20, 61, 102, 143, 184, 225].map((frame) => [frame + wait, client.player.netId]));
    });

    it('that fail the schema throw on the client, and are refused from one that skips the check', async () => {
      const { sim } = await simulatedGame(jumping);
      const client = await sim.join({ latency: 60 });
      const refusals = [];
      client.onRefusal(({ code }) => refusals.push(code));
      const me = client.predict(Press);
      expect(() => me.update({ jump: true, aim: 1001 })).toThrow(/Press\.aim/);
      const { log } = client.parts.predictors.all[0];
      const { message } = log;
      log.message = { ...message, payload: { ...message.payload, schemas: [] } };
      await frames(sim, FRAME_MS, () => me.update({ jump: true, aim: 1001 }));
      await frames(sim, 100, () => me.update({ jump: false, aim: 0 }));
      await frames(sim, 300, (frame) => me.update({ jump: frame === 0, aim: 0 }));
      expect(refusals).toEqual(['invalid']);
      expect(sim.playerOf(client).character.jumps).toBe(1);
      expect(me.state.jumps).toBe(1);
    });
  });
});
