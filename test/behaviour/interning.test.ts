import { archetype, catalog, codec, command, field, listOf, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const text = codec.interned(64);
const Sign = archetype('Sign', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { text, lines: listOf(text), secret: field(text).owner() },
});
const Motto = mixin('Motto', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { motto: text },
});
const Say = command('Say', { fields: { text } });
const game = catalog({ Sign, Motto, Say });

const long = (name) => name.padEnd(48, '.');
const received = (sim, client) => Buffer.concat(sim.link(client).received.map(({ bytes }) => bytes));
const copies = (sim, client, of) => received(sim, client).toString('latin1').split(of).length - 1;

/** How many copies of a text a client gets when it is written on three ticks. */
async function copiesOfThree({ sim, world }, client, of) {
  for (let i = 0; i < 3; i++) {
    world.create(Sign, { text: of });
    await sim.tick();
  }
  sim.assertConverged();
  return copies(sim, client, of);
}

describe('interned text', () => {
  it('travels once to each client, and as a small number after that', async () => {
    const { sim, world } = await simulatedGame(game);
    const early = await sim.join({ recording: true });
    const [first, second] = [world.create(Sign, { text: long('wolf') }), world.create(Sign)];
    await sim.tick();
    const before = received(sim, early).length;
    second.text = long('wolf');
    await sim.tick();
    expect(received(sim, early).length - before).toBeLessThan(16);
    first.lines.add(long('wolf'));
    const late = await sim.join({ recording: true });
    expect([copies(sim, early, long('wolf')), copies(sim, late, long('wolf'))]).toEqual([1, 1]);
    sim.assertConverged();
  });

  it('goes inline once the table is full', async () => {
    const made = await simulatedGame(game, { limits: { internedTexts: 4 } });
    const client = await made.sim.join({ recording: true });
    expect(await copiesOfThree(made, client, long('early'))).toBe(1);
    for (let i = 0; i < 10; i++) made.world.create(Sign, { text: `filler ${i}` });
    await made.sim.tick();
    expect(await copiesOfThree(made, client, long('late'))).toBe(3);
    expect(await copiesOfThree(made, client, long('early'))).toBe(1);
  });

  it('reaches a client only with something that it is shown', async () => {
    const { sim, world } = await simulatedGame(game);
    const client = await sim.join({ recording: true });
    const hidden = world.create(Sign, { text: long('far') }, { scope: world.createArea('north') });
    world.create(Sign, { text: long('near'), secret: long('private') });
    await sim.tick(2);
    expect(['far', 'private', 'near'].map((name) => copies(sim, client, long(name)))).toEqual([0, 0, 1]);
    world.move(hidden, null);
    await sim.tick();
    expect(client.world.get(hidden.netId).text).toBe(long('far'));
  });

  it('is still known after a client reconnects or reloads', async () => {
    const { sim, world } = await simulatedGame(game);
    const client = await sim.join({ latency: 100 });
    const sign = world.create(Sign, { text: 'lost in flight' });
    await sim.tick();
    sim.link(client).drop(300);
    await sim.settle();
    const reloaded = await sim.reload(client);
    sign.lines.add('lost in flight');
    await sim.settle();
    expect(reloaded.world.get(sign.netId).lines.get(0)).toBe('lost in flight');
  });

  it('from clients takes no place in the table', async () => {
    const made = await simulatedGame(game, { limits: { internedTexts: 4 } });
    const { sim, room } = made;
    room.handle(Say, () => {});
    const [writer, watcher] = [await sim.join(), await sim.join({ recording: true })];
    for (let i = 0; i < 10; i++) {
      writer.send(Say, { text: `said ${i}` });
      writer.character.override(Motto.field.motto, `motto ${i}`);
      await sim.tick(3);
    }
    expect(watcher.world.get(writer.character.netId).motto).toBe('motto 9');
    expect(await copiesOfThree(made, watcher, long('server'))).toBe(1);
  });
});
