import { schema, t } from '@colyseus/schema';
import { archetype, catalog, codec, command, computed, fromSchema, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const sent = { replicated: 'reliable', propagates: 'ownershipBased' } as const;
const Purse = archetype('Purse', { ...sent, clientCreates: 4, fields: { gold: codec.u8 } });
const isRich = (gold) => gold > 9;
const Account = schema({ password: t.string() }, 'Account');

describe.each([undefined, null])('a declaration whose narrowing option is %s', (nothing) => {
  it.each([
    ['roles', () => command('Ban', { roles: nothing })],
    ['roles', () => rpc('Ban', { roles: nothing })],
    ['owns', () => command('Spend', { fields: { purse: codec.entityRef }, owns: nothing })],
    ['ownership', () => archetype('Flag', { ...sent, fields: { up: codec.bool }, ownership: nothing })],
    ['omit', () => fromSchema('Account', Account, { omit: nothing })],
    [
      'owner',
      () => {
        const rich = computed(codec.bool, ['gold'], isRich, { owner: nothing });
        return catalog({ Vault: archetype('Vault', { ...sent, fields: { gold: codec.u8, rich } }) });
      },
    ],
    [
      'owner',
      () =>
        catalog({ Purse }).project(Purse, (p) => p.computed('rich', codec.bool, ['gold'], isRich, { owner: nothing })),
    ],
  ])('throws, and names %s', (option, declare) => {
    expect(declare).toThrow(`"${option}" is ${nothing}; give it a value, or leave it out [badOption]`);
  });
});

it('a room whose view radius is undefined has none, and one whose radius is not a number throws', () => {
  const withRadius = (viewRadius) => () =>
    replicatedRoom(catalog({ Purse }), { grid: { min: 0, max: 64 }, viewRadius });
  expect(withRadius(undefined)).not.toThrow();
  for (const radius of [Number.NaN, null, 0]) expect(withRadius(radius)).toThrow('room options.viewRadius');
});

describe('a client that names a scope which is missing', () => {
  async function scene() {
    const { sim, room, world } = await simulatedGame(catalog({ Purse }));
    room.onMoveRequest = () => true;
    const client = await sim.join();
    world.move(sim.playerOf(client), world.createArea('market'));
    await sim.tick(2);
    return { sim, world, client };
  }

  it.each([undefined, null, ''])('creates nothing in the whole area for the cell %j', async (cell) => {
    const { sim, world, client } = await scene();
    expect(() => client.world.create(Purse, {}, { cell })).toThrow('The option "cell" takes a name');
    await sim.tick(2);
    expect([client.world.query(Purse).count, world.query(Purse).count]).toEqual([0, 0]);
  });

  it.each([undefined, ''])('stays where it is when it asks for %j', async (name) => {
    const { sim, client } = await scene();
    await expect(client.requestArea(name)).rejects.toThrow('requestArea() takes a name');
    await expect(client.requestCell(name)).rejects.toThrow('requestCell() takes a name');
    await sim.tick(2);
    expect(client.area.name).toBe('market');
    await client.requestArea(null);
    expect(client.area).toBeNull();
  });
});
