import { archetype, catalog, codec, computed, event, field, listOf, mixin, Player } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Radio = mixin('Radio', {
  ...server,
  replicated: 'unreliable',
  fields: { signal: field(codec.varUInt).team() },
});
const Unit = archetype('Unit', {
  ...server,
  includes: [Radio],
  fields: {
    name: codec.interned(16),
    health: field(codec.u16).default(100).team(),
    low: computed(codec.bool, ['health'], (health: number) => health < 20, { team: true }),
    plan: field(codec.interned(16)).team(),
    orders: listOf(codec.u8, 64).team(),
    gold: field(codec.u16).owner(),
  },
});
const Marker = mixin('Marker', {
  extends: [Player],
  replicated: 'reliable',
  propagates: 'ownershipBased',
  fields: { ping: field(codec.u8).team(), team: codec.str(8) },
});
const Said = event('Said', { fields: { text: codec.str(32) } });
const game = catalog({ Unit, Marker, Said });

/** The first two are red, and the third is blue. The first owns a unit. */
async function match() {
  const { sim, room, world } = await simulatedGame(game);
  const clients = [];
  for (const team of ['red', 'red', 'blue']) {
    clients.push(await sim.join({ recording: true }));
    world.setTeam(sim.playerOf(clients.at(-1)), team);
  }
  const players = clients.map((client) => sim.playerOf(client));
  const unit = world.create(Unit, { orders: [1], gold: 5 }, { owner: players[0] });
  await sim.settle();
  const read = async (name = 'health', entity = unit) => {
    await sim.settle();
    return clients.map((client) => client.world.get(entity.netId)?.[name]);
  };
  return { sim, room, world, clients, players, unit, read };
}

