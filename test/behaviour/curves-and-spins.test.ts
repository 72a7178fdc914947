import { archetype, catalog, codec, command, field, Refusal } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { headless, listener, seededRandom, simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { frames, stepsOf } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const grid = { min: -1024, max: 1024 };
const thing = (value, options = {}) => archetype('Thing', { ...server, fields: { value }, ...options });

const about = (angle: number) => ({
  x: 0.6 * Math.sin(angle / 2),
  y: 0,
  z: 0.8 * Math.sin(angle / 2),
  w: Math.cos(angle / 2),
});
const DEGREES = 180 / Math.PI;
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, (a.z ?? 0) - (b.z ?? 0));
const degreesApart = (a, b) => {
  const dot = (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w) / Math.hypot(b.x, b.y, b.z, b.w);
  return 2 * Math.acos(Math.min(1, Math.abs(dot))) * DEGREES;
};
const anglesApart = (turn: number) => (a, b) => Math.abs((a - b) / turn - Math.round((a - b) / turn)) * 360;

/** Writes one value on each tick. A second client joins halfway, and must read just what the first does. */
function follow(declared, valueAt, gap, { ticks = 400, bounds = grid } = {}) {
  const Thing = thing(declared);
  const game = catalog({ Thing });
  const room = headless(game, { tickRate: 20, grid: bounds });
  const entity = room.world.create(Thing, { value: valueAt(0) });
  const [first, late] = [listener(game), listener(game)];
  const read = (client) => client.room.world.get(entity.netId).value;
  const result = { bytes: 0, records: 0, worst: 0 };
  room.connect((packet) => {
    // Beyond a frame's own two.
    result.bytes += packet.length - 2;
    first.receive(packet);
  });
  room.flush();
  result.bytes = 0;
  first.room.world.onChange(Thing, () => result.records++);
  for (let tick = 1; tick <= ticks; tick++) {
    if (tick === ticks / 2) room.connect(late.receive);
    entity.value = valueAt(tick);
    room.flush();
    result.worst = Math.max(result.worst, gap(read(first), entity.value));
    if (tick >= ticks / 2 && tick % 10 === 0) expect(read(late)).toEqual(read(first));
  }
  return result;
}

describe('a position that curves', () => {
  const path = field(codec.pos3).motion();

  it('needs a handful of segments for a throw of five seconds', () => {
    const thrown = (tick) => ({ x: tick * 0.3, y: tick * 1.25 - (9.8 / 2) * (tick / 20) ** 2, z: 0 });
    const { records, worst } = follow(path, thrown, distance, { ticks: 100 });
    expect(records).toBeLessThanOrEqual(6);
    expect(worst).toBeLessThanOrEqual(0.05);
  });

  it.each([
    ['a walker', 4, 0.05, 5],
    ['a missile, whose steps each differ by more than the tolerance', 40, 0.06, 3],
  ])('costs a fraction of position() on the circle of %s', (_, radius, veer, times) => {
    const circle = (tick) => ({ x: radius * Math.cos(tick * veer), y: 1, z: radius * Math.sin(tick * veer) });
    const { bytes, worst } = follow(path, circle, distance);
    expect(bytes * times).toBeLessThan(follow(field(codec.pos3).position(), circle, distance).bytes);
    expect(worst).toBeLessThanOrEqual(0.05);
  });

  it('shares a record with packed fields', async () => {
    const Thing = archetype('Thing', { ...server, fields: { lit: codec.bool, value: path } });
    const { sim, world } = await simulatedGame(catalog({ Thing }), { grid });
    const entity = world.create(Thing);
    await sim.join();
    for (let tick = 0; tick < 60; tick++) {
      Object.assign(entity, {
        lit: !entity.lit,
        value: { x: 4 * Math.cos(tick / 9), y: 4 * Math.sin(tick / 9), z: 0 },
      });
      await sim.tick();
      sim.assertConverged();
    }
  });

  it.each([16, 24, 32])('stays within its tolerance on a grid of %i bits, whatever it does', (bits) => {
    const random = seededRandom(bits);
    const by = (size) => (random() * 2 - 1) * size;
    const inGrid = (at) => Math.max(-100, Math.min(100 - 200 / 2 ** bits, at));
    const gap = (seen, { x, y }) => distance(seen, { x: inGrid(x), y: inGrid(y) });
    for (const options of [{}, { teleport: 3, maxAge: 0.5 }, { tolerance: 0.003, maxAge: 3000 }, { tolerance: 9 }]) {
      let [at, speed, heading, veer, push] = [{ x: 90, y: 0 }, 0, 0, 0, 0];
      const wander = () => {
        if (random() < 0.04) [speed, veer, push] = [by(2) ** 3, by(0.3), by(0.1)];
        if (random() < 0.01 || Math.hypot(at.x, at.y) > 160) at = { x: by(100), y: by(100) };
        [heading, speed] = [heading + veer, speed + push];
        return (at = { x: at.x + Math.cos(heading) * speed, y: at.y + Math.sin(heading) * speed });
      };
      const bounds = { min: -100, max: 100, bits };
      const { worst } = follow(field(codec.pos2).motion(options), wander, gap, { ticks: 1000, bounds });
      expect(worst).toBeLessThanOrEqual(options.tolerance ?? 0.05);
    }
  });
});

