import { archetype, catalog, codec, MainCharacter, Refusal } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Post = archetype('Post', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { name: codec.str(16) },
});
const game = catalog({ Post });

const seenBy = (client) => [...client.world.query(Post)].map(({ name }) => name).sort();

async function scene() {
  const { sim, room, world } = await simulatedGame(game, {}, { quiet: true });
  const [a, b] = [await sim.join(), await sim.join()];
  const [town, cave] = [world.createArea('town'), world.createArea('cave')];
  const [inn, well] = [world.createCell(town, 'inn'), world.createCell(town, 'well')];
  const [pa, pb] = [sim.playerOf(a), sim.playerOf(b)];
  const posts = Object.fromEntries(
    Object.entries({ world: null, own: pa, town, cave, inn, well }).map(([name, scope]) => [
      name,
      world.create(Post, { name }, { scope }),
    ]),
  );
  return { sim, room, world, a, b, pa, pb, town, cave, inn, well, posts };
}

describe('scopes', () => {
  it('show each player the world, players’ scopes, one area and its active cells', async () => {
    const { sim, world, a, b, pa, pb, town, cave, inn, well } = await scene();
    await sim.tick();
    expect(seenBy(b)).toEqual(['own', 'world']);
    for (const player of [pa, pb]) world.move(player, town);
    for (const cell of [inn, well]) world.activate(pa, cell);
    await sim.tick();
    expect([seenBy(a), seenBy(b)]).toEqual([
      ['inn', 'own', 'town', 'well', 'world'],
      ['own', 'town', 'world'],
    ]);
    expect([a.area.name, a.cells.map(({ name }) => name), a.world.query(MainCharacter).count]).toEqual([
      'town',
      ['inn', 'well'],
      2,
    ]);
    world.move(pa, cave);
    await sim.tick();
    expect([seenBy(a), a.cells, a.world.query(MainCharacter).count]).toEqual([['cave', 'own', 'world'], [], 1]);
    expect(() => world.activate(pa, inn)).toThrow(/Move the player to "town"/);
    sim.assertConverged();
  });

  it('end what is in a player’s scope as that player leaves', async () => {
    const { sim, a, b, posts } = await scene();
    await a.leave();
    await sim.tick();
    expect([posts.own.exists, seenBy(b)]).toEqual([false, ['world']]);
  });

  it('keep an entity’s identity as it moves, and tell leaving from deletion', async () => {
    const { sim, world, a, pa, town, cave, posts } = await scene();
    world.move(pa, town);
    await sim.tick();
    const seen = a.world.get(posts.world.netId);
    const heard = [];
    a.world.onLeave(Post, ({ name }, reason) => heard.push([name, reason]));
    world.move(posts.world, town);
    await sim.tick();
    expect([a.world.get(posts.world.netId) === seen, posts.world.scope === town, heard]).toEqual([true, true, []]);
    world.move(posts.world, cave);
    await sim.tick();
    world.delete(posts.town);
    await sim.tick();
    expect(heard).toEqual([
      ['world', 'left'],
      ['town', 'deleted'],
    ]);
    expect(() => world.move(posts.cave, world.area('misspelt'))).toThrow(TypeError);
  });

  it('make the player who has been there longest the master, and tell clients', async () => {
    const { sim, world, a, b, pa, pb, town, inn } = await scene();
    let changes = 0;
    for (const player of [pa, pb]) world.move(player, town);
    for (const player of [pb, pa]) world.activate(player, inn);
    await sim.tick();
    b.onPlace(() => changes++);
    const masters = () => [town.master, inn.master, b.area.master, b.cells[0].master].map((each) => each.sessionId);
    expect(masters()).toEqual([a.sessionId, b.sessionId, a.sessionId, b.sessionId]);
    world.move(pa, null);
    world.move(pa, town);
    await sim.tick();
    expect([masters(), changes]).toEqual([Array(4).fill(b.sessionId), 1]);
  });

  it('delete their entities and cells with them, and move their players out', async () => {
    const { sim, world, a, pa, town, inn, well, posts } = await scene();
    world.move(pa, town);
    world.activate(pa, inn);
    world.move(pa.character, inn);
    await sim.tick();
    world.deleteScope(inn);
    await sim.tick();
    expect([seenBy(a), pa.character.scope === town, a.cells]).toEqual([['own', 'town', 'world'], true, []]);
    world.deleteScope(town);
    await sim.tick();
    expect([seenBy(a), a.area, pa.character.scope, well.exists, posts.well.exists]).toEqual([
      ['own', 'world'],
      null,
      null,
      false,
      false,
    ]);
    expect(() => world.move(pa, town)).toThrow(/"town" was deleted/);
    expect(world.createArea('town').cell('well')).toBeUndefined();
    sim.assertConverged();
  });

  it('can be deleted under a listener that respawns what is deleted', async () => {
    const { sim, world, town } = await scene();
    world.onDelete(Post, ({ name, scope }) => scope.exists && world.create(Post, { name }, { scope }));
    world.onDelete(Post, ({ name, scope }) => world.create(Post, { name }, { scope }));
    world.deleteScope(town);
    expect([...world.query(Post)].map(({ name }) => name)).toEqual(['world', 'own', 'cave']);
    await sim.settle();
  });

  it('can be deleted by the delete listener of an entity in them', async () => {
    const { sim, room, world, pa, cave, posts } = await scene();
    world.move(pa, cave);
    world.transfer(posts.cave, pa);
    await sim.tick();
    world.onDelete(Post, () => world.deleteScope(cave));
    world.delete(posts.cave);
    await sim.settle();
    expect([cave.exists, world.areaOf(pa), room.stats.errors]).toEqual([false, null, 0]);
  });

  it('refuse a name that is empty, too long or taken', async () => {
    const { world, town, inn } = await scene();
    for (const name of ['', 'é'.repeat(65), 'town']) expect(() => world.createArea(name)).toThrow();
    expect(() => world.createCell(town, 'inn')).toThrow(/exists already/);
    expect(() => world.createCell(inn, 'loft')).toThrow(TypeError);
  });
});

