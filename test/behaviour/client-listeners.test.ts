import { archetype, catalog, codec, field, local, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Skin = mixin('Skin', {
  fields: {
    skin: local(() => {
      throw new Error('no skin');
    }).indexed(),
  },
});
const Lamp = archetype('Lamp', {
  replicated: 'reliable',
  propagates: 'both',
  includes: [Skin],
  fields: { colour: field(codec.u8).indexed() },
});
const Link = archetype('Link', { fields: { next: local() } });
const game = catalog({ Lamp, Link });
const { colour } = Lamp.field;

async function scene() {
  const { sim, world } = await simulatedGame(game);
  const errors = [];
  const client = await sim.join({ log: { warn() {}, error: ({ message }) => errors.push(message) } });
  return { sim, world, client, errors };
}

describe('game code on a client', () => {
  it('may delete a chain of any length, each link from the listener of the last', async () => {
    const { client, errors } = await scene();
    let first = null;
    for (let count = 0; count < 20_000; count++) first = client.world.create(Link, { next: first });
    let left = 0;
    client.world.onLeave(Link, ({ next }) => {
      left++;
      if (next) client.world.delete(next);
    });
    client.world.delete(first);
    expect([left, client.world.query(Link).count, errors]).toEqual([20_000, 0, []]);
  });

  it('may delete an entity again while it leaves', async () => {
    const { client, errors } = await scene();
    let left = 0;
    client.world.onLeave(Link, (link) => ++left && client.world.delete(link));
    await client.world.delete(client.world.create(Link));
    expect([left, errors]).toEqual([1, []]);
  });

  it('is not told of an entity that an earlier listener deleted', async () => {
    const { client, errors } = await scene();
    const heard = [];
    client.world.onEnter(Link, (link) => client.world.delete(link));
    client.world.onEnter(Link, ({ next }) => heard.push(next));
    expect([client.world.create(Link).exists, heard, errors]).toEqual([false, [], []]);
  });

  it('leaves nothing in an index by writing to an entity as it leaves', async () => {
    const { sim, world, client } = await scene();
    const lamp = world.create(Lamp, { colour: 1, skin: 'tin' });
    await sim.tick(2);
    expect(client.world.lookupAll(colour, 1)).toHaveLength(1);
    client.world.onLeave(Lamp, (leaving) => leaving.override(colour, 2));
    world.delete(lamp);
    await sim.tick(2);
    expect([1, 2].map((each) => client.world.lookupAll(colour, each).length)).toEqual([0, 0]);
  });

  it('stops no frame by throwing from the first value of an indexed local field', async () => {
    const { sim, world, client, errors } = await scene();
    client.world.lookupAll(Skin.field.skin, 'brass');
    for (const each of [1, 2]) world.create(Lamp, { colour: each, skin: 'tin' });
    await sim.tick(2);
    expect([client.status, client.world.query(Lamp).count, errors]).toEqual(['connected', 2, ['no skin', 'no skin']]);
    sim.assertConverged();
  });

  it('may call update() from a mapping', async () => {
    const { sim, world, client, errors } = await scene();
    const lamp = world.create(Lamp, { skin: 'tin' }, { owner: sim.playerOf(client) });
    const pull = () => {
      client.update();
      return 6;
    };
    client.map(colour, { pull });
    await sim.tick(5);
    expect([lamp.colour, errors]).toEqual([6, []]);
  });

  it('hears of a close once, when an earlier listener leaves as the connection drops', async () => {
    const { sim, client } = await scene();
    const heard = [];
    client.onStatus(() => void client.leave());
    client.onStatus((status) => heard.push(status));
    client.onClose(({ reason }) => heard.push(reason));
    client.drop();
    await sim.tick(2);
    expect(heard).toEqual(['closed', 'left']);
  });
});
