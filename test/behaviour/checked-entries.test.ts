import { archetype, catalog, codec, dictionaryOf, listOf, Refusal } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Bag = archetype('Bag', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: {
    items: listOf(codec.str(8)),
    shares: listOf(codec.unorm(8)),
    worn: dictionaryOf(codec.str(8), codec.str(8)),
  },
});

/** The room refuses to let go of what is cursed. `edit` gives what its checks were asked. */
async function wearer(values) {
  const { sim, room, world } = await simulatedGame(catalog({ Bag }));
  const client = await sim.join();
  const bag = world.create(Bag, values, { owner: sim.playerOf(client) });
  const [asked, refusals] = [[], []];
  for (const token of Object.values(Bag.field))
    room.checkWrite(token, ({ key, value, removing, replaced }) => {
      asked.push(
        `${removing ? 'remove' : 'write'} ${key} ${value}${replaced === undefined ? '' : ` over ${replaced}`}`,
      );
      if ((removing ? value : replaced) === 'cursed') throw new Refusal('cursed');
      return removing ? 'this is too long to store' : undefined;
    });
  client.onRefusal(({ code }) => refusals.push(code));
  await sim.settle();
  const edit = async (change) => {
    const stop = client.map(Bag, { pull: (_, collections) => void change(collections) });
    // The first update only pushes.
    for (let i = 0; i < 2; i++) client.update();
    stop();
    await sim.settle();
    return asked.splice(0);
  };
  return { bag, seen: client.world.get(bag.netId), edit, refusals };
}

describe('checkWrite on a collection', () => {
  it('is given each entry that is removed or written over, as the edits before it have left things', async () => {
    const { bag, edit } = await wearer({ items: ['a', 'b', 'c'], worn: [['head', 'hat']] });
    expect(await edit(({ items }) => items.removeAt(1))).toEqual(['remove 1 b']);
    const several = await edit(({ items }) => {
      items.insert(0, 'x');
      items.removeAt(1);
      items.set(1, 'y');
    });
    expect(several).toEqual(['write 0 x', 'remove 1 a', 'write 1 y over c']);
    expect(await edit(({ worn }) => worn.set('head', 'cap'))).toEqual(['write head cap over hat']);
    expect(await edit(({ worn }) => worn.remove('head'))).toEqual(['remove head cap']);
    expect(await edit(({ items }) => items.clear())).toEqual(['remove 0 x', 'remove 1 y']);
    expect([bag.items.count, bag.worn.count]).toEqual([0, 0]);
  });

  it.each([
    ['a removal', ({ items }) => items.remove('cursed')],
    ['a clear', ({ items }) => items.clear()],
    ['a removal from a dictionary', ({ worn }) => worn.remove('hand')],
    ['a clear of a dictionary', ({ worn }) => worn.clear()],
    ['a clear that puts the key back', ({ worn }) => [worn.clear(), worn.set('hand', 'ring')]],
    [
      'a clear that puts the entry back and removes it',
      ({ items }) => [items.clear(), items.add('cursed'), items.removeAt(0)],
    ],
  ])('can refuse %s, and the owner gets the entry back', async (_, change) => {
    const values = { items: ['a', 'cursed'], worn: [['hand', 'cursed']] };
    const { bag, seen, edit, refusals } = await wearer(values);
    await edit(change);
    expect(refusals).toEqual(['cursed']);
    for (const { items, worn } of [bag, seen]) expect({ items: [...items], worn: [...worn] }).toEqual(values);
  });

  it('is asked to remove only what is gone from a collection that is sent whole', async () => {
    const { bag, edit, refusals } = await wearer({ items: ['a', 'cursed', 'a'], shares: [1 / 3 + 1e-4] });
    const asked = await edit(({ items, shares }) => {
      for (let i = 0; i < 10; i++)
        for (const list of [items, shares]) [list.add(list.get(0)), list.removeAt(list.count - 1)];
      items.removeAt(0);
    });
    expect(asked).toEqual(['remove 2 a', 'write 0 cursed', 'write 1 a', `write 0 ${1 / 3}`]);
    expect([[...bag.items], refusals]).toEqual([['cursed', 'a'], []]);
  });
});
