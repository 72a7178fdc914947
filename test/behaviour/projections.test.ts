import { archetype, catalog, codec, computed, field, listOf, local, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const thing = (fields, options = {}) => archetype('Thing', { ...server, fields, ...options });
const degrees = (angle) => (angle * Math.PI) / 180;

/** One entity, with a client that owns it and one that only sees it. */
async function start(Thing, values = {}, game = catalog({ Thing })) {
  const { sim, room, world } = await simulatedGame(game, { grid: { min: -128, max: 128 } }, { quiet: true });
  const [owner, other] = [await sim.join(), await sim.join({ recording: true })];
  const entity = world.create(Thing, values, { owner: sim.playerOf(owner) });
  await sim.tick(2);
  const bytes = () => sim.link(other).received.reduce((sum, packet) => sum + packet.bytes.length, 0);
  /** The bytes that the other client gets for a write. */
  const costOf = async (write) => {
    const before = bytes();
    write();
    await sim.tick();
    return bytes() - before;
  };
  const [mine, seen] = [owner, other].map((client) => client.world.get(entity.netId));
  return { sim, room, world, entity, mine, seen, other, costOf };
}
const namesOf = (entity) => Object.keys(entity.toJSON()).slice(1);

describe('plain', () => {
  it('may take another codec and name, and leaves the stored value alone', async () => {
    const Thing = thing({ speed: field(codec.f64).replicate(codec.quant(0, 256, 8), { name: 'pace' }) });
    const { entity, seen, costOf } = await start(Thing, { speed: 3.3 });
    expect([entity.speed, seen.pace, namesOf(seen)]).toEqual([3.3, 3, ['pace']]);
    expect(await costOf(() => (entity.speed = 3.4))).toBe(0);
    await costOf(() => (entity.speed = 3.6));
    expect(seen.pace).toBe(4);
  });

  it('sends a whole group when one of its fields is sent, and with it what a threshold held back', async () => {
    const vitals = { group: 'vitals' };
    const Thing = thing({ a: field(codec.u8).replicate(vitals), b: field(codec.f64).replicate(vitals), c: codec.f64 });
    const { entity, seen, costOf } = await start(Thing);
    expect(await costOf(() => Object.assign(entity, { b: 0.01, c: 0.01 }))).toBe(0);
    await costOf(() => entity.a++);
    expect([seen.a, seen.b, seen.c]).toEqual([1, 0.01, 0]);
  });
});

describe('not sent', () => {
  it('stays on the server', async () => {
    const Thing = thing({ secret: field(codec.u8).notSent(), plans: listOf(codec.u8).notSent() });
    const { entity, mine, costOf } = await start(Thing, { secret: 1 });
    expect(await costOf(() => entity.plans.add(entity.secret++))).toBe(0);
    expect([entity.secret, [...entity.plans], namesOf(mine), mine.secret]).toEqual([2, [1], [], undefined]);
  });
});

describe('on enter', () => {
  it('is sent as the entity comes into view, with the value that it has then', async () => {
    const Thing = thing({
      breed: field(codec.u8).onEnter(),
      marks: listOf(codec.u8).onEnter(),
      name: field(codec.str(8)).onEnter(),
      age: codec.u8,
    });
    const { sim, entity, seen, costOf } = await start(Thing, { breed: 1, marks: [1], name: 'a' });
    const change = () => Object.assign(entity, { breed: 2, name: 'b' }).marks.add(2);
    expect(await costOf(change)).toBe(0);
    await costOf(() => entity.age++);
    expect(seen.toJSON()).toMatchObject({ breed: 1, marks: [1], name: 'a', age: 1 });
    const late = await sim.join();
    expect(late.world.get(entity.netId).toJSON()).toMatchObject({ breed: 2, marks: [1, 2], name: 'b' });
  });
});

describe('owner', () => {
  it('reaches the owner alone, beside a public fraction of it', async () => {
    const Thing = thing({
      health: field(codec.i32).fraction('max', { name: 'hp' }).owner(codec.varUInt),
      max: field(codec.i32).notSent(),
    });
    const { entity, mine, seen, costOf } = await start(Thing, { health: 60_001, max: 100_000 });
    expect(await costOf(() => entity.health--)).toBe(0);
    expect([mine.health, mine.hp, seen.health, seen.hp]).toEqual([60_000, 0.6, undefined, 0.6]);
  });
});

describe('fraction', () => {
  it.for([8, 16, 32])('of %i bits follows both fields, within 0 and 1', async (bits) => {
    const Thing = thing({ health: field(codec.f64).fraction('max', { bits }), max: field(codec.i32).notSent() });
    const { entity, seen, costOf } = await start(Thing, { health: 30, max: 100 });
    for (const [values, share] of [
      [{}, 0.3],
      [{ health: 31 }, 0.31],
      [{ max: 40 }, 0.775],
      [{ max: 10 }, 1],
      [{ max: 0 }, 0],
      [{ health: -5, max: -10 }, 0],
      [{ max: 10 }, 0],
      [{ health: NaN }, 0],
    ]) {
      await costOf(() => Object.assign(entity, values));
      expect(Math.abs(seen.health - share)).toBeLessThanOrEqual(0.5001 / (2 ** bits - 1));
    }
  });

  it.for([8, 16, 24, 32])('of %i bits reads 0 only when empty, and 1 only when full', async (bits) => {
    const Thing = thing({ health: field(codec.f64).fraction('max', { bits }), max: field(codec.f64).notSent() });
    const { entity, seen, costOf } = await start(Thing, { max: 1e12 });
    const step = 1 / (2 ** bits - 1);
    for (const [health, share] of [
      [Number.MIN_VALUE, step],
      [0, 0],
      [1, step],
      [1e12, 1],
      [1e12 - 1, 1 - step],
    ]) {
      await costOf(() => (entity.health = health));
      expect(seen.health).toBeCloseTo(share, 14);
    }
  });

  it('takes bigints, and its mixin’s prefix', async () => {
    const wide = field(codec.u32).bigint();
    const Purse = mixin('Purse', {
      ...server,
      fields: { gold: wide.fraction('most', { name: 'full' }), most: wide.notSent() },
    });
    const Thing = archetype('Thing', { replicated: true, includes: [[Purse, 'purse']] });
    const { seen } = await start(Thing, { purseGold: 2n ** 60n, purseMost: 5n * 2n ** 60n });
    expect([namesOf(seen), seen.purseFull]).toEqual([['purseFull'], 0.2]);
  });
});

describe('heading', () => {
  it.for([
    ['radians', codec.f64, degrees],
    ['degrees', codec.quantizeAngle(16), Number],
  ])('in %s waits for its tolerance, the short way round, and then settles', async ([, stored, unit]) => {
    const Thing = thing({ yaw: field(stored).heading() });
    const { sim, entity, seen, costOf } = await start(Thing, { yaw: unit(179.5) });
    const expectSeen = (angle) => expect(Math.abs(seen.yaw - unit(angle))).toBeLessThan(unit(0.003));
    expect(await costOf(() => (entity.yaw = unit(-179)))).toBe(0);
    await costOf(() => (entity.yaw = unit(182)));
    expectSeen(-178);
    expect(await costOf(() => (entity.yaw = unit(183)))).toBe(0);
    await sim.advance(350);
    expectSeen(-177);
  });

  it('takes a tolerance and a width', async () => {
    const Thing = thing({ yaw: field(codec.f32).heading({ bits: 8, tolerance: 30 }) });
    const { entity, seen, costOf } = await start(Thing);
    expect(await costOf(() => (entity.yaw = degrees(29)))).toBe(0);
    await costOf(() => (entity.yaw = degrees(45.3)));
    expect(seen.yaw).toBe(degrees(45));
  });
});

describe('computed', () => {
  it('runs once a tick, and only when one of its inputs changed', async () => {
    let runs = 0;
    const sum = (a, items, at) => {
      runs++;
      return a + items.count + at.x;
    };
    const hidden = (of) => field(of).notSent();
    const Thing = thing({
      ...{ a: hidden(codec.u8), items: hidden(listOf(codec.u8)), at: hidden(codec.vec2(1, 8)), other: codec.u8 },
      sum: computed(codec.u8, ['a', 'items', 'at'], sum),
    });
    const { sim, entity, seen, costOf } = await start(Thing, { a: 1 });
    await costOf(() => entity.other++);
    await sim.join();
    expect([runs, seen.sum, 'sum' in entity]).toEqual([1, 1, false]);
    await costOf(() => [entity.a++, entity.a++, entity.items.add(0)]);
    expect([runs, seen.sum]).toEqual([2, 4]);
    await costOf(() => entity.at.x++);
    expect([runs, seen.sum]).toEqual([3, 5]);
  });

  it('may be private, any codec, and read a local field', async () => {
    const Notes = mixin('Notes', { fields: { plan: local(() => 'wait') } });
    const Thing = thing(
      {
        level: codec.u8,
        hint: computed(codec.str(16), ['level', 'plan'], (level, plan) => `${plan} ${level}`, { owner: true }),
      },
      { includes: [Notes] },
    );
    const { entity, mine, seen, costOf } = await start(Thing);
    await costOf(() => (entity.plan = 'run'));
    expect([mine.hint, seen.hint]).toEqual(['run 0', undefined]);
  });

  it('is given to a static entity too', async () => {
    const Thing = thing({ a: codec.u8, twice: computed(codec.u8, ['a'], (a) => a * 2) }, { static: true });
    expect((await start(Thing, { a: 4 })).seen.twice).toBe(8);
  });

  it('keeps its last value when its function fails, and the room goes on', async () => {
    const Thing = thing({ a: codec.u8, twice: computed(codec.u8, ['a'], (a) => a * 2) });
    const { sim, entity, seen, costOf } = await start(Thing, { a: 4 });
    await costOf(() => (entity.a = 200));
    expect([seen.a, seen.twice]).toEqual([200, 8]);
    expect(sim.logs.map(({ err }) => err?.message)).toContain('Thing.twice takes an integer from 0 to 255, not 400');
  });
});

describe('the builder', () => {
  const Thing = thing({ health: codec.u8, max: codec.u8, secret: codec.u8 });
  const Boss = archetype('Boss', { ...server, base: Thing, fields: { phase: codec.u8 } });
  const inline = catalog({ Boss });
  const built = inline.project(Thing, (b) => b.fraction('health', 'max', { name: 'hp' }).owner('max'));

  it('replaces the whole inline projection, and leaves the first catalog and the server’s fields alone', async () => {
    const { entity, mine, seen } = await start(Thing, { health: 1, max: 5, secret: 7 }, built);
    expect([seen.hp, seen.max, mine.max, namesOf(mine), entity.secret]).toEqual([0.2, undefined, 5, ['hp', 'max'], 7]);
    expect(namesOf((await start(Thing, {}, inline)).seen)).toEqual(['health', 'max', 'secret']);
  });

  it('holds for derived archetypes, which keep their own fields, unless they have a builder too', async () => {
    expect(namesOf((await start(Boss, {}, built)).mine)).toEqual(['hp', 'max', 'phase']);
    expect(
      namesOf(
        (
          await start(
            Boss,
            {},
            built.project(Boss, (b) => b.replicate('secret')),
          )
        ).mine,
      ),
    ).toEqual(['secret']);
  });
});
