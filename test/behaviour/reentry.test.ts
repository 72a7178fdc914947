import { archetype, catalog, codec, field, listOf, local, mixin, Player } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
let makeSprite = () => null;
const Segment = archetype('Segment', { ...server, fields: { next: codec.entityRef, number: codec.u32 } });
const Nest = archetype('Nest', {
  ...server,
  includes: [mixin('Drawn', { fields: { sprite: local(() => makeSprite()) } })],
  fields: { a: field(codec.u8).indexed(), eggs: listOf(codec.u8), z: codec.u8 },
});
const game = catalog({ Segment, Nest });

describe('a chain of listeners', () => {
  it('deletes a snake of any length, and each listener can read its segment', async () => {
    const { sim, world } = await simulatedGame(game);
    const client = await sim.join();
    let head = null;
    for (let number = 0; number < 5000; number++) head = world.create(Segment, { next: head, number });
    const heard = [];
    world.onDelete(Segment, ({ next, number }) => heard.push(number) && next && world.delete(next));
    await sim.tick();
    world.delete(head);
    expect([world.query(Segment).count, heard]).toEqual([0, Array.from({ length: 5000 }, (_, i) => 4999 - i)]);
    await sim.tick();
    expect([client.world.query(Segment).count, sim.room.stats.errors]).toEqual([0, 0]);
  });

  it('grows one of any length', async () => {
    const { sim, world } = await simulatedGame(game);
    world.onCreate(Segment, (each) => {
      if (each.number > 0) each.next = world.create(Segment, { number: each.number - 1 });
    });
    world.create(Segment, { number: 4999 });
    expect([world.query(Segment).count, sim.room.stats.errors]).toEqual([5000, 0]);
  });

  it('finishes a short one before the call that started it returns', async () => {
    const { world } = await simulatedGame(game);
    const [tail, left] = [world.create(Segment), []];
    world.onDelete(Segment, ({ next }) => {
      if (next) world.delete(next);
      if (next) left.push(next.exists);
    });
    world.delete(world.create(Segment, { next: tail }));
    expect(left).toEqual([false]);
  });

  it('is cut off, and logged once, if it forks as it goes round', async () => {
    const { sim, world } = await simulatedGame(game, { limits: { entities: 1000 } }, { quiet: true });
    const player = sim.playerOf(await sim.join());
    const segment = world.create(Segment);
    const passOn = () => world.transfer(segment, segment.owner ? null : player);
    let heard = 0;
    const stop = world.onTransfer(Segment, () => ++heard < 100_000 && [passOn(), passOn()]);
    passOn();
    expect(heard).toBeLessThan(100_000);
    expect(sim.logs.map(({ err }) => err.message)).toEqual([expect.stringContaining('without end')]);
    stop();
    world.onDelete(Segment, () => (heard = 0));
    world.delete(segment);
    expect(heard).toBe(0);
    await sim.settle();
  });

  it('is cut off, and logged, if it goes round for ever', async () => {
    const { sim, world } = await simulatedGame(game, { limits: { entities: 1000 } }, { quiet: true });
    const player = sim.playerOf(await sim.join());
    const stop = world.onTransfer(Segment, (each, from) => world.transfer(each, from));
    const segment = world.create(Segment);
    world.transfer(segment, player);
    expect(sim.logs.map(({ err }) => err.message)).toEqual([expect.stringContaining('without end')]);
    stop();
    world.delete(segment);
    await sim.settle();
  });
});

describe("game code that runs inside the engine's work", () => {
  it('may create entities from a default or an iterable, while the table grows', async () => {
    const { sim, world } = await simulatedGame(game);
    const fill = () => Array.from({ length: 40 }, () => world.create(Nest));
    function* eggs() {
      fill();
      yield 3;
    }
    makeSprite = () => {
      makeSprite = () => null;
      return fill().length;
    };
    const sprited = world.create(Nest, { a: 4, z: 5 });
    expect(sprited.toJSON()).toMatchObject({ a: 4, sprite: 40, z: 5 });
    const nest = world.create(Nest, { a: 1, eggs: eggs(), z: 2 });
    expect(nest.toJSON()).toMatchObject({ a: 1, eggs: [3], z: 2 });
    expect(world.lookup(Nest.field.a, 1)).toBe(nest);
    await sim.tick();
  });

  it('may delete the scope that an entity is being made in', async () => {
    const { sim, world } = await simulatedGame(game);
    const scope = world.createArea('cave');
    makeSprite = () => world.deleteScope(scope);
    expect(() => world.create(Nest, {}, { scope })).toThrow('was deleted');
    makeSprite = () => null;
    expect(world.query(Nest).count).toBe(0);
    await sim.tick();
  });

  it('may delete an entity, or kick its viewer, from its rule', async () => {
    const { sim, room, world } = await simulatedGame(game);
    const [kicked, other] = [await sim.join(), await sim.join()];
    world.create(Segment, {}, { visibleTo: (_, entity) => void world.delete(entity) });
    world.create(
      Nest,
      {},
      { visibleTo: ({ sessionId }) => sessionId !== kicked.sessionId || room.kickClient(sessionId) },
    );
    await sim.settle();
    expect([kicked.status, other.world.query(Player).count, room.stats.errors]).toEqual(['closed', 1, 0]);
  });

  it('may throw something that cannot even be logged', async () => {
    const { sim, world } = await simulatedGame(game, {}, { quiet: true });
    world.onDelete(Segment, () => {
      throw Object.defineProperty(new Error(), 'message', { get: () => expect.unreachable() });
    });
    world.delete(world.create(Segment));
    await sim.tick();
    expect([world.query(Segment).count, sim.room.stats.errors]).toEqual([0, 1]);
  });
});
