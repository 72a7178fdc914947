import { archetype, catalog, codec, event, field, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Body = mixin('Body', { ...server, extends: [MainCharacter], fields: { position: field(codec.pos3).position() } });
const Ward = archetype('Ward', { replicated: 'reliable', includes: [Body] });
const Tree = archetype('Tree', { replicated: 'reliable', includes: [Body] });
const Rumour = archetype('Rumour', { replicated: 'reliable' });
const Boom = event('Boom');
const game = catalog({ Body, Ward, Tree, Rumour, Boom });

async function forest(axes = 'xy') {
  const { sim, room, world } = await simulatedGame(game, { grid: { min: -512, max: 512, axes }, viewRadius: 32 });
  const client = await sim.join();
  const at = (Shape, x, options?) => world.create(Shape, { position: { x, y: 0, z: 0 } }, options);
  const treesSeen = async () => {
    await sim.settle();
    return Array.from(client.world.query(Tree), ({ position }) => Math.round(position.x)).sort((a, b) => a - b);
  };
  return { sim, room, world, client, player: sim.playerOf(client), at, treesSeen };
}

describe('a view with several centres', () => {
  it('shows what is near any of them, as they move and are deleted', async () => {
    const { world, player, at, treesSeen } = await forest();
    for (const x of [-300, 0, 150, 300]) at(Tree, x);
    at(Tree, 301, { visibleTo: { team: 'blue' } });
    const wards = [at(Ward, 150), at(Ward, 300)];
    world.setView(player, { centres: [...wards, { x: -300, y: 0 }] });
    expect(await treesSeen()).toEqual([-300, 150, 300]);
    world.setView(player, { centres: world.query(Ward) });
    wards[0].position.x = -300;
    expect(await treesSeen()).toEqual([-300, 300]);
    world.delete(wards[1]);
    expect(await treesSeen()).toEqual([-300]);
    world.delete(wards[0]);
    expect(await treesSeen()).toEqual([0]);
  });

  it('shows nothing around one that is in another area, until either moves', async () => {
    const { world, player, at, treesSeen } = await forest();
    const [field, cave] = ['field', 'cave'].map((name) => world.createArea(name));
    for (const x of [0, 300]) for (const scope of [field, cave]) at(Tree, scope === field ? x : x + 1, { scope });
    const ward = at(Ward, 300, { scope: cave });
    world.move(player, field);
    world.setView(player, { centres: [player.character, ward] });
    expect(await treesSeen()).toEqual([0]);
    world.move(ward, world.createCell(field, 'hut'));
    expect(await treesSeen()).toEqual([0, 300]);
    world.move(ward, cave);
    expect(await treesSeen()).toEqual([0]);
    world.move(player, cave);
    expect(await treesSeen()).toEqual([1, 301]);
    world.move(player, field);
    world.setView(player, { centre: ward });
    expect(await treesSeen()).toEqual([300]);
  });

  it('keeps what one centre leaves as another arrives', async () => {
    const { sim, world, client, player, at } = await forest();
    const [tree, ...wards] = [at(Tree, 200), at(Ward, 200), at(Ward, -200)];
    world.setView(player, { centres: wards });
    await sim.settle();
    const seen = client.world.get(tree.netId);
    [wards[0].position.x, wards[1].position.x] = [-200, 200];
    await sim.settle();
    expect(seen.exists).toBe(true);
  });

  it.each(['xy', 'xyz'])('has exactly what distance allows while they wander in %s', async (axes) => {
    const { sim, world, player } = await forest(axes);
    const between = (reach) => (sim.random() * 2 - 1) * reach;
    const somewhere = () => ({ position: { x: between(120), y: between(120), z: between(60) } });
    for (let i = 0; i < 200; i++) world.create(Tree, somewhere(), i % 2 ? {} : { visibleTo: { team: 'red' } });
    const wards = Array.from({ length: 5 }, () => world.create(Ward, somewhere()));
    world.setTeam(player, 'red');
    world.setView(player, { centres: wards });
    for (let tick = 0; tick < 60; tick++) {
      for (const { position } of wards) for (const axis of 'xyz') if (sim.random() < 0.5) position[axis] += between(16);
      await sim.tick();
      // It compares the client with a search of every entity.
      if (tick % 10 === 9) await expect(sim.settle()).resolves.toBeUndefined();
    }
  });

  it('hears a near event once', async () => {
    const { sim, room, world, client, player, at } = await forest();
    let heard = 0;
    client.on(Boom, () => heard++);
    world.setView(player, { centres: [at(Ward, -200), at(Ward, 200), at(Ward, 210)] });
    for (const x of [205, 0]) room.emit(Boom, {}, { near: { x, y: 0 } });
    await sim.settle();
    expect(heard).toBe(1);
  });

  it('refuses what is no list of centres, and changes nothing', async () => {
    const { world, player, at, treesSeen } = await forest();
    const [far] = [at(Tree, 300), at(Tree, 0)];
    for (const options of [
      { centres: [far, undefined] },
      { centres: far },
      { centres: null },
      { centres: [], centre: far },
    ])
      expect(() => world.setView(player, options)).toThrow(TypeError);
    expect(() => world.setView(player, { centres: [far, world.create(Rumour)] })).toThrow(/notAPosition/);
    expect(await treesSeen()).toEqual([0]);
  });
});