describe('a client’s request to move', () => {
  it('is refused by default, exactly as one for a place that does not exist', async () => {
    const { world, a, pa } = await scene();
    const [real, madeUp] = await Promise.all(['town', 'atlantis'].map((name) => a.requestArea(name).catch((e) => e)));
    expect([real.code, real.message, world.areaOf(pa)]).toEqual(['denied', madeUp.message, null]);
  });

  it('is decided by the room, and resolves once the new view is there', async () => {
    const { room, a, pa } = await scene();
    const asked = [];
    room.onMoveRequest = (player, scope, direction) => {
      asked.push(`${direction} ${scope?.name}`);
      if (scope?.name === 'cave') throw new Refusal('tooDark');
      return player === pa;
    };
    await expect(a.requestCell('inn')).rejects.toMatchObject({ code: 'denied' });
    await expect(a.requestArea('cave')).rejects.toMatchObject({ code: 'tooDark' });
    await a.requestArea('town');
    await a.requestCell('inn');
    expect(seenBy(a)).toEqual(['inn', 'own', 'town', 'world']);
    await a.requestCell('inn', false);
    await a.requestArea(null);
    expect([seenBy(a), asked]).toEqual([
      ['own', 'world'],
      ['enter cave', 'enter town', 'enter inn', 'leave inn', 'enter undefined'],
    ]);
  });

  it('is not granted by an async hook', async () => {
    const { sim, room, a } = await scene();
    room.onMoveRequest = async () => true;
    await expect(a.requestArea('town')).rejects.toMatchObject({ code: 'failed' });
    expect(sim.logs.at(-1).err.message).toContain('must answer at once');
  });
});