it('gathers no error on a client whose engine rounds Math.sin and its like in another way', () => {
  const names = ['sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'atan2', 'exp', 'log', 'pow', 'cbrt', 'hypot'];
  const exact = Object.fromEntries(names.map((name) => [name, Math[name]]));
  const skewed = Object.fromEntries(names.map((name) => [name, (...args) => exact[name](...args) * (1 - 1e-9)]));
  const elsewhere = (run) => {
    Object.assign(Math, skewed);
    try {
      return run();
    } finally {
      Object.assign(Math, exact);
    }
  };
  const fields = { at: field(codec.pos2).motion(), value: field(codec.quat3).motion() };
  const Thing = archetype('Thing', { ...server, fields });
  const game = catalog({ Thing });
  const room = headless(game, { grid: { ...grid, bits: 32 } });
  const entity = room.world.create(Thing);
  const [alike, other] = [listener(game), listener(game)];
  const read = (client) => {
    const { at, value } = client.room.world.get(entity.netId);
    return { at, value };
  };
  room.connect(alike.receive);
  room.connect((packet) => elsewhere(() => other.receive(packet)));
  for (let tick = 0; tick < 300; tick++) {
    entity.at = { x: 9 * Math.cos(tick / 9), y: 9 * Math.sin(tick / 7) };
    entity.value = about(4 * Math.sin(tick / 30));
    room.flush();
    const [expected, { at, value }] = [read(alike), elsewhere(() => read(other))];
    expect(at).toEqual(expected.at);
    expect(Math.abs(value.w - expected.value.w)).toBeLessThan(1e-8);
  }
});

describe('a motion that cannot be foreseen', () => {
  const scripts = {
    jitter: (by) => () => ({ x: by(0.1), y: by(0.1), z: by(0.1) }),
    'a random walk': (by) => (_, last) => ({ x: last.x + by(0.3), y: 0, z: last.z + by(0.3) }),
    'a teleport on every tick': (by) => () => ({ x: by(500), y: 0, z: by(500) }),
    'a hop now and then': (by) => (tick, last) => (tick % 4 ? last : { x: last.x + by(9), y: 0, z: last.z + by(9) }),
    'a step on every other tick': () => (tick) => ({ x: Math.floor(tick / 2), y: 0, z: Math.floor(tick / 2) / 3 }),
    'a short step on every third': () => (tick) => ({
      x: Math.floor(tick / 3) / 10,
      y: 0,
      z: Math.floor(tick / 3) / 30,
    }),
  };
  const play = (script) => {
    const random = seededRandom(3);
    const next = script((size) => (random() * 2 - 1) * size);
    let last = { x: 0, y: 0, z: 0 };
    return (tick) => (last = next(tick, last));
  };

  it.each(Object.keys(scripts).flatMap((name) => [16, 24].map((bits) => [name, bits])))(
    'costs at most a quarter more than position(), for %s on %i bits',
    (name, bits) => {
      const [moving, placed] = ['motion', 'position'].map((kind) =>
        follow(field(codec.pos3)[kind](), play(scripts[name]), distance, { bounds: { ...grid, bits } }),
      );
      expect(moving.bytes).toBeLessThan(placed.bytes * 1.25);
      expect(moving.worst).toBeLessThanOrEqual(0.05);
    },
  );

  it.each([1, 4])('costs little more than a bare rotation, for one that snaps about every %i ticks', (period) => {
    const snapping = (tick) => about(Math.floor(tick / period) ** 2);
    const [spun, bare] = [field(codec.quat3).motion(), codec.quat3].map((each) => follow(each, snapping, degreesApart));
    expect(spun.bytes).toBeLessThan(bare.bytes * 1.25);
    expect(spun.worst).toBeLessThanOrEqual(2);
  });

  it.each([0.3, 0.004])('is followed again once it goes steadily, by %f a tick', (step) => {
    const shaking = play(scripts.jitter);
    const calming = (tick) => (tick < 20 ? shaking(tick) : { x: tick * step, y: 0, z: 0 });
    expect(follow(field(codec.pos3).motion(), calming, distance).records).toBeLessThan(32);
    const turning = (tick) => about(tick < 20 ? tick ** 2 : tick * step);
    expect(follow(field(codec.quat3).motion(), turning, degreesApart).records).toBeLessThan(32);
  });
});

describe('a spin', () => {
  it.each([
    ['quat3', codec.quat3, about, degreesApart],
    [
      'quat3 of another length',
      codec.quat3,
      (angle) => ({ x: 0, y: 3 * Math.sin(angle / 2), z: 0, w: 3 * Math.cos(angle / 2) }),
      degreesApart,
    ],
    ['angle', codec.angle(16), (angle) => angle, anglesApart(2 * Math.PI)],
    ['quantizeAngle', codec.quantizeAngle(16), (angle) => (angle * DEGREES) % 360, anglesApart(360)],
  ])('of a %s is sent once for each maxAge while it is steady, and keeps its tolerance', (_, of, turnedBy, gap) => {
    const declared = field(of).motion({ tolerance: 0.6 });
    const steady = follow(declared, (tick) => turnedBy(tick * 0.13), gap);
    expect(steady.records).toBe(4);
    const swaying = follow(declared, (tick) => turnedBy(4 * Math.sin(tick / 30)), gap);
    expect(swaying.records).toBeLessThan(200);
    expect(Math.max(steady.worst, swaying.worst)).toBeLessThanOrEqual(0.6 + 1e-6);
    expect(swaying.worst).toBeGreaterThan(0.5);
  });

  async function spinning(options = {}) {
    const Thing = archetype('Thing', {
      ...server,
      fields: { at: field(codec.pos2).motion(), value: field(codec.quat3).motion({ tolerance: 0.5 }) },
      ...options,
    });
    const Fumble = command('Fumble');
    const { sim, room, world } = await simulatedGame(catalog({ Thing, Fumble }), { grid });
    const entity = world.create(Thing);
    const spin = { angle: 0, step: 0.2 };
    room.onTick = () => void (spin.step && (entity.value = about((spin.angle += spin.step))));
    return { sim, room, world, Thing, Fumble, entity, spin };
  }

  it.each(['reliable', 'unreliable'])(
    'that is %s is drawn evenly, and ends exactly where it stops',
    async (replicated) => {
      const { sim, entity, spin } = await spinning({ replicated });
      const client = await sim.join({ latency: 80, jitter: 5, loss: 0.05 });
      await sim.advance(2000);
      const copy = client.world.get(entity.netId);
      client.smooth(copy);
      await sim.advance(500);
      const drawn = [];
      await frames(sim, 6000, () => drawn.push({ ...client.smooth(copy).value }), 10);
      const steps = drawn.slice(1).map((each, i) => degreesApart(each, drawn[i]) / DEGREES);
      expect(Math.min(...steps)).toBeGreaterThan(0.04 * 0.85);
      expect(Math.max(...steps)).toBeLessThan(0.04 * 1.15);
      spin.step = 0;
      await sim.settle();
      await frames(sim, 1500, () => client.smooth(copy).value);
      expect(client.smooth(copy).value).toEqual(copy.value);
      expect(degreesApart(copy.value, entity.value)).toBeLessThan(0.275);
    },
  );

  it('is drawn the short way round, as an angle that passes half a turn', async () => {
    const Thing = thing(field(codec.angle(8)).motion());
    const { sim, room, world } = await simulatedGame(catalog({ Thing }));
    const entity = world.create(Thing);
    room.onTick = () => void (entity.value += 0.5);
    const client = await sim.join();
    await sim.advance(1000);
    const drawn = [];
    await frames(sim, 2000, () => drawn.push(client.smooth(client.world.get(entity.netId)).value), 10);
    expect(Math.max(...drawn.map(Math.abs))).toBeLessThanOrEqual(Math.PI);
    for (const step of stepsOf(drawn.slice(30))) expect(anglesApart(2 * Math.PI)(step, 0.1)).toBeLessThan(1);
  });

  it('jumps with a teleport of its entity', async () => {
    const { sim, world, entity, spin } = await spinning();
    spin.step = 0;
    const client = await sim.join();
    const drawn = [];
    const draw = () =>
      drawn.push(Math.round(degreesApart(client.smooth(client.world.get(entity.netId)).value, about(0))));
    await frames(sim, 500, draw, 10);
    world.teleport(entity, { x: 1, y: 1 });
    entity.value = about(Math.PI / 2);
    await frames(sim, 500, draw, 10);
    expect([...new Set(drawn)]).toEqual([0, 90]);
  });

  it('stops being drawn when it is outdated for a client that is behind, and goes on once that has caught up', async () => {
    const Thing = thing(field(codec.quat3).motion());
    const { sim, room, world } = await simulatedGame(catalog({ Thing }), { bytesPerSecond: 800 });
    const things = Array.from({ length: 200 }, () => world.create(Thing));
    const client = await sim.join({ latency: 60 });
    await sim.until(() => client.synced, 60_000);
    let [angle, step] = [0, 0.01];
    room.onTick = () => {
      angle += step;
      for (const each of things) each.value = about(angle);
    };
    const signed = ({ value: { x, w } }) => 2 * Math.atan(x / 0.6 / w);
    const drawn = () => [...client.drawn.query(Thing)].map(signed);
    await frames(sim, 4500, drawn, 50);
    const turnedAt = angle;
    step = -0.01;
    let [farthest, newest] = [0, 0];
    await frames(
      sim,
      2500,
      () => {
        farthest = Math.max(farthest, ...drawn());
        newest = Math.max(newest, ...[...client.world.query(Thing)].map(signed));
      },
      50,
    );
    // It is outdated once it is two degrees off, and is then followed for five ticks.
    expect(newest - turnedAt).toBeGreaterThan(0.3);
    expect(farthest - turnedAt).toBeLessThan(0.05 + 2 / DEGREES);
    await frames(sim, 2000, drawn, 50);
    expect(Math.max(...drawn().map((each) => Math.abs(each - angle)))).toBeLessThan(0.1);
  });

  it('goes on from where it was after a restart, and after travel', async () => {
    const Thing = thing(field(codec.quat3).motion({ tolerance: 0.5 }), { saved: true });
    class Mill extends replicatedRoom(catalog({ Thing })) {
      static worldOf = () => 'mill';
      onTick() {
        for (const each of this.world.query(Thing))
          each.value = about(2 * Math.atan2(each.value.x / 0.6, each.value.w) + 0.01);
      }
    }
    class Wild extends Mill {
      static worldOf = () => null;
    }
    const sim = await simulate({ mill: Mill, wild: Wild });
    onTestFinished(() => sim.close());
    const client = await sim.join('mill');
    let last = about(1);
    const expectToGoOn = async () => {
      await sim.tick(20);
      const { value } = sim.roomOf(client).world.query(Thing).first();
      expect(value.w).toBeLessThan(last.w - 0.03);
      expect(degreesApart(client.world.query(Thing).first().value, value)).toBeLessThanOrEqual(0.5);
      last = { ...value };
    };
    sim.rooms.mill.world.create(Thing, { value: last });
    await expectToGoOn();
    await sim.restart(sim.rooms.mill);
    await sim.until(() => client.status === 'connected');
    await expectToGoOn();
    sim.rooms.mill.world.create(Thing, { value: last }, { parent: sim.playerOf(client) });
    await sim.until(sim.rooms.mill.travel(sim.playerOf(client), 'wild'));
    await expectToGoOn();
  });

  it('sends nothing for a write that is undone', async () => {
    const { sim, room, Thing, Fumble, entity } = await spinning();
    room.handle(Fumble, () => {
      entity.value = about(2);
      throw new Refusal('no');
    });
    const client = await sim.join();
    await sim.tick(5);
    const heard = [];
    client.world.onChange(Thing, () => heard.push('change'));
    client.onRefusal(({ code }) => heard.push(code));
    client.send(Fumble);
    await sim.tick(10);
    expect(heard).toEqual(['no']);
    sim.assertConverged();
  });

  it('is followed by a client whose own catalog has a plain rotation, or that has none', async () => {
    const { sim, entity } = await spinning();
    const clients = [
      await sim.join({ catalog: catalog({ Thing: thing(codec.quat3) }) }),
      await sim.join({ catalog: null }),
    ];
    for (let tick = 0; tick < 20; tick++) {
      await sim.tick();
      for (const { world } of clients)
        expect(degreesApart(world.get(entity.netId).value, entity.value)).toBeLessThan(0.5);
    }
  });

  it('reaches others from an owner who writes it, and stands still for that owner', async () => {
    const { sim, world, Thing, entity, spin } = await spinning({ propagates: 'ownershipBased' });
    const [owner, watcher] = [await sim.join(), await sim.join()];
    await sim.tick(5);
    spin.step = 0;
    world.transfer(entity, sim.playerOf(owner));
    await sim.tick(3);
    const mine = owner.world.get(entity.netId);
    expect(degreesApart(mine.value, entity.value)).toBeLessThan(0.275);
    let records = 0;
    watcher.world.onChange(Thing, () => records++);
    for (let tick = 0; tick < 200; tick++) {
      mine.override(Thing.field.value, about(tick * 0.1));
      await sim.tick();
      expect(degreesApart(watcher.world.get(entity.netId).value, entity.value)).toBeLessThanOrEqual(0.5);
    }
    expect(records).toBeLessThan(50);
    await sim.settle();
  });
});
