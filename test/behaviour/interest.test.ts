import { archetype, catalog, codec, field, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const TOLERANCE = 0.05;
const RADIUS = 20;
const BOUND = 64;

function gameOf(position) {
  const Body = mixin('Body', { ...server, extends: [MainCharacter], fields: { position: field(position).position() } });
  const Mover = archetype('Mover', {
    ...server,
    fields: { position: field(position).motion({ tolerance: TOLERANCE, teleport: 40 }), hp: codec.u8 },
  });
  return { Mover, game: catalog({ Body, Mover }) };
}

const flat = gameOf(codec.pos2);
const solid = gameOf(codec.pos3);
const options = { grid: { min: -BOUND, max: BOUND }, viewRadius: RADIUS };
const clamp = (value) => Math.max(-BOUND, Math.min(BOUND, value));
const distance = (a, b, axes) => Math.hypot(...[...axes].map((axis) => clamp(a[axis]) - clamp(b[axis])));

/** Moves a point in one of six ways, and changes to another now and then. */
function wanderer(random, members, cellSize) {
  const each = (value) => Object.fromEntries([...members].map((axis) => [axis, value(axis)]));
  const anywhere = (reach) => each(() => (random() * 2 - 1) * reach);
  let way = 'stopping';
  let velocity = anywhere(1);
  return (at) => {
    if (random() < 0.04) {
      way = ['straight', 'curved', 'stopping', 'teleporting', 'border', 'outside'][Math.floor(random() * 6)];
      velocity = anywhere(0.8);
      if (way === 'teleporting' || way === 'outside') return anywhere(way === 'outside' ? BOUND * 1.5 : BOUND / 2);
    }
    if (way === 'stopping' || way === 'teleporting') return undefined;
    if (way === 'curved')
      velocity = { ...velocity, x: velocity.x - velocity.y * 0.1, y: velocity.y + velocity.x * 0.1 };
    const next = each((axis) => at[axis] + velocity[axis]);
    return way === 'border' ? { ...next, x: Math.round(at.x / cellSize) * cellSize + (random() - 0.5) * 0.2 } : next;
  };
}

describe.each([
  { name: '2D', ...flat, members: 'xy', axes: 'xy', cellSize: RADIUS / 4 },
  { name: 'a flat 3D world', ...solid, members: 'xyz', axes: 'xz', cellSize: RADIUS / 4 },
  { name: '3D', ...solid, members: 'xyz', axes: 'xyz', cellSize: RADIUS / 2 },
])('radius views in $name', ({ game, Mover, members, axes, cellSize }) => {
  it.each([1, 2, 3])('match a brute-force view on every tick (seed %i)', async (seed) => {
    const { sim, world } = await simulatedGame(game, { ...options, grid: { ...options.grid, axes } }, { seed });
    const clients = [await sim.join(), await sim.join(), await sim.join()];
    const movers = Array.from({ length: 120 }, () => world.create(Mover));
    const walkers = [...movers, ...clients.map((client) => sim.playerOf(client).character)].map((entity) => ({
      entity,
      step: wanderer(sim.random, members, cellSize),
    }));
    const farthest = RADIUS + cellSize * (Math.sqrt(axes.length) + 0.65);
    const faults = [];
    let seen = 0;
    let hidden = 0;
    for (let tick = 0; tick < 300; tick++) {
      for (const { entity, step } of walkers) entity.position = step(entity.position) ?? entity.position;
      await sim.tick();
      for (const client of clients) {
        for (const mover of movers) {
          const away = distance(mover.position, sim.playerOf(client).character.position, axes);
          const copy = client.world.get(mover.netId);
          if (copy) seen++;
          else hidden++;
          if (!copy && away <= RADIUS) faults.push(`missing at ${away}`);
          if (copy && away > farthest) faults.push(`leaked at ${away}`);
          if (copy && distance(copy.position, mover.position, members) > TOLERANCE + 1e-4)
            faults.push(`misplaced on tick ${tick}`);
        }
      }
    }
    expect(faults.slice(0, 5)).toEqual([]);
    expect(Math.min(seen, hidden)).toBeGreaterThan(2000);
    expect(sim.room.stats.outOfBounds).toBeGreaterThan(0);
    await sim.settle();
  });

  it.each(['position', 'motion'])('counts each write of a %s() that is out of bounds, once', async (projection) => {
    const Thing = archetype('Thing', { ...server, fields: { position: field(codec.pos2)[projection]() } });
    const { sim, room, world } = await simulatedGame(catalog({ Thing }), options);
    const thing = world.create(Thing, { position: { x: -BOUND, y: BOUND } });
    const counts: number[] = [];
    for (const [x, y] of [
      [-BOUND, BOUND],
      [BOUND + 1, 0],
      [0, -BOUND - 1],
      [-Infinity, Infinity],
      [NaN, 0],
      [0, 0],
    ]) {
      thing.position = { x, y };
      await sim.tick(3);
      counts.push(room.stats.outOfBounds);
    }
    expect(counts).toEqual([0, 1, 2, 3, 4, 4]);
  });

  it('finds the same neighbours as a scan, also between writes in one tick', async () => {
    const { sim, world } = await simulatedGame(game, { ...options, grid: { ...options.grid, axes } });
    const anywhere = () => Object.fromEntries([...members].map((axis) => [axis, (sim.random() * 2 - 1) * BOUND]));
    let found = 0;
    for (let round = 0; round < 300; round++) {
      const all = [...world.query(Mover)];
      if (all.length > 0) all[round % all.length].position = anywhere();
      if (round % 3 === 2) world.delete(all[Math.floor(sim.random() * all.length)]);
      world.create(Mover, { position: anywhere() });
      if (round % 7 === 0) await sim.tick();
      const [centre, radius] = [anywhere(), sim.random() * 70];
      const away = (mover) => distance(mover.position, centre, axes);
      const expected = [...world.query(Mover)]
        .filter((mover) => away(mover) <= radius)
        .sort((a, b) => away(a) - away(b));
      expect(world.near(centre, radius, Mover).map(({ netId }) => netId)).toEqual(expected.map(({ netId }) => netId));
      found += expected.length;
    }
    expect(found).toBeGreaterThan(300);
  });
});

describe('a view', () => {
  const { game, Mover } = flat;

  async function watching() {
    const { sim, world } = await simulatedGame(game, options);
    const client = await sim.join({ recording: true });
    const heard = [];
    client.world.onEnter(Mover, () => heard.push('enter'));
    client.world.onLeave(Mover, (_, reason) => heard.push(reason));
    return { sim, world, client, heard };
  }

  it('does not flicker for an entity that sits on a border, or a viewer that does', async () => {
    const { sim, world, client, heard } = await watching();
    const movers = [20, 25, 30].map((x) => world.create(Mover, { position: { x: x + 1, y: 1 } }));
    const { character } = sim.playerOf(client);
    for (let tick = 0; tick < 60; tick++) {
      const wobble = tick % 2 ? 0.25 : -0.25;
      for (const [i, mover] of movers.entries()) mover.position.x = 21 + i * 5 + wobble;
      character.position.x = 0.2 + wobble * 2;
      await sim.tick();
    }
    expect(heard).toContain('enter');
    expect(heard).not.toContain('left');
  });

  it('tells leaving from deletion, and brings current values on entering', async () => {
    const { sim, world, client, heard } = await watching();
    const mover = world.create(Mover, { hp: 1 });
    for (const change of [() => (mover.position.x = 60), () => (mover.hp = 9), () => (mover.position.x = 0)]) {
      await sim.tick();
      change();
    }
    await sim.tick();
    expect(client.world.get(mover.netId).hp).toBe(9);
    world.delete(mover);
    await sim.tick();
    expect(heard).toEqual(['enter', 'left', 'enter', 'deleted']);
  });

  it('keeps the handle of an entity that jumps along with its viewer', async () => {
    const { sim, world, client, heard } = await watching();
    const mover = world.create(Mover);
    await sim.tick();
    mover.position = sim.playerOf(client).character.position = { x: 55, y: 55 };
    await sim.tick();
    expect(heard).toEqual(['enter']);
    sim.assertConverged();
  });

  it('gets no bytes about what happens beyond it', async () => {
    const { sim, world, client } = await watching();
    await sim.tick(10);
    const { received } = sim.link(client);
    received.length = 0;
    const mover = world.create(Mover, { position: { x: 60, y: 60 } });
    await sim.tick();
    mover.position.x = 58;
    mover.hp = 3;
    await sim.tick();
    world.delete(mover);
    await sim.tick();
    // Each frame is its header alone, which says that a tick has passed.
    expect(received.filter(({ bytes }) => bytes[0] === 15).map(({ bytes }) => bytes.length)).toEqual([2, 2, 2]);
  });

  it('follows a point or another entity, with its own radius, and goes back when that entity is deleted', async () => {
    const { sim, world, client } = await watching();
    const [home, far] = [0, 55].map((x) => world.create(Mover, { position: { x, y: 0 } }));
    const sees = async () => {
      await sim.tick();
      return [home, far].map(({ netId }) => client.world.get(netId) !== undefined);
    };
    const player = sim.playerOf(client);
    world.setView(player, { centre: { x: 50, y: 0 } });
    expect(await sees()).toEqual([false, true]);
    world.setView(player, { radius: 60 });
    expect(await sees()).toEqual([true, true]);
    world.setView(player, { centre: far, radius: 5 });
    expect(await sees()).toEqual([false, true]);
    world.delete(far);
    expect(await sees()).toEqual([true, false]);
  });
});
