import { archetype, catalog, codec, field, Player, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulated, simulatedGame } from '../support/simulation.ts';
import { as, Cart, Chest, Item, server, Town } from '../support/town.ts';

const viaJson = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));
const imageWith = (entities: object[], rest: object = {}) => ({ version: 1, tick: 0, entities, ...rest }) as never;
const item = (id: number, rest: object = {}) => ({ id, archetype: 'Item', fields: {}, ...rest });

async function town() {
  const sim = await simulated(Town, { quiet: true });
  return { sim, world: sim.room.world, chest: sim.room.chest };
}

describe('an image', () => {
  it('is a prefab whose copies refer each to its own parts, and to nothing outside', async () => {
    const { sim, world, chest } = await town();
    const client = await sim.join();
    const inner = world.create(Item, { kind: 2 }, { parent: world.create(Cart, { speed: 3 }, { parent: chest }) });
    for (const member of [inner, chest, world.create(Item)]) chest.members.add(member);
    Object.assign(chest, { opens: 4, keeper: sim.playerOf(client) });
    const prefab = viaJson(world.capture([chest, inner]));
    const heard: unknown[] = [];
    world.onCreate(Chest, (each) => heard.push([each.gold, each.members.count, each.children.length]));
    for (const [copy, cart, part, ...more] of [world.restore(prefab), world.restore(prefab)]) {
      const members = [part.netId, copy.netId, 0];
      expect(copy.toJSON()).toMatchObject({ gold: 100, opens: 0, keeper: 0, members });
      expect([cart.toJSON(), part.toJSON(), more]).toMatchObject([{ speed: 3 }, { kind: 2 }, []]);
      expect([part.parent?.netId, cart.parent?.netId]).toEqual([cart.netId, copy.netId]);
    }
    expect(heard).toEqual(Array(2).fill([100, 3, 1]));
    await sim.settle();
    expect(client.world.query(Chest).count).toBe(3);
  });

  it('of a whole world has its areas and audiences, and no players', async () => {
    const { sim, world } = await town();
    world.create(Item, { kind: 9 }, { parent: sim.playerOf(await sim.join()) });
    world.createArea('empty');
    world.create(
      Item,
      { kind: 1 },
      { scope: world.createCell(world.createArea('cave'), 'pit'), visibleTo: () => true },
    );
    const other = await town();
    const made = other.world.restore(viaJson(world.capture()));
    expect(made.map((each) => [each.archetype.name, each.scope?.name]).sort()).toEqual([
      ['Chest', undefined],
      ['Item', 'pit'],
    ]);
    expect(other.world.area('empty')).toBeDefined();
    expect(other.world.capture(made).entities.map(({ visibleTo }) => visibleTo)).toContain('owner');
  });

  it('gives its roots the parent, or the owner and the scope, that it is told', async () => {
    const { sim, world, chest } = await town();
    const owner = sim.playerOf(await sim.join());
    const image = imageWith([item(1, { scope: { area: 'old' } }), item(2, { parent: 1 })]);
    expect(world.restore(image, { parent: chest })[0].parent?.netId).toBe(chest.netId);
    const placed = world.restore(image, { owner, scope: world.createArea('new') });
    expect(placed.map((each) => [each.owner === owner, each.scope?.name])).toEqual(Array(2).fill([true, 'new']));
    expect(world.area('old')).toBeUndefined();
    expect(() => world.restore(image, { parent: chest, owner })).toThrow('give "parent" without them');
    expect(() => world.restore(image, { onwer: owner } as never)).toThrow('onwer');
    await sim.settle();
  });

  it('of a player fills another, whose client sees that, and is then stored', async () => {
    const { sim, world } = await town();
    const ann = Object.assign(sim.playerOf(await sim.join()), { gold: 77, mood: 3 });
    world.create(Item, { kind: 5 }, { parent: Object.assign(ann.character ?? expect.unreachable(), { health: 8 }) });
    const image = viaJson(world.capture([ann]));
    expect(() => world.restore(image)).toThrow('give the "player"');
    const bob = await sim.join(as('bob'));
    expect(world.restore(image, { player: sim.playerOf(bob) })).toHaveLength(1);
    await sim.settle();
    expect(bob.player).toMatchObject({ gold: 77, mood: 3, sessionId: bob.sessionId });
    await bob.leave();
    const back = sim.playerOf(await sim.join(as('bob')));
    expect([back.gold, back.character?.health, back.character?.children.length]).toEqual([77, 8, 1]);
  });

  it('has what the catalog lacks left out only if it is told to', async () => {
    const { world } = await town();
    const entities = [
      { ...item(1), archetype: 'Ghost' },
      item(2, { parent: 1 }),
      item(3, { fields: { kind: 4, hue: 1 } }),
    ];
    expect(() => world.restore(imageWith(entities))).toThrow('has Ghost, which the catalog lacks');
    expect(() => world.restore(imageWith(entities.slice(2)))).toThrow('has Item.hue');
    expect(world.restore(imageWith(entities), { skipUnknown: true })).toMatchObject([{ kind: 4 }]);
  });

  it('keeps an optional absent, whatever its default', async () => {
    const maybe = field(codec.optional(codec.u8)).default(5);
    const Sign = archetype('Sign', { ...server, fields: { maybe, next: codec.entityRef } });
    const { world } = await simulatedGame(catalog({ Sign }));
    world.create(Sign).maybe = undefined;
    expect(world.restore(viaJson(world.capture()))).toMatchObject([{ maybe: undefined }]);
  });
});

