import { archetype, catalog, codec, field, input, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { apart, frames, GRID, GRID_STEP, SPEED, stepsOf } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Body = mixin('Body', {
  ...server,
  extends: [MainCharacter],
  fields: {
    position: field(codec.pos2).motion({ teleport: 30 }),
    heading: field(codec.f32).heading(),
    rotation: codec.quat3,
    pace: field(codec.u8).default(SPEED),
    gold: field(codec.u8).owner(),
    touched: codec.entityRef,
  },
});
const Wall = archetype('Wall', { ...server, fields: { x: codec.u8, secret: field(codec.u8).notSent() } });
const { position, heading, rotation, pace, gold, touched } = Body.field;
const fields = { x: codec.snorm(8), target: codec.entityRef };
const [EAST, STILL] = [1, 0].map((x) => ({ x, target: null }));

const walking = (name = 'Walk') =>
  input(name, {
    fields,
    predicts: [position],
    step: ({ position }, { x }, seconds) => void (position.x += x * SPEED * seconds),
  });

async function start(Move, more = {}, link = {}) {
  const { sim, room, world } = await simulatedGame(
    catalog({ Body, Wall, Move, ...more }),
    { grid: GRID },
    { quiet: true },
  );
  const client = await sim.join({ latency: 100, ...link });
  await sim.advance(500);
  const me = client.predict(Move);
  const mismatches = [];
  me.onMismatch((mismatch) => mismatches.push(mismatch));
  const hold = async (ms, keys = EAST) => {
    const states = [];
    await frames(sim, ms, () => states.push(me.update(keys)));
    return states;
  };
  const warnings = () => sim.logs.filter(({ msg }) => /keeps predicting/.test(msg)).map(({ msg }) => msg);
  const player = sim.playerOf(client);
  return { sim, room, world, client, me, player, real: player.character, hold, mismatches, warnings };
}

describe("a step's context", () => {
  const Move = input('Move', {
    fields,
    predicts: [position, touched],
    reads: [Wall.field.x, pace],
    step(body, { x, target }, seconds, context) {
      body.position.x += x * body.pace * seconds * (context.area === 'ice' ? 2 : 1);
      body.position.y = context.read(target, Wall)?.x ?? 0;
      for (const wall of context.query(Wall)) {
        if (body.position.x < wall.x) continue;
        body.position.x = wall.x;
        body.touched = wall;
      }
    },
  });

  it("has the area, other entities and the body's own fields, alike on both ends", async () => {
    const { sim, world, client, me, player, real, hold, mismatches } = await start(Move);
    const wall = world.create(Wall, { x: 10 });
    world.move(player, world.createArea('ice'));
    real.pace = 3;
    await sim.advance(300);
    expect((await hold(1000)).at(-1).position.x).toBeCloseTo(6, 0);
    const states = await hold(1500, { x: 1, target: client.world.get(wall.netId) });
    expect(Math.max(...states.map(({ position }) => position.x))).toBeCloseTo(10, 6);
    expect([{ ...real.position }, real.touched, me.state.touched.netId]).toEqual([{ x: 10, y: 10 }, wall, wall.netId]);
    expect(mismatches).toEqual([]);
  });

  it('gives each player the fields of their own body', async () => {
    const { sim, me, real, mismatches } = await start(Move);
    const other = await sim.join();
    const second = sim.playerOf(other).character;
    [real.pace, second.pace] = [2, 5];
    await sim.advance(300);
    const them = other.predict(Move);
    await frames(sim, 1000, () => [me, them].map((each) => each.update(EAST)));
    await frames(sim, 500, () => [me, them].map((each) => each.update(STILL)));
    expect([real, second].map(({ position }) => Math.round(position.x))).toEqual([2, 5]);
    expect(mismatches).toEqual([]);
  });

  it('has nothing that the player is not shown', async () => {
    const { sim, world, real, hold } = await start(Move);
    const hidden = world.create(Wall, { x: 1 }, { visibleTo: 'owner' });
    world.create(Wall, { x: 2 }, { visibleTo: () => false });
    world.create(Wall, { x: 3 }, { scope: world.createArea('cave') });
    real.touched = hidden;
    await sim.advance(300);
    await hold(1000);
    expect([real.position.x > 5, real.touched]).toEqual([true, hidden]);
  });

  it.each([
    ['its audience', (world, wall) => world.showTo(wall, 'owner')],
    ['its team', (world, wall) => world.showTo(wall, { team: 'red' })],
    ['its rule', (_, wall) => (wall.secret = 1)],
    ['its scope', (world, wall) => world.move(wall, world.createArea('cave'))],
  ])('does not have what a handler has just hidden by %s', async (_, hide) => {
    const { sim, world, client, real, hold } = await start(Move);
    const wall = world.create(Wall, { x: 100 }, { visibleTo: (_, { secret }) => secret === 0 });
    await sim.advance(300);
    const aimed = { x: 0, target: client.world.get(wall.netId) };
    await hold(500, aimed);
    expect(real.position.y).toBe(100);
    hide(world, wall);
    wall.x = 42;
    await sim.tick();
    expect(real.position.y).toBe(0);
  });

  it('still has the walls while its player is dropped', async () => {
    const Slide = input('Slide', { ...Move.options, idle: (last) => last });
    const { sim, world, client, real, hold } = await start(Slide);
    world.create(Wall, { x: 10 });
    world.create(Wall, { x: 8 }, { visibleTo: 'owner' });
    await hold(300);
    sim.link(client).drop(5000);
    await sim.advance(3000);
    expect([client.status, real.position.x]).toEqual(['reconnecting', 10]);
  });

  it.each([
    ['a field of its body', (body) => body.pace, /not given "pace" of its body/],
    ['a field of its input', (_, keys) => keys.y, /not given "y" of its input/],
    ['a field of a query', (_, __, context) => context.query(Wall)[0].secret, /not given "secret" of that entity/],
    ['a field of a reference', (_, { target }) => target.secret, /not given "secret" of that entity/],
    ['a field that its body lacks', (body) => body.x, /not given "x" of its body/],
    ['a write to another entity', (_, { target }) => (target.x = 1), /may only read "x"/],
    ['a write to a field that is not predicted', (body) => (body.gold = 1), /not given "gold"/],
  ])('makes an error on both ends of %s, and the step changes nothing', async (_, reach, message) => {
    const Reach = input('Reach', {
      fields,
      predicts: [position],
      reads: [Wall.field.x],
      step(body, keys, _, context) {
        body.position.x++;
        body.position.y += reach(body, keys, context);
      },
    });
    const errors = [];
    const { sim, world, client, me, real } = await start(
      Reach,
      {},
      { log: { warn() {}, error: (error) => errors.push(error) } },
    );
    const wall = world.create(Wall, { secret: 9 });
    await sim.advance(300);
    expect(() => me.update({ x: 0, target: client.world.get(wall.netId) })).toThrow(message);
    await sim.advance(500);
    expect(sim.logs.find(({ level }) => level === 'error').err.message).toMatch(message);
    expect([real.position.x, me.state.position.x, wall.x]).toEqual([0, 0, 0]);
  });

  it.each([
    [{ reads: [Wall.field.secret] }, /Wall.secret.*send it to everyone/],
    [{ reads: [gold] }, /Body.gold.*send it to everyone/],
    [{ reads: ['x'] }, /by their tokens/],
    [{ controls: Wall }, /Body.position.*extend Wall/],
    [{ controls: archetype('Boat', { replicated: true }) }, /Boat.*controls it/],
    [{ controls: 'Wall' }, /controls is an archetype/],
    [{ riders: [pace] }, /reference fields/],
    [{ facing: heading }, /facing is a predicted/],
  ])('is checked as it is declared (%#)', (options, message) => {
    const declared = () => input('Move', { fields, predicts: [position], step() {}, ...options });
    expect(() => catalog({ Body, Wall, Move: declared() })).toThrow(message);
  });
});

describe('two inputs that predict one field', () => {
  const [Walk, Run] = [walking(), walking('Run')];

  it.each([
    ['at once', () => [true, true]],
    ['in bursts that overlap', (frame) => [frame % 40 < 30, (frame + 20) % 40 < 30]],
  ])('move it no faster than one, when they are sent %s', async (_, sends) => {
    const { sim, client, real } = await start(Walk, { Run });
    const xs = [];
    await frames(sim, 10_000, (frame) => {
      for (const [i, each] of [Walk, Run].entries()) if (sends(frame)[i]) client.predict(each).update(EAST);
      if (frame % 30 === 0) xs.push(real.position.x);
    });
    expect(real.position.x).toBeGreaterThan(SPEED * 9);
    expect(real.position.x).toBeLessThanOrEqual(SPEED * 10.1);
    expect(Math.max(...stepsOf(xs))).toBeLessThan((SPEED / 2) * 1.4);
  });

  it('do not hinder each other if one only reads it', async () => {
    const Aim = input('Aim', {
      fields,
      predicts: [position, heading],
      step: (body, { x }) => void (body.heading = body.position.y + x),
    });
    const { sim, client, me, real, mismatches, warnings } = await start(Walk, { Aim });
    await frames(sim, 1000, () => [me.update(EAST), client.predict(Aim).update(EAST)]);
    await frames(sim, 1000, () => [me.update(STILL), client.predict(Aim).update(EAST)]);
    expect(real.position.x).toBeCloseTo(SPEED, 0);
    expect(real.heading).toBe(1);
    expect([mismatches, warnings()]).toEqual([[], []]);
  });
});

describe('a mismatch', () => {
  it('names the field, the input and both values, and one push is not warned of', async () => {
    const { real, hold, mismatches, warnings } = await start(walking());
    await hold(1000);
    real.position.y = 2;
    await hold(3000);
    const x = expect.closeTo(mismatches[0].predicted.x, 2);
    expect(mismatches).toEqual([
      { field: 'position', input: EAST, number: expect.any(Number), predicted: { x, y: 0 }, actual: { x, y: 2 } },
    ]);
    expect(mismatches[0].actual.x).toBeCloseTo((mismatches[0].number * SPEED) / 60, 2);
    expect(warnings()).toEqual([]);
  });

  it.each([
    ['struct', codec.struct({ a: codec.f32, b: codec.bool }), (a) => ({ a, b: true }), (value) => value.a],
    ['list', codec.list(codec.f32, 0, 2), (a) => [1, a], (value) => value[1]],
    ['nullable', codec.nullable(codec.pos2), (x) => ({ x, y: 0 }), (value) => value?.x],
    [
      'union',
      codec.union('kind', { idle: {}, dash: { left: codec.f32 } }),
      (left) => ({ kind: 'dash', left }),
      (value) => value.left,
    ],
  ])('is no rounding inside a %s, and is a push there', async (_, held, wrap, unwrap) => {
    const Holder = mixin('Holder', { ...server, extends: [MainCharacter], fields: { held } });
    const Count = input('Count', {
      fields,
      predicts: [Holder.field.held],
      step: (body, _, seconds) => void (body.held = wrap((unwrap(body.held) ?? 0) + seconds * 1.1)),
    });
    const { real, hold, mismatches } = await start(Count, { Holder });
    await hold(1500);
    expect(mismatches).toEqual([]);
    real.held = wrap(9);
    await hold(500);
    expect(mismatches.map(({ field }) => field)).toEqual(['held']);
  });

  it('that keeps coming is warned of once', async () => {
    let calls = 0;
    const Impure = input('Impure', {
      fields,
      predicts: [position, pace],
      step: ({ position }) => void (position.x += (calls++ % 7) / 30),
    });
    const { hold, warnings } = await start(Impure);
    await hold(5000);
    expect(warnings()).toEqual([expect.stringMatching(/^Impure keeps predicting "position" wrongly/)]);
  });
});

describe('prediction', () => {
  it('leaves its body drawn where the room has it once the game stops calling update', async () => {
    const { sim, client, me, real } = await start(walking());
    const drawn = () => client.smooth(client.character).position.x;
    await frames(sim, 1000, () => [me.update(EAST), drawn()]);
    const xs = [];
    await frames(sim, 1000, () => xs.push(drawn()));
    expect(Math.max(...xs)).toBeLessThan(real.position.x + 0.06);
    expect(xs.at(-1)).toBeCloseTo(real.position.x, 2);
  });

  it.each([NaN, Infinity])('skips a step that gives %d', async (bad) => {
    const Risky = input('Risky', {
      fields,
      predicts: [position],
      step: ({ position }, { x }, seconds) => void (position.x += x ? SPEED * seconds : bad),
    });
    const { sim, real, hold } = await start(Risky);
    const states = [...(await hold(500)), ...(await hold(17, STILL)), ...(await hold(500))];
    expect(Math.min(...stepsOf(states.map(({ position }) => position.x)))).toBeGreaterThanOrEqual(0);
    expect(states.at(-1).position.x).toBeCloseTo(SPEED, 0);
    expect(real.position.x).toBeGreaterThan(SPEED * 0.8);
    expect(sim.logs.some(({ err }) => /Risky.position.*finite/.test(err?.message))).toBe(true);
  });

  const Turn = input('Turn', {
    fields,
    predicts: [heading, rotation],
    step(body, { x }, seconds) {
      const turned = body.heading + x * 3 * seconds;
      body.heading = Math.atan2(Math.sin(turned), Math.cos(turned));
      body.rotation = { x: 0, y: 0, z: Math.sin(body.heading / 2), w: Math.cos(body.heading / 2) };
    },
  });

  it('recovers from a value of the room that is not finite for a tick', async () => {
    const { real, hold } = await start(Turn);
    await hold(300);
    real.heading = NaN;
    await hold(100);
    real.heading = 1;
    await hold(1000);
    expect((await hold(1500, STILL)).at(-1).heading).toBeCloseTo(real.heading, 3);
  });

  it('turns a heading() the short way round, and smooths a rotation', async () => {
    const { real, hold } = await start(Turn);
    const states = await hold(500);
    real.heading += 2.5;
    states.push(...(await hold(2500)));
    const angles = [({ heading }) => heading, ({ rotation }) => 2 * Math.atan2(rotation.z, rotation.w)];
    for (const angleOf of angles) {
      const turns = stepsOf(states.map(angleOf)).map((turn) => Math.atan2(Math.sin(turn), Math.cos(turn)));
      expect(Math.min(...turns)).toBeGreaterThan(0.04);
      expect(Math.max(...turns)).toBeLessThan(0.5);
      expect(turns.reduce((sum, turn) => sum + turn)).toBeCloseTo(3 * 3 + 2.5, 0);
    }
  });

  it.each([
    ['a stall of the server', ({ sim }) => sim.stall(3000)],
    ['a rise in latency', ({ sim, client }) => sim.link(client).set({ latency: 700 })],
    ['a fall in latency', ({ sim, client }) => sim.link(client).set({ latency: 20 })],
  ])('recovers from %s', async (_, upset) => {
    const scene = await start(walking(), {}, { latency: 300 });
    const { sim, client, me, real, hold, mismatches, warnings } = scene;
    await hold(1000);
    upset(scene);
    await hold(12_000);
    mismatches.length = 0;
    for (const step of stepsOf((await hold(2000)).map(({ position }) => position.x)))
      expect(step).toBeCloseTo(SPEED / 60, 2);
    const latency = client.ping / 1000;
    expect((me.state.position.x - real.position.x) / SPEED).toBeLessThan(latency / 2 + 0.2);
    await hold(2000, STILL);
    expect(apart(me.state.position, real.position)).toBeLessThan(GRID_STEP);
    expect([mismatches, warnings(), sim.room.stats.errors]).toEqual([[], [], 0]);
  });
});
