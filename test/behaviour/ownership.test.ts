import { archetype, catalog, codec, field, MainCharacter, mixin, Player } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Held = mixin('Held', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { value: codec.u8, code: field(codec.u16).owner() },
});
const Spin = mixin('Spin', { replicated: 'unreliable', propagates: 'ownershipBased', fields: { turns: codec.u8 } });
const TAGS = {
  Plain: [],
  Enter: ['transferOnEnter'],
  Leave: ['transferOnLeave'],
  Both: ['transferOnEnter', 'transferOnLeave'],
  Keep: ['keepOwner'],
  All: ['keepOwner', 'transferOnEnter', 'transferOnLeave'],
};
const kinds = Object.fromEntries(
  Object.entries(TAGS).map(([name, ownership]) => [
    name,
    archetype(name, { replicated: 'reliable', includes: [Held, Spin], ownership }),
  ]),
);
const { Plain, Both, Leave } = kinds;
const game = catalog(kinds);

async function scene(conditions = {}) {
  const { sim, room, world } = await simulatedGame(game, { limits: { reconnectionGrace: 2 } });
  const clients = [await sim.join(conditions), await sim.join(conditions), await sim.join(conditions)];
  const players = clients.map((client) => sim.playerOf(client));
  /** Who owns it, once every replica has been found to agree. */
  const holderOf = async (entity) => {
    await sim.tick(2);
    sim.assertConverged();
    return entity.exists ? ('abc'[players.indexOf(entity.owner)] ?? 'server') : 'deleted';
  };
  return { sim, room, world, clients, players, holderOf };
}

const OUTCOMES = {
  Plain: { leaves: 'deleted', leavesAlone: 'deleted', quits: 'deleted', firstIn: 'server', newMaster: 'c' },
  Enter: { leaves: 'deleted', leavesAlone: 'deleted', quits: 'deleted', firstIn: 'a', newMaster: 'b' },
  Leave: { leaves: 'b', leavesAlone: 'server', quits: 'b', firstIn: 'server', newMaster: 'c' },
  Both: { leaves: 'b', leavesAlone: 'server', quits: 'b', firstIn: 'a', newMaster: 'b' },
  Keep: { leaves: 'a', leavesAlone: 'a', quits: 'deleted', firstIn: 'server', newMaster: 'c' },
  All: { leaves: 'a', leavesAlone: 'a', quits: 'b', firstIn: 'a', newMaster: 'c' },
};

describe.each(Object.keys(TAGS).flatMap((name) => ['area', 'cell'].map((kind) => [name, kind])))(
  'the tags of %s, in an %s',
  (name, kind) => {
    const expected = OUTCOMES[name];

    async function placed(present, owner) {
      const parts = await scene();
      const { world, players } = parts;
      const area = world.createArea('cave');
      const scope = kind === 'area' ? area : world.createCell(area, 'nook');
      if (kind === 'cell') for (const player of players) world.move(player, area);
      const enter = (i) => (kind === 'area' ? world.move(players[i], area) : world.activate(players[i], scope));
      const exit = (i) => (kind === 'area' ? world.move(players[i], null) : world.deactivate(players[i], scope));
      for (let i = 0; i < present; i++) enter(i);
      const entity = world.create(kinds[name], {}, { scope, owner: players[owner] ?? null });
      await parts.sim.tick();
      return { ...parts, enter, exit, entity, holder: () => parts.holderOf(entity) };
    }

    it('decide it when its owner leaves others behind', async () => {
      const { exit, holder } = await placed(3, 0);
      exit(0);
      expect(await holder()).toBe(expected.leaves);
    });

    it('decide it when its owner leaves nobody behind', async () => {
      const { exit, holder } = await placed(1, 0);
      exit(0);
      expect(await holder()).toBe(expected.leavesAlone);
    });

    it('decide it when its owner leaves the room', async () => {
      const { clients, holder } = await placed(3, 0);
      await clients[0].leave();
      expect(await holder()).toBe(expected.quits);
    });

    it('wait for a dropped owner until the grace is over', async () => {
      const { sim, clients, players, entity, holder } = await placed(3, 0);
      sim.link(clients[0]).drop(60_000);
      await sim.advance(1500);
      expect(entity.owner).toBe(players[0]);
      await sim.advance(5000);
      expect(await holder()).toBe(expected.quits);
    });

    it('decide it when players arrive', async () => {
      const { enter, holder } = await placed(0);
      enter(0);
      enter(1);
      expect(await holder()).toBe(expected.firstIn);
    });

    it('decide it when the master changes', async () => {
      const { exit, holder } = await placed(3, 2);
      expect(await holder()).toBe('c');
      exit(0);
      expect(await holder()).toBe(expected.newMaster);
    });
  },
);

