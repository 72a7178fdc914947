import { archetype, catalog, codec, command, field, input, MainCharacter, mixin, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { BAD_LINK, frames, GRID } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' };
const POSITIONS = {
  motion: field(codec.pos2).motion({ teleport: 100 }),
  position: field(codec.pos2).position(),
  vector: codec.vector2(codec.f32),
};
const KINDS = Object.keys(POSITIONS).flatMap((kind) => ['reliable', 'unreliable'].map((delivery) => [kind, delivery]));

/** Which whole number each value is. It fails on one that is between two. */
function wholes(values: number[]): number[] {
  expect(values.filter((value) => Math.abs(value - Math.round(value)) > 1e-3)).toEqual([]);
  return values.map((value) => Math.round(value) + 0);
}

describe.each(KINDS)('a teleport of a %s that is %s', (kind, replicated) => {
  const Body = mixin('Body', {
    ...server,
    extends: [MainCharacter],
    replicated,
    fields: { position: POSITIONS[kind], facing: field(codec.f32).heading() },
  });
  const Walk = input('Walk', {
    fields: { x: codec.snorm(8) },
    predicts: [Body.field.position],
    step({ position }, { x }, seconds) {
      position.x += x * 4 * seconds;
    },
  });
  const Look = rpc('Look', { reply: { sees: codec.bool }, rewinds: [Body.field.facing] });
  const Fail = command('Fail', {});
  const game = catalog({ Body, Walk, Look, Fail });

  async function start(link = {}) {
    const { sim, room, world } = await simulatedGame(game, { grid: GRID }, { seed: 3, quiet: true });
    const [runner, watcher] = [await sim.join(link), await sim.join(link)];
    await sim.advance(1500);
    const real = sim.playerOf(runner).character;
    const copy = watcher.world.get(real.netId);
    watcher.smooth(copy).position;
    return { sim, room, world, runner, watcher, real, drawn: () => watcher.smooth(copy) };
  }

  it('is a jump for a watcher and for its own predictor, on a bad link', async () => {
    const { sim, world, runner, real, drawn } = await start({
      ...BAD_LINK,
      loss: 0.15,
      reordering: 0.1,
      duplication: 0.1,
    });
    const me = runner.predict(Walk);
    const [watched, predicted] = [[], []];
    await frames(sim, 11_000, (frame) => {
      if (frame % 30 === 29 && frame < 600) world.teleport(real, { x: real.position.x, y: real.position.y + 1 });
      predicted.push(me.update({ x: 1 }).position.y);
      watched.push(drawn().position.y);
    });
    expect([wholes(watched).at(-1), wholes(predicted).at(-1)]).toEqual([20, 20]);
  });

  it('takes the other fields with it, and leaves the next step to glide', async () => {
    const { sim, world, real, drawn } = await start({ latency: 40 });
    const seen = [];
    const watch = () => frames(sim, 600, () => seen.push(drawn().position.y, drawn().facing));
    await watch();
    world.teleport(real, { x: 0, y: 1 });
    real.facing = 1;
    await watch();
    expect(wholes(seen.splice(0)).slice(-2)).toEqual([1, 1]);
    real.position.y = 2;
    await watch();
    expect(seen.some((value) => value > 1.1 && value < 1.9)).toBe(true);
  });

  it('is a jump for a client that resumes after it', async () => {
    const { sim, world, watcher, real, drawn } = await start({ latency: 40, datagrams: false });
    const seen = [];
    const watch = (ms) => frames(sim, ms, () => seen.push(drawn().position.y));
    sim.link(watcher).drop(700);
    await watch(300);
    world.teleport(real, { x: 0, y: 1 });
    await watch(3000);
    expect(wholes(seen).at(-1)).toBe(1);
  });

  it('hides it from a shot that was aimed before, and not from a later one', async () => {
    const { sim, room, world, watcher, real } = await start({ latency: 100 });
    room.handle(Look, ({ asSeen }) => ({ sees: asSeen(real, Body.field.facing) !== undefined }));
    const look = () => sim.until(watcher.call(Look, {})).then(({ sees }) => sees);
    expect(await look()).toBe(true);
    world.teleport(real, { x: 0.01, y: 0 });
    expect(await look()).toBe(false);
    await sim.advance(200);
    expect(await look()).toBe(true);
  });

  it('is undone with a handler that fails', async () => {
    const { sim, room, world, watcher, real, drawn } = await start();
    room.handle(Fail, () => {
      world.teleport(real, { x: 0, y: 9 });
      room.clock.setTimeout(() => (real.position.y += 1), 0);
      throw new Error('no');
    });
    watcher.send(Fail, {});
    const seen = [];
    await frames(sim, 600, () => seen.push(drawn().position.y));
    expect(Math.max(...seen)).toBeLessThan(1.1);
    expect(seen.some((value) => value > 0.1 && value < 0.9)).toBe(true);
  });
});

describe('world.teleport()', () => {
  const vector = codec.vector2(codec.f32);
  const Named = archetype('Named', { ...server, fields: { aim: vector, position: vector } });
  const Pair = archetype('Pair', { ...server, fields: { head: vector, tail: vector, turn: codec.quat3 } });
  const Bare = archetype('Bare', { ...server, fields: { size: codec.u8 } });
  const Kite = archetype('Kite', {
    replicated: 'unreliable',
    propagates: 'ownershipBased',
    fields: { at: field(codec.pos2).position({ teleport: 50 }) },
  });
  const Dot = archetype('Dot', { ...server, fields: { at: field(codec.pos2).position(), noise: codec.u32 } });
  const game = catalog({ Named, Pair, Bare, Kite, Dot });

  it('finds the position, or says what it needs, and then changes nothing', async () => {
    const { sim, world } = await simulatedGame(game, { grid: GRID });
    const [named, pair, bare] = [Named, Pair, Bare].map((each) => world.create(each));
    const to = { x: 1, y: 2 };
    await sim.tick();
    world.teleport(named, to);
    world.teleport(pair, to, Pair.field.tail);
    expect(() => world.teleport(pair, to)).toThrow(/third argument: head, tail/);
    expect(() => world.teleport(pair, to, Named.field.aim)).toThrow(/third argument/);
    expect(() => world.teleport(bare, to)).toThrow(/Bare has none/);
    expect(() => world.teleport(named, { x: 5 })).toThrow(/Named\.position/);
    const zero = { x: 0, y: 0 };
    expect([named.toJSON(), pair.toJSON()]).toMatchObject([
      { aim: zero, position: to },
      { head: zero, tail: to },
    ]);
    world.delete(bare);
    expect(() => world.teleport(bare, to)).toThrow(/deleted/);
  });

  it('puts back an owner who has moved on, even to where the room has it', async () => {
    const { sim, world } = await simulatedGame(game, { grid: GRID });
    const owner = await sim.join({ latency: 200 });
    const kite = world.create(Kite, {}, { owner: sim.playerOf(owner) });
    await sim.advance(500);
    const copy = owner.world.get(kite.netId);
    copy.override(Kite.field.at, { x: 1, y: 0 });
    world.teleport(kite, { x: 0, y: 0 });
    await sim.advance(1000);
    expect([kite.at.x, copy.at.x]).toEqual([0, 0]);
  });

  it('is a jump for a client whose budget keeps it behind', async () => {
    const { sim, room, world } = await simulatedGame(game, { grid: GRID });
    const client = await sim.join({ latency: 40 });
    const dots = Array.from({ length: 200 }, () => world.create(Dot));
    const owned = world.create(Dot, {}, { owner: sim.playerOf(client) });
    room.onTick = () => {
      for (const dot of dots) dot.noise++;
    };
    await sim.advance(500);
    world.setView(sim.playerOf(client), { bytesPerSecond: 3000 });
    const copies = [...client.world.query(Dot)];
    const seen = new Set<number>();
    await frames(sim, 6000, (frame) => {
      if (frame === 30 || frame === 70)
        for (const dot of [...dots, owned]) world.teleport(dot, { x: dot.at.x + 1, y: 0 });
      for (const copy of copies) seen.add(client.smooth(copy).at.x);
    });
    expect(copies.some((copy) => copy.noise > 0 && copy.noise < dots[0].noise - 5)).toBe(true);
    expect([...seen].sort()).toEqual([0, 1, 2]);
    expect(copies.every(({ at }) => at.x === 2)).toBe(true);
  });
});