describe('a bad image', () => {
  const first = item(1, { scope: { area: 'cave' } });
  const chain = Array.from({ length: 40 }, (_, i) => item(i + 2, { parent: i + 1 }));
  const player = { id: 9, archetype: 'Player', fields: { gold: 1 } };

  it.each<[string, unknown]>([
    ['image:', null],
    ['needs a later Shapewire', imageWith([], { version: 2 })],
    ['image.entities.1.id', imageWith([first, item(-1)])],
    ['two entities with the id 1', imageWith([first, item(1)])],
    ['names the parent 7', imageWith([first, item(2, { parent: 7 })])],
    ['inside itself', imageWith([first, item(2, { parent: 3 }), item(3, { parent: 2 })])],
    ['inside at most 32', imageWith([first, ...chain])],
    ['Item.kind is stored as 70000', imageWith([first, item(2, { fields: { kind: 70_000 } })])],
    [
      'Item.kind is stored as {"$undefined":true}',
      imageWith([first, item(2, { fields: { kind: { $undefined: true } } })]),
    ],
    [
      'Chest.keeper is stored as',
      imageWith([first, { id: 2, archetype: 'Chest', fields: { keeper: { $entity: 1 } } }]),
    ],
    ['Player.gold is stored as -1', imageWith([first, { ...player, fields: { mood: 1, gold: -1 } }])],
    ['has one Player', imageWith([first, player, { ...player, id: 10 }])],
    ['name of an area', imageWith([first, item(2, { scope: { area: 'x'.repeat(999) } })])],
    ['name of an area or cell', imageWith([first, player], { areas: [{ name: 'a', cells: ['x'.repeat(999)] }] })],
  ])('is refused with "%s", and changes nothing', async (message, image) => {
    const { sim, world } = await town();
    const player = sim.playerOf(await sim.join());
    const heard: unknown[] = [];
    for (const listen of ['onCreate', 'onDelete'] as const) world[listen](Item, () => heard.push(listen));
    const picture = () => [world.capture(), world.capture([player])];
    const before = picture();
    expect(() => world.restore(image as never, { player })).toThrow(message);
    expect([picture(), heard]).toEqual([before, []]);
    await sim.settle();
  });
});

it('makes none of an image that the room has no space for', async () => {
  const { world } = await simulatedGame(catalog({ Cart }), { limits: { entities: 5 } });
  const image = world.capture([1, 2, 3].map((speed) => world.create(Cart, { speed })));
  expect(() => world.restore(image)).toThrow(expect.objectContaining({ code: 'entityLimit' }));
  expect(world.query(Cart).count).toBe(3);
  expect(world.restore(world.capture([...world.query(Cart)].slice(1)))).toHaveLength(2);
});

it('takes back what a handler restored, if that then fails', async () => {
  const Load = rpc('Load');
  const Crate = archetype('Crate', { ...server, fields: { by: codec.ref(Player) } });
  const { sim, room, world } = await simulatedGame(catalog({ Crate, Load }), {}, { quiet: true });
  const client = await sim.join();
  const crate = { id: 2, archetype: 'Crate', scope: { area: 'cave' }, fields: { by: { $entity: 1 } } };
  let made = 0;
  room.handle(Load, ({ player }) => {
    made = world.restore(imageWith([{ id: 1, archetype: 'Player', fields: {} }, crate]), { player }).length;
    throw new Error('no');
  });
  await expect(client.call(Load)).rejects.toThrow();
  expect([made, world.query(Crate).count, world.area('cave')]).toEqual([1, 0, undefined]);
  await sim.settle();
});