describe('tags', () => {
  it('let nobody take what an absent owner keeps, and apply once that owner has gone', async () => {
    const { world, clients, players, holderOf } = await scene();
    const scope = world.createArea('cave');
    const pet = world.create(kinds.All, {}, { scope, owner: players[0] });
    world.move(players[1], scope);
    expect(await holderOf(pet)).toBe('a');
    await clients[0].leave();
    expect(await holderOf(pet)).toBe('b');
  });

  it('apply to what is in a cell when its owner leaves the area around it', async () => {
    const { world, players, holderOf } = await scene();
    const area = world.createArea('cave');
    world.move(players[0], area);
    const torch = world.create(Plain, {}, { scope: world.createCell(area, 'nook'), owner: players[0] });
    world.move(players[0], null);
    expect(await holderOf(torch)).toBe('deleted');
  });

  it('treat the world as one scope that a player leaves only with the room', async () => {
    const { world, clients, players, holderOf } = await scene();
    const [lost, passed] = [Plain, Leave].map((kind) => world.create(kind, {}, { owner: players[0] }));
    world.move(players[0], world.createArea('cave'));
    expect([await holderOf(lost), await holderOf(passed)]).toEqual(['a', 'a']);
    await clients[0].leave();
    expect([await holderOf(lost), await holderOf(passed)]).toEqual(['deleted', 'b']);
  });

  it('give nothing to a spectator', async () => {
    const { sim, room, world, holderOf } = await scene();
    room.rolesOf = () => ['spectator'];
    const scope = world.createArea('cave');
    const bat = world.create(Both, {}, { scope });
    world.move(sim.playerOf(await sim.join()), scope);
    expect([await holderOf(bat), bat.owner, scope.master]).toEqual(['server', null, null]);
  });
});

