import { describe, expect, it } from 'vitest';
import { simulated } from '../support/simulation.ts';
import { as, Chest, Item, Town } from '../support/town.ts';

/** Ann has gone, and has left a chest with an item in it: as its `owner`, or in her `scope`. */
async function leftBehind(hers: 'owner' | 'scope') {
  const sim = await simulated(Town, { quiet: true });
  const { world } = sim.room;
  const [ann, bob] = [await sim.join(as('ann')), await sim.join(as('bob'))];
  const chest = world.create(Chest, {}, { [hers]: sim.playerOf(ann) });
  const item = world.create(Item, {}, { parent: chest });
  await ann.leave();
  await sim.settle();
  const annReturns = async (restarts: boolean) => {
    if (restarts) await sim.restart();
    const player = sim.playerOf(await sim.join(as('ann')));
    await sim.settle();
    return { player, item: sim.room.world.query(Item).first() };
  };
  return { sim, world, bob, chest, item, annReturns };
}

describe.each([false, true])('while an account is away (with a restart: %s)', (restarts) => {
  it('what spills from its chest is still its own', async () => {
    const { world, chest, item, annReturns } = await leftBehind('owner');
    world.onDelete(Chest, ({ children }) => world.attach(children[0], null));
    world.delete(chest);
    expect(world.accountOf(item)).toBe('ann');
    const back = await annReturns(restarts);
    expect(back.item.owner).toBe(back.player);
  });

  it('what is taken out of a chest in its scope stays hidden, and goes back there', async () => {
    const { sim, world, bob, item, annReturns } = await leftBehind('scope');
    world.attach(item, null);
    await sim.settle();
    expect(bob.world.query(Item).count).toBe(0);
    expect((await annReturns(restarts)).item.scope?.kind).toBe('player');
  });

  it.each([
    ['put inside another', ({ sim, world, chest }) => world.attach(chest, sim.room.chest)],
    ['moved to the world', ({ world, chest }) => world.move(chest, null)],
  ])('what was in its scope and is %s is seen there, and stays', async (_, relocate) => {
    const scene = await leftBehind('scope');
    relocate(scene);
    await scene.sim.settle();
    expect(scene.bob.world.query(Item).count).toBe(1);
    expect((await scene.annReturns(restarts)).item.scope).toBeNull();
  });

  it('a handler that moves its things and fails leaves them waiting for it', async () => {
    const { sim, world, bob, chest, item, annReturns } = await leftBehind('scope');
    sim.room.onMoveRequest = () => {
      world.attach(item, null);
      world.attach(chest, sim.room.chest);
      throw new Error('planned');
    };
    await expect(bob.requestArea(null)).rejects.toMatchObject({ code: 'failed' });
    await sim.settle();
    expect(bob.world.query(Item).count).toBe(0);
    const back = await annReturns(restarts);
    expect([back.item.scope?.kind, back.item.parent?.archetype.name]).toEqual(['player', 'Chest']);
  });
});
