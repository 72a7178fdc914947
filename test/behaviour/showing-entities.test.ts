import { inspect, isDeepStrictEqual } from 'node:util';
import { archetype, catalog, codec, computed, dictionaryOf, field, listOf, local, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Wolf = archetype('Wolf', {
  ...server,
  fields: {
    at: codec.vec2(1, 8),
    health: codec.u8,
    hurt: computed(codec.bool, ['health'], (health: number) => health < 5),
    mate: codec.entityRef,
    marks: dictionaryOf(codec.str(8), codec.u8),
    pack: listOf(codec.entityRef),
    plan: field(codec.u8).notSent(),
  },
});
const Look = mixin('Look', { extends: [Wolf], fields: { sprite: local<unknown>(), steps: field(codec.u32).bigint() } });
const game = catalog({ Wolf, Look });

async function wolves() {
  const { sim, world } = await simulatedGame(game);
  const wolf = world.create(Wolf, { at: { x: 1, y: 2 }, health: 3, marks: [['a', 1]], plan: 7 });
  const mate = world.create(Wolf, { mate: wolf });
  wolf.mate = mate;
  wolf.pack.add(mate);
  const client = await sim.join();
  const seen = client.world.get(wolf.netId);
  return { sim, world, client, server: wolf, 'a client': seen, 'the drawn world': client.smooth(seen) };
}

const logged = (value: unknown) => inspect(value, { breakLength: Infinity, depth: null, sorted: true, compact: true });

describe.each(['server', 'a client', 'the drawn world'])('an entity of %s', (end) => {
  it('is logged with its archetype and its fields, and names the entities that it refers to', async () => {
    const wolf = (await wolves())[end];
    const mate = `Wolf #${wolf.mate.netId}`;
    const [hurt, plan] = end === 'server' ? ['', 'plan: 7, '] : ['hurt: true, ', ''];
    expect(logged(wolf)).toBe(
      `Wolf #${wolf.netId} { at: { x: 1, y: 2 }, health: 3, ${hurt}marks: Map(1) { 'a' => 1 }, mate: ${mate}, ` +
        `pack: [ ${mate} ], ${plan}sprite: null, steps: 0n }`,
    );
    expect(inspect([[[wolf]]])).toBe(`[ [ [ Wolf #${wolf.netId} ] ] ]`);
  });

  it('is logged, and turned into JSON, after it has gone', async () => {
    const all = await wolves();
    const { netId } = all[end];
    all.world.delete(all.server);
    await all.sim.tick(30);
    expect(logged(all[end])).toBe(`Wolf #${netId} (gone)`);
    expect(JSON.stringify(all[end])).toBe(`{"netId":${netId}}`);
    expect(() => String(all[end])).not.toThrow();
  });

  it('is deeply equal to no other, however alike their fields are, and whether or not they exist', async () => {
    const Stone = archetype('Stone', { ...server, fields: { weight: codec.u8 } });
    const { sim, world } = await simulatedGame(catalog({ Stone }));
    const made = [world.create(Stone), world.create(Stone)];
    const client = await sim.join();
    const query = { server: world, 'a client': client.world, 'the drawn world': client.drawn }[end].query(Stone);
    const [one, other] = query;
    expect(logged(query)).toBe(`[ Stone #${one.netId} { weight: 0 }, Stone #${other.netId} { weight: 0 } ]`);
    expect({ ...one }).toEqual({ ...other });
    expect(one).toMatchObject({ weight: 0 });
    expect(one).not.toEqual(other);
    expect(isDeepStrictEqual(one, other)).toBe(false);
    world.delete(made[1]);
    await sim.tick(30);
    expect([one, other]).toEqual([one, other]);
    expect(other).not.toEqual(one);
    expect(() => logged(Object.getPrototypeOf(one))).not.toThrow();
  });

  it('becomes JSON whatever its local fields hold', async () => {
    const wolf = (await wolves())[end];
    const json = () => JSON.parse(JSON.stringify(wolf));
    wolf.steps = 2n ** 60n;
    wolf.sprite = { frame: 1, id: 5n, entity: wolf };
    expect(json()).toMatchObject({ steps: `${2n ** 60n}`, sprite: { frame: 1, id: '5', entity: wolf.netId } });
    wolf.sprite.parent = { children: [wolf.sprite] };
    expect(json()).not.toHaveProperty('sprite');
    wolf.sprite = { toJSON: () => wolf.missing.member };
    expect(json()).not.toHaveProperty('sprite');
    expect(json()).toMatchObject({ health: 3, mate: wolf.mate.netId });
  });
});

describe('a spread', () => {
  it.for(['server', 'a client', 'the drawn world'])(
    'of an entity of %s has its fields, and nothing else',
    async (end) => {
      const wolf = (await wolves())[end];
      const copy = { ...wolf };
      const names = ['at', 'health', end === 'server' ? 'plan' : 'hurt', 'marks', 'mate', 'pack', 'sprite', 'steps'];
      expect(Reflect.ownKeys(copy).sort()).toEqual(names.sort());
      expect(copy).toMatchObject({ at: { x: 1, y: 2 }, health: 3, sprite: null });
      expect(copy.mate).toBe(wolf.mate);
      expect([...copy.marks]).toEqual([['a', 1]]);
    },
  );

  it('is what create takes', async () => {
    const { world, server: wolf } = await wolves();
    const twin = world.create(Wolf, { ...wolf, health: 9 });
    expect(twin.toJSON()).toEqual({ ...wolf.toJSON(), netId: twin.netId, health: 9 });
    twin.at.x = 5;
    twin.pack.clear();
    expect([wolf.at.x, wolf.pack.count]).toEqual([1, 1]);
  });

  it('of a drawn entity has the values of the render time', async () => {
    const { sim, server: wolf, 'a client': seen, 'the drawn world': drawn } = await wolves();
    await sim.tick(10);
    wolf.health = 8;
    await sim.tick();
    expect([{ ...seen }.health, { ...drawn }.health]).toEqual([8, 3]);
  });
});