describe('a transfer', () => {
  it('gives the new owner the owner-only values before it hears of it, and the old owner no more', async () => {
    const { sim, world, clients, players } = await scene({ latency: 60 });
    const [a, b] = clients;
    const chest = world.create(Plain, {}, { owner: players[0] });
    await sim.tick(3);
    const [old, taken] = [a, b].map((client) => client.world.get(chest.netId));
    old.override(Held.field.code, 1234);
    await sim.tick(3);
    expect(taken.code).toBeUndefined();
    const heard = [];
    for (const client of [a, b]) client.world.onTransfer(Held, (each) => heard.push([each.isMine, each.code]));
    world.onTransfer(Held, (each, from) => heard.push([each.owner === players[1], from === players[0]]));
    world.transfer(chest, players[1]);
    await sim.tick(3);
    chest.code = 77;
    await sim.tick(3);
    expect(heard).toEqual([
      [true, true],
      [false, undefined],
      [true, 1234],
    ]);
    expect([old.code, taken.code, old.owner.sessionId]).toEqual([undefined, 77, b.sessionId]);
  });

  it('keeps what the owner wrote in the tick of its release, on either channel', async () => {
    const { sim, world, clients, players } = await scene({ latency: 60, loss: 0.3 });
    const ball = world.create(Plain, {}, { owner: players[0] });
    await sim.tick(60);
    const mine = clients[0].world.get(ball.netId);
    mine.override(Held.field.value, 8);
    mine.override(Spin.field.turns, 9);
    await clients[0].release(mine);
    await sim.settle();
    for (const held of [ball, ...clients.map((client) => client.world.get(ball.netId))])
      expect([held.value, held.turns, held.owner]).toEqual([8, 9, null]);
  });

  it('lets a value come back with its owner: A writes 5, B writes 1, A writes 5', async () => {
    const { sim, world, clients, players } = await scene({ latency: 60 });
    const ball = world.create(Plain);
    for (const [i, value] of [
      [0, 5],
      [1, 1],
      [0, 5],
    ]) {
      world.transfer(ball, players[i]);
      await sim.tick(3);
      clients[i].world.get(ball.netId).override(Held.field.value, value);
      await sim.tick(4);
      expect([ball, ...clients.map((client) => client.world.get(ball.netId))].map((held) => held.value)).toEqual(
        Array(4).fill(value),
      );
    }
  });

  it('drops a write from an earlier epoch, also after A, B and A again within one tick', async () => {
    const { sim, room, world, clients, players } = await scene({ latency: 200 });
    const ball = world.create(Plain, { value: 1 }, { owner: players[0] });
    await sim.tick(5);
    clients[0].world.get(ball.netId).override(Held.field.value, 2);
    await sim.tick();
    world.transfer(ball, players[1]);
    world.transfer(ball, players[0]);
    await sim.settle();
    expect([ball.value, room.stats.refusals]).toEqual([1, { staleEpoch: 1 }]);
  });

  it('is refused to a client by default, and granted only by a plain true', async () => {
    const { sim, room, world, clients, players, holderOf } = await scene();
    const ball = world.create(Plain, {}, { owner: players[1] });
    await sim.tick();
    const wanted = clients[0].world.get(ball.netId);
    await expect(clients[0].requestOwnership(wanted)).rejects.toMatchObject({ code: 'denied' });
    await expect(clients[0].release(wanted)).rejects.toMatchObject({ code: 'notOwner' });
    room.onOwnershipRequest = () => 'yes';
    await expect(clients[0].requestOwnership(wanted)).rejects.toMatchObject({ code: 'denied' });
    expect(await holderOf(ball)).toBe('b');
    room.onOwnershipRequest = (player, entity) => player === players[0] && entity === ball;
    await clients[0].requestOwnership(wanted);
    expect([wanted.isMine, await holderOf(ball)]).toEqual([true, 'a']);
  });

  it('never parts a player from their character', async () => {
    const { sim, room, world, clients, players } = await scene();
    room.onOwnershipRequest = () => true;
    await sim.tick();
    const [a, b] = clients;
    await expect(a.requestOwnership(a.world.get(b.character.netId))).rejects.toMatchObject({ code: 'denied' });
    await expect(a.release(a.character)).rejects.toMatchObject({ code: 'denied' });
    await expect(a.world.delete(a.player)).rejects.toMatchObject({ code: 'denied' });
    expect(() => world.transfer(players[0].character, null)).toThrow(/stays with its client/);
    expect(() => world.delete(players[0])).toThrow(/stays with its client/);
  });
});

