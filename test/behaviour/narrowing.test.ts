import { archetype, catalog, codec, event, field, mixin, Player } from 'shapewire';
import { headless } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { liveHeapBytes } from '../support/heap.ts';
import { simulatedGame } from '../support/simulation.ts';

const Loot = archetype('Loot', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { position: field(codec.pos2).position() },
});
const Told = event('Told');
const Member = mixin('Member', { extends: [Player], fields: { team: codec.u8 } });
const game = catalog({ Loot, Told, Member });
const here = { x: 0, y: 0 };

describe('what would widen who sees or owns something throws, and changes nothing', () => {
  const MISTAKES = {
    'an undefined scope': ({ world }) => world.create(Loot, {}, { scope: world.area('gone') }),
    'an undefined owner': ({ world }) => world.create(Loot, {}, { owner: undefined }),
    'an undefined audience': ({ world }) => world.create(Loot, {}, { visibleTo: undefined }),
    'a null audience': ({ world }) => world.create(Loot, {}, { visibleTo: null }),
    'a misspelt option': ({ world }) => world.create(Loot, {}, { visibleto: 'owner' }),
    'an undefined team': ({ world }) => world.create(Loot, {}, { visibleTo: { team: undefined } }),
    'a team with an exception': ({ world }, except) => world.create(Loot, {}, { visibleTo: { team: 1, except } }),
    'a player who has a team, for an audience': ({ world }, player) => world.create(Loot, {}, { visibleTo: player }),
    'a team of NaN': ({ world }, player) => world.setTeam(player, Number(undefined)),
    'no team': ({ world }, player) => world.setTeam(player, undefined),
    'showTo nobody in particular': ({ world }, player) => world.showTo(player, undefined),
    'a move to nowhere': ({ world }, player) => world.move(player, undefined),
    'a search of an undefined scope': ({ world }) => world.near(here, 1, Loot, { scope: undefined }),
    'an undefined centre': ({ world }, player) => world.setView(player, { centre: undefined }),
    'an undefined view radius': ({ world }, player) => world.setView(player, { radius: undefined }),
    'an event for an undefined scope': (room) => room.emit(Told, {}, { scope: undefined }),
    'an event near a point in one': (room) => room.emit(Told, {}, { near: here, scope: undefined }),
    'an event within an undefined radius': (room) => room.emit(Told, {}, { near: here, radius: undefined }),
    'an undefined exception': (room) => room.emit(Told, {}, { scope: null, except: undefined }),
    'an undefined player': (room) => room.emit(Told, {}, { player: undefined }),
    'two routes in one': (room, player) => room.emit(Told, {}, { seeing: player, scope: room.world.createArea('a') }),
  };

  it.each(Object.keys(MISTAKES))('%s', async (name) => {
    const { sim, room, world } = await simulatedGame(game, { grid: { min: -64, max: 64 }, viewRadius: 32 });
    const client = await sim.join();
    let heard = 0;
    client.on(Told, () => heard++);
    expect(() => MISTAKES[name](room, sim.playerOf(client))).toThrow(TypeError);
    await sim.tick();
    expect([world.query(Loot).count, heard]).toEqual([0, 0]);
  });
});

it('null says "nobody in particular" on purpose', async () => {
  const { sim, room, world } = await simulatedGame(game, { grid: { min: -64, max: 64 } });
  const client = await sim.join();
  let heard = 0;
  client.on(Told, () => heard++);
  world.create(Loot, {}, { owner: null, scope: null });
  room.emit(Told, {}, { scope: null, except: null });
  await sim.tick();
  expect([client.world.query(Loot).count, heard]).toEqual([1, 1]);
});

describe("a team's name", () => {
  it('is the same team for as long as a player or an entity has it', async () => {
    const { sim, world } = await simulatedGame(game, { grid: { min: -64, max: 64 } });
    const client = await sim.join();
    const player = sim.playerOf(client);
    world.setTeam(player, 'red');
    world.delete(world.create(Loot, {}, { visibleTo: { team: 'red' } }));
    const loot = world.create(Loot, {}, { visibleTo: { team: 'red' } });
    await sim.tick();
    expect(client.world.query(Loot).count).toBe(1);
    world.setTeam(player, null);
    world.showTo(loot, { team: 'blue' });
    world.setTeam(player, 'red');
    await sim.tick();
    expect(client.world.query(Loot).count).toBe(0);
  });

  it('takes no memory once nothing has it', () => {
    const { world, connect, flush } = headless(game, { grid: { min: -64, max: 64 } });
    const player = connect(() => {});
    const heapAfterParties = (first) => {
      for (let party = first; party < first + 2000; party++) {
        const team = Buffer.alloc(2000, `${party} `).toString();
        world.setTeam(player, team);
        world.delete(world.create(Loot, {}, { visibleTo: { team: `${team}!`.toUpperCase() } }));
        flush();
      }
      return liveHeapBytes();
    };
    const before = heapAfterParties(0);
    // The names alone are 8 MB.
    expect(heapAfterParties(2000) - before).toBeLessThan(1e6);
  });
});