describe('a team field', () => {
  it('reaches the owner and their team, and reads undefined for others', async () => {
    const { unit, read } = await match();
    expect(await read()).toEqual([100, 100, undefined]);
    Object.assign(unit, { health: 10, signal: 7, plan: 'flank' }).orders.add(2);
    expect(await read()).toEqual([10, 10, undefined]);
    expect(await read('low')).toEqual([true, true, undefined]);
    expect(await read('signal')).toEqual([7, 7, undefined]);
    expect(await read('plan')).toEqual(['flank', 'flank', undefined]);
    expect((await read('orders')).map((orders) => orders && [...orders])).toEqual([[1, 2], [1, 2], undefined]);
    expect(await read('gold')).toEqual([5, undefined, undefined]);
  });

  it('is there when the entity enters', async () => {
    const { sim, world, clients, players } = await match();
    const entered = [];
    clients[1].world.onEnter(Unit, ({ health }) => entered.push(health));
    world.create(Unit, { health: 3 }, { owner: players[0] });
    const hidden = world.create(Unit, { health: 4 }, { owner: players[0], visibleTo: 'owner' });
    await sim.tick(2);
    expect(entered).toEqual([100, 3]);
    world.showTo(hidden, 'everyone');
    await sim.tick(2);
    expect(entered).toEqual([100, 3, 4]);
  });

  it('follows a viewer or an owner who changes team, and tells listeners', async () => {
    const { world, clients, players, unit, read } = await match();
    const heard = [];
    clients[1].world.onChange(Unit, ({ health }, fields) => heard.push([health, fields.toSorted().join()]));
    world.setTeam(players[1], 'blue');
    unit.health = 90;
    expect(await read()).toEqual([90, undefined, undefined]);
    world.setTeam(players[0], 'blue');
    expect(await read()).toEqual([90, 90, 90]);
    // A teammate's coming and going is no change to anyone else.
    world.setTeam(players[2], 'red');
    await read();
    world.setTeam(players[2], 'blue');
    await read();
    const all = 'health,low,orders,plan,signal';
    expect(heard).toEqual([
      [undefined, all],
      [90, all],
    ]);
    for (const player of players) world.setTeam(player, null);
    expect(await read()).toEqual([90, undefined, undefined]);
  });

  it('follows the owner through transfers and containment', async () => {
    const { world, players, unit, read } = await match();
    const child = world.create(Unit, { health: 1 }, { parent: unit });
    expect(await read('health', child)).toEqual([1, 1, undefined]);
    world.transfer(unit, players[1]);
    expect(await read()).toEqual([100, 100, undefined]);
    world.transfer(unit, players[2]);
    expect(await read('health', child)).toEqual([undefined, undefined, 1]);
    world.attach(child, players[0]);
    world.transfer(unit, null);
    expect(await read('health', child)).toEqual([1, 1, undefined]);
    expect(await read()).toEqual([undefined, undefined, undefined]);
  });

  it('carries an owner’s write to the team', async () => {
    const { clients, players, read } = await match();
    clients[0].player.override(Marker.field.ping, 9);
    expect(await read('ping', players[0])).toEqual([9, 9, undefined]);
  });

  it('is quiet over a reconnection, and gone if the team changed meanwhile', async () => {
    const { sim, world, clients, players, read } = await match();
    const heard = [];
    clients[1].world.onChange(Unit, (_, fields) => heard.push(fields));
    const reconnect = async (meanwhile) => {
      sim.link(clients[1]).drop(300);
      await sim.tick(2);
      meanwhile();
      await sim.until(() => clients[1].status === 'connected' && clients[1].synced);
    };
    await reconnect(() => {});
    expect([await read(), heard]).toEqual([[100, 100, undefined], []]);
    await reconnect(() => world.setTeam(players[1], 'blue'));
    expect(await read()).toEqual([100, undefined, undefined]);
  });

  it('can be read as a teammate’s entity leaves with them', async () => {
    const { sim, clients } = await match();
    const left = [];
    clients[1].world.onLeave(Unit, ({ health }) => left.push(health));
    void clients[0].leave();
    await sim.tick(4);
    expect(left).toEqual([100]);
  });

  it('is encoded once, however large the team', async () => {
    const encoded = async (teammates) => {
      const { sim, room, world, unit } = await match();
      for (let i = 0; i < teammates; i++) world.setTeam(sim.playerOf(await sim.join()), 'red');
      await sim.settle();
      const before = room.stats.bytesEncoded.Unit;
      for (let i = 0; i < 5; i++, await sim.tick()) unit.health--;
      return room.stats.bytesEncoded.Unit - before;
    };
    const bytes = await encoded(0);
    expect(bytes).toBeGreaterThan(0);
    expect(await encoded(6)).toBe(bytes);
  });

  it.each([
    ['in step', {}],
    ['behind', { bytesPerSecond: 600 }],
  ])('leaves no trace in the bytes of another team’s client that is %s', async (_, view) => {
    const received = async (secretly) => {
      const { sim, world, clients, players, unit } = await match();
      world.setView(players[2], view);
      const crowd = Array.from({ length: 30 }, () => world.create(Unit));
      for (let tick = 0; tick < 30; tick++) {
        for (const each of crowd) each.name = `word ${tick % 7}`;
        secretly({ world, players, unit, tick });
        await sim.tick();
      }
      await sim.settle();
      // The first packet is Colyseus's own, with a random reconnection token.
      return sim
        .link(clients[2])
        .received.slice(1)
        .map(({ channel, time, bytes }) => `${channel} at ${time}: ${bytes}`);
    };
    const quiet = await received(() => {});
    const busy = await received(({ world, players, unit, tick }) => {
      Object.assign(unit, { health: tick, signal: tick ** 4, plan: `word ${tick % 11}` }).orders.add(tick);
      if (tick % 10 === 0) world.setTeam(players[1], tick === 10 ? 'green' : 'red');
    });
    expect(busy).toEqual(quiet);
    expect(await received(({ unit, tick }) => (unit.name = `${tick}`))).not.toEqual(quiet);
  });

  it('cannot also be sent to everyone', () => {
    const fields = { health: field(codec.u8).team().replicate({ name: 'hp' }) };
    expect(() => catalog({ Both: archetype('Both', { ...server, fields }) })).toThrow(/publicAndOwner/);
  });
});

describe('an event for a team', () => {
  it('reaches those who are in it as it is emitted', async () => {
    const { sim, room, world, clients, players } = await match();
    const heard = clients.map(() => []);
    for (const [i, client] of clients.entries()) client.on(Said, ({ text }) => heard[i].push(text));
    room.emit(Said, { text: 'all red' }, { team: world.teamOf(players[0]) });
    room.emit(Said, { text: 'other red' }, { team: 'red', except: players[0] });
    room.emit(Said, { text: 'nobody' }, { team: 'green' });
    world.setTeam(players[2], 'red');
    await sim.settle();
    expect(heard).toEqual([['all red'], ['all red', 'other red'], []]);
  });

  it('refuses what is no team', async () => {
    const { room, world, players } = await match();
    world.setTeam(players[0], null);
    expect(world.teamOf(players[0])).toBeNull();
    for (const route of [{ team: null }, { team: undefined }, { team: NaN }, { team: 'red', scope: null }, players[1]])
      expect(() => room.emit(Said, { text: '' }, route)).toThrow(TypeError);
  });
});
