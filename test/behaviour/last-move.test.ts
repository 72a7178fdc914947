import { archetype, catalog, codec, command, field, listOf } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { frames, GRID } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const POSITIONS = [
  ['position()', 'reliable', field(codec.pos2).position()],
  ['unreliable position()', 'unreliable', field(codec.pos2).position()],
  ['motion()', 'reliable', field(codec.pos2).motion()],
  ['unreliable motion()', 'unreliable', field(codec.pos2).motion()],
] as const;

/** Where each bullet was as it left the newest state, and the drawn world. */
function endsSeenBy(client, shape) {
  const ends = { world: [], drawn: [] };
  for (const source of ['world', 'drawn'])
    client[source].onLeave(shape, ({ position }) => ends[source].push(Number(position.x.toFixed(1))));
  return ends;
}

describe.each(POSITIONS)('a deleted %s', (_, replicated, position) => {
  const Bullet = archetype('Bullet', { ...server, replicated, fields: { position } });

  /** The bullet flies 2 a tick until it is at 10. On the tick after, `hit` runs and it is deleted. */
  async function shoot(hit: (bullet) => void) {
    const { sim, room, world } = await simulatedGame(catalog({ Bullet }), { grid: GRID });
    const clients = [await sim.join({ latency: 100 }), await sim.join({ latency: 100 })];
    const ends = clients.map((client) => endsSeenBy(client, Bullet));
    await sim.advance(1000);
    const bullet = world.create(Bullet, {}, { owner: sim.playerOf(clients[0]) });
    room.onTick = () => {
      if (!bullet.exists) return;
      if (bullet.position.x < 10) bullet.position.x += 2;
      else {
        hit(bullet);
        world.delete(bullet);
      }
    };
    const xs = [];
    await frames(sim, 1000, () => xs.push(...[...clients[1].drawn.query(Bullet)].map((each) => each.position.x)));
    return { ends, xs };
  }

  it('is drawn up to the wall that it was moved to, for its owner too', async () => {
    const { ends, xs } = await shoot((bullet) => (bullet.position.x = 11));
    expect(ends).toEqual(Array(2).fill({ world: [11], drawn: [11] }));
    expect(xs.at(-1)).toBeGreaterThan(10.6);
    expect(xs.at(-1)).toBeLessThan(11.01);
    expect(new Set(xs).size).toBe(xs.length);
  });

  it('is not drawn through the wall that it was stopped short of', async () => {
    const { ends, xs } = await shoot(() => {});
    expect(ends.map(({ drawn }) => drawn)).toEqual([[10], [10]]);
    expect(Math.max(...xs)).toBeCloseTo(10, 1);
  });
});

describe("an entity's last move", () => {
  it('has every field that everyone sees glide, past any threshold, and no other', async () => {
    const padding = Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`flag${i}`, codec.bool]));
    const inGroup = (of, group: string) => field(of).replicate({ group });
    const Thing = archetype('Thing', {
      ...server,
      fields: {
        ...padding,
        size: codec.f32,
        facing: field(codec.f32).heading(),
        tilt: codec.unorm(8),
        hp: field(codec.u8).fraction('most', { name: 'health' }),
        most: field(codec.u8).notSent(),
        secret: field(codec.unorm(8)).owner(),
        left: inGroup(codec.snorm(16), 'pair'),
        right: inGroup(codec.snorm(16), 'pair'),
        weight: inGroup(codec.f32, 'load'),
        items: listOf(codec.u8),
        label: inGroup(codec.str(8), 'load'),
      },
    });
    const { sim, world } = await simulatedGame(catalog({ Thing }));
    const client = await sim.join();
    const left = [];
    client.world.onLeave(Thing, (thing) => left.push(thing.toJSON()));
    const thing = world.create(Thing, { hp: 10, most: 10, right: 1 });
    await sim.tick();
    Object.assign(thing, { size: 0.0625, facing: 0.01, tilt: 1, hp: 0, secret: 1, left: -1, flag0: true });
    Object.assign(thing, { weight: 5, label: 'last' });
    thing.items.add(1);
    world.delete(thing);
    await sim.tick();
    const [{ secret, ...seen }] = left;
    expect(seen).toMatchObject({
      size: 0.0625,
      facing: expect.closeTo(0.01, 3),
      tilt: 1,
      health: 0,
      left: -1,
      right: 1,
    });
    expect([secret, seen]).toMatchObject([undefined, { flag0: false, weight: 0, label: '', items: [] }]);
  });

  const Bullet = archetype('Bullet', { ...server, fields: { position: field(codec.pos2).position() } });
  const Fail = command('Fail', {});
  const game = catalog({ Bullet, Fail });

  it('goes only to those who could have seen it there', async () => {
    const { sim, world } = await simulatedGame(game, { grid: GRID, viewRadius: 32 });
    const ends = [];
    for (const x of [-30, 30, 90]) {
      const client = await sim.join();
      world.setView(sim.playerOf(client), { centre: { x, y: 0 } });
      ends.push(endsSeenBy(client, Bullet).world);
    }
    for (const x of [58, 1000]) {
      const bullet = world.create(Bullet);
      await sim.advance(200);
      bullet.position.x = x;
      world.delete(bullet);
      await sim.tick();
    }
    expect(ends).toEqual([[0, 0], [58, 0], []]);
  });

  it.each([
    ['hidden on that tick', () => {}, (world, bullet) => world.showTo(bullet, 'owner')],
    ['under a rule', (world, bullet) => world.showTo(bullet, () => bullet.position.x < 1), () => {}],
    ['a child', (world, bullet) => world.attach(bullet, world.create(Bullet)), () => {}],
  ])('is not given away if it is %s', async (_, before, atLast) => {
    const { sim, world } = await simulatedGame(game, { grid: GRID });
    const ends = endsSeenBy(await sim.join(), Bullet);
    const bullet = world.create(Bullet);
    before(world, bullet);
    await sim.advance(200);
    bullet.position.x = 5;
    atLast(world, bullet);
    world.delete(bullet);
    await sim.tick();
    expect(ends.world).toEqual([0]);
  });

  it('is undone with a handler that fails, and is not mixed up with what is made next', async () => {
    const { sim, room, world } = await simulatedGame(game, { grid: GRID }, { quiet: true });
    const client = await sim.join();
    const ends = endsSeenBy(client, Bullet);
    const bullet = world.create(Bullet);
    const replace = (x: number) => {
      bullet.position.x = x;
      world.delete(bullet);
      world.create(Bullet, { position: { x: -x, y: 0 } });
    };
    room.handle(Fail, () => {
      replace(7);
      throw new Error('broken');
    });
    const places = () => [...client.world.query(Bullet)].map(({ position }) => position.x);
    await sim.tick();
    client.send(Fail, {});
    await sim.advance(200);
    world.create(Bullet, { position: { x: 1, y: 0 } });
    await sim.tick();
    expect([bullet.position.x, places(), ends.world]).toEqual([0, [0, 1], []]);
    replace(3);
    await sim.tick();
    expect([places(), ends.world]).toEqual([[1, -3], [3]]);
  });
});