describe('listeners that change the world', () => {
  it('may delete what was just created or handed over, and later listeners hear no more of it', async () => {
    const { sim, room, world, players } = await scene();
    const heard = [];
    const kept = world.create(Leave);
    for (const listen of ['onCreate', 'onTransfer']) {
      world[listen](Held, (entity) => world.delete(entity));
      world[listen](Held, (entity) => heard.push(entity.value));
    }
    world.onDelete(Held, (entity) => world.delete(entity));
    world.transfer(kept, players[0]);
    expect([world.create(Plain).exists, kept.exists, heard, room.stats.errors]).toEqual([false, false, [], 0]);
    await sim.settle();
  });

  it('may move a player again in the middle of a move', async () => {
    const { sim, room, world, players } = await scene();
    const [first, second, third] = ['first', 'second', 'third'].map((name) => world.createArea(name));
    const cell = world.createCell(first, 'nook');
    world.move(players[0], first);
    world.activate(players[0], cell);
    world.create(Plain, {}, { scope: cell, owner: players[0] });
    world.onDelete(Plain, () => world.move(players[0], third));
    world.move(players[0], second);
    expect([first, cell, second, third].map((scope) => scope.players.length)).toEqual([0, 0, 0, 1]);
    expect([world.areaOf(players[0]), players[0].character.scope, room.stats.errors]).toEqual([third, third, 0]);
    await sim.settle();
  });

  it('leave nothing to a player who is on the way out', async () => {
    const { sim, world, clients, players, holderOf } = await scene();
    const area = world.createArea('cave');
    const made = [];
    world.onDelete(MainCharacter, ({ owner }) => made.push(world.create(Plain, {}, { scope: owner })));
    world.onDelete(Player, (player) => {
      made.push(world.create(Plain, {}, { owner: player }));
      world.move(player, area);
    });
    await clients[0].leave();
    await sim.tick();
    expect([players[0].exists, await holderOf(made[0]), await holderOf(made[1])]).toEqual([false, 'deleted', 'server']);
    expect([area.players, made[1].owner]).toEqual([[], null]);
  });

  it.each([1, 2, 3, 4, 5, 6])('keep the room whole when they act at random, seed %i', async (seed) => {
    const { sim, world } = await simulatedGame(game, {}, { seed, quiet: true });
    const clients = [await sim.join(), await sim.join(), await sim.join()];
    const pick = (items) => [...items][Math.floor(sim.random() * [...items].length)];
    const scopes = [];
    const living = (kind) => scopes.filter((scope) => scope.exists && (!kind || scope.kind === kind));
    const some = (items, act) => [...items].length > 0 && act(pick(items));
    const player = () => pick(world.query(Player));
    const steps = [
      () => world.create(pick(Object.values(kinds)), {}, { owner: player(), scope: pick([...living(), null]) }),
      () => world.create(pick(Object.values(kinds)), {}, { scope: pick([...living(), player()]) }),
      () => some(world.query(Held), (entity) => world.delete(entity)),
      () => some(world.query(Held), (entity) => world.transfer(entity, player())),
      () => some(world.query(Held), (entity) => world.move(entity, pick([...living(), null]))),
      () => world.move(player(), pick([...living('area'), null])),
      () => scopes.push(world.createArea(`area ${scopes.length}`)),
      () => some(living('area'), (area) => scopes.push(world.createCell(area, `cell ${scopes.length}`))),
      () => some(living('cell'), (cell) => some(cell.area.players, (each) => world.activate(each, cell))),
      () => some(living('cell'), (cell) => world.deactivate(player(), cell)),
      () => some(living(), (scope) => world.deleteScope(scope)),
    ];
    let allowance = 0;
    for (const listen of ['onCreate', 'onDelete', 'onTransfer'])
      world[listen](Held, () => {
        while (allowance-- > 0 && sim.random() < 0.7) pick(steps)();
      });
    for (let tick = 0; tick < 80; tick++) {
      allowance = 30;
      for (let i = 0; i < 8; i++) pick(steps)();
      if (tick % 20 === 19) {
        allowance = 30;
        await clients.shift().leave();
        clients.push(await sim.join());
      }
      await sim.tick();
      sim.assertConverged();
      for (const area of living('area'))
        expect(new Set(area.players)).toEqual(
          new Set([...world.query(Player)].filter((p) => world.areaOf(p) === area)),
        );
      for (const entity of world.query(Held)) expect(entity.scope?.exists ?? true).toBe(true);
    }
    // A listener may pick the scope of a player who is leaving, which is refused.
    const faults = sim.logs.filter(({ level, err }) => level === 'error' && !/was deleted, or/.test(err.message));
    expect(faults).toEqual([]);
  });
});
