import { memo, StrictMode, useState } from 'react';
import { archetype, catalog, codec, dictionaryOf, event, field, listOf, local, mixin, Player } from 'shapewire';
import { useEntity, useEvent, useQuery, useRoom, useStatus } from 'shapewire/react';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { mount, rendered } from '../support/react.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Purse = mixin('Purse', { ...server, extends: [Player], fields: { gold: codec.u16 } });
const Marked = mixin('Marked', { fields: { picked: codec.bool, notes: local(() => ({ seen: 0 })) } });
const Unit = archetype('Unit', {
  ...server,
  includes: [Marked],
  fields: {
    name: codec.str(8),
    health: codec.u8,
    at: codec.struct({ x: codec.u8, y: codec.u8 }),
    target: codec.ref('Unit'),
    bag: listOf(codec.u8),
    ranks: dictionaryOf(codec.str(8), codec.u8),
  },
});
const Spark = archetype('Spark', { ...server, replicated: 'unreliable', fields: { heat: codec.u8 } });
const Comet = archetype('Comet', { ...server, fields: { at: field(codec.pos2).motion() } });
const Note = archetype('Note', { fields: { text: codec.str(8) } });
const Boom = event('Boom', { fields: { size: codec.u8 } });
const game = catalog({ Purse, Unit, Spark, Comet, Note, Boom });
const Room = replicatedRoom(game, { grid: { min: -512, max: 512, axes: 'xy' } });

async function play(...names: string[]) {
  const sim = await simulate({ town: class extends Room {}, wild: class extends Room {} });
  onTestFinished(() => sim.close());
  const room = await sim.join('town');
  const { world } = sim.rooms.town;
  const units = names.map((name) => world.create(Unit, { name, health: 9 }));
  const step = async (ticks = 2) => {
    for (let i = 0; i < ticks; i++) await sim.tick().then(rendered);
  };
  await step();
  return { sim, room, world, units, step, seen: units.map(({ netId }) => room.world.get(netId)) };
}

/** What a hook returned on each render. */
function renders(useValue: () => unknown) {
  const values = [];
  function Probe() {
    values.push(useValue());
    return null;
  }
  mount(<Probe />);
  return values;
}

describe('rendering only what changed', () => {
  function list(room) {
    const log: string[] = [];
    const Row = memo(({ unit }) => {
      const text = useEntity(room, unit, ({ name, health }) => `${name}${health} `);
      log.push(text?.trim());
      return text;
    });
    function List() {
      log.push('list');
      return useQuery(room, Unit).map((unit) => <Row key={unit.netId} unit={unit} />);
    }
    return { page: mount(<List />), drain: () => log.splice(0) };
  }

  it('a write renders its row, an entry or a leave the list, and anything else nothing', async () => {
    const { room, world, units, step } = await play('a', 'b', 'c');
    const { page, drain } = list(room);
    expect(drain()).toEqual(['list', 'a9', 'b9', 'c9']);
    units[1].health = 5;
    await step();
    expect(drain()).toEqual(['b5']);
    units[0].at = { x: 1, y: 1 };
    world.create(Spark);
    await step(10);
    expect(drain()).toEqual([]);
    world.create(Unit, { name: 'd' });
    await step();
    expect(drain()).toEqual(['list', 'd0']);
    world.delete(units[0]);
    await step();
    expect([drain(), page.text()]).toEqual([['list'], 'b5 c9 d0 ']);
  });

  it('a reconnection renders what changed meanwhile', async () => {
    const { sim, room, world, units, step } = await play('a', 'b', 'c');
    const { page, drain } = list(room);
    const statuses = renders(() => useStatus(room));
    drain();
    sim.link(room).drop(500);
    await step();
    units[2].health = 1;
    world.delete(units[0]);
    await sim.until(() => room.status === 'connected' && room.synced);
    await step();
    expect([drain().sort(), page.text()]).toEqual([['c1', 'list'], 'b9 c1 ']);
    await sim.until(room.leave());
    await rendered();
    expect([statuses, page.text()]).toEqual([['connected', 'reconnecting', 'connected', 'closed'], 'b9 c1 ']);
  });

  it("follows a traveller to the next room's entities and player", async () => {
    const { sim, room, step } = await play('a');
    const { page } = list(room);
    const gold = renders(() => useRoom(room, ({ player }) => player.gold));
    const wild = await sim.open('wild');
    wild.world.create(Unit, { name: 'w' });
    await sim.until(sim.rooms.town.travel(sim.playerOf(room), 'wild'));
    await step();
    sim.playerOf(room).gold = 3;
    await step();
    expect([page.text(), gold]).toEqual(['w0 ', [0, 3]]);
    room.world.create(Note, { text: 'x' });
    const notes = renders(() => useQuery(room, Note, (all) => all.map(({ text }) => text)));
    room.world.query(Note).first().text = 'y';
    await rendered();
    expect(notes).toEqual([['x'], ['y']]);
  });

  it('keeps each part of a result that is as it was, also a row that has moved', async () => {
    const { room, world, units, step } = await play('a', 'b', 'c');
    const values = renders(() => useQuery(room, Unit, (all) => all.map(({ netId, at, bag }) => ({ netId, at, bag }))));
    world.delete(units[0]);
    units[2].bag.add(4);
    await step(5);
    const [before, after] = values;
    expect(values).toHaveLength(2);
    expect(after[0]).toBe(before[1]);
    expect(after[1].at).toBe(before[2].at);
    expect([before[2].bag, after[1].bag]).toEqual([[], [4]]);
  });
});

describe('a selector', () => {
  it('gets copies of lists, dictionaries and queries, so that it sees them change', async () => {
    const { room, world, units, seen, step } = await play('a');
    const ranks = renders(() => useEntity(room, seen[0], (unit) => unit.ranks));
    const sparks = renders(() => useRoom(room, ({ world }) => world.query(Spark)));
    const names = renders(() => useQuery(room, [Unit, Marked], (all) => new Set(all.map(({ name }) => name))));
    units[0].ranks.set('bow', 2);
    world.create(Spark);
    await step(4);
    units[0].name = 'z';
    await step(4);
    expect(ranks).toEqual([new Map(), new Map([['bow', 2]])]);
    expect(sparks.map(({ length }) => length)).toEqual([0, 1]);
    expect(names).toEqual([new Set('a'), new Set('z')]);
  });

  it('follows a reference, to null when its entity goes', async () => {
    const { room, world, units, seen, step } = await play('a', 'b');
    const values = renders(() => useEntity(room, seen[0], ({ target }) => target?.name ?? null));
    for (const change of [
      () => (units[0].target = units[1]),
      () => (units[1].name = 'c'),
      () => world.delete(units[1]),
    ]) {
      change();
      await step();
    }
    expect(values).toEqual([null, 'b', 'c', null]);
  });

  it('sees what comes by datagram, and a position that moves with no record', async () => {
    const { sim, room, world, step } = await play();
    const [spark, comet] = [world.create(Spark), world.create(Comet)];
    await sim.until(() => room.channel === 'datagram');
    await step();
    const values = renders(() =>
      useRoom(room, ({ world }) => [world.query(Spark).first().heat, world.query(Comet).first().at.x]),
    );
    for (let tick = 1; tick <= 20; tick++) {
      spark.heat = tick;
      comet.at.x = tick;
      await step(1);
      expect(values.at(-1)).toEqual([room.world.get(spark.netId).heat, room.world.get(comet.netId).at.x]);
    }
    expect(Math.min(...values.at(-1))).toBeGreaterThan(17);
  });

  it("sees the client's own writes, creations and deletions with no packet", async () => {
    const { room, seen } = await play('a');
    const values = renders(() => useRoom(room, ({ world }) => [seen[0].picked, world.query(Note).count]));
    seen[0].picked = true;
    await rendered();
    const note = room.world.create(Note);
    await rendered();
    void room.world.delete(note);
    await rendered();
    expect(values.map(String)).toEqual(['false,0', 'true,0', 'true,1', 'true,0']);
  });

  it('reads the props of this render', async () => {
    const { room } = await play('a', 'b');
    const Name = ({ index }) => useQuery(room, Unit, (all) => all[index].name);
    const page = mount(<Name index={0} />);
    page.render(<Name index={1} />);
    expect(page.text()).toBe('b');
  });

  it('may return what is new each time, or holds itself', async () => {
    const { room } = await play();
    const circle = { self: null };
    circle.self = circle;
    const values = renders(() => useRoom(room, () => ({ circle, run() {} })));
    await rendered();
    expect(values.length).toBeLessThanOrEqual(2);
    expect(values[0].circle.self).toBe(circle);
  });

  it('no longer runs once its component is gone', async () => {
    const { room, units, step } = await play('a');
    let runs = 0;
    const Count = () => useQuery(room, Unit, () => ++runs && 'x');
    mount(
      <StrictMode>
        <Count />
      </StrictMode>,
    ).unmount();
    const before = runs;
    units[0].health = 1;
    await step();
    expect([runs, room.runtime.onActivity.isEmpty]).toEqual([before, true]);
  });
});

describe('useEntity', () => {
  it('gives all fields by default, and undefined once the entity has left', async () => {
    const { room, world, units, seen, step } = await play('a');
    const values = renders(() => useEntity(room, seen[0]));
    units[0].bag.add(1);
    await step();
    world.delete(units[0]);
    await step();
    const rest = { name: 'a', health: 9, at: { x: 0, y: 0 }, target: null, picked: false, notes: { seen: 0 } };
    const first = { ...rest, netId: seen[0].netId, bag: [], ranks: new Map() };
    expect(values).toEqual([first, { ...first, bag: [1] }, undefined]);
  });

  it('and the other hooks wait for a room', () => {
    const values = renders(() => [useEntity(undefined, null), useQuery(undefined, Unit), useStatus(undefined)]);
    expect(values).toEqual([[undefined, [], 'connecting']]);
  });
});

describe('useEvent', () => {
  it("hears each event once in StrictMode, with this render's listener, until it is unmounted", async () => {
    const { sim, room, step } = await play();
    const heard = [];
    function Total() {
      const [total, setTotal] = useState(0);
      useEvent(room, Boom, ({ size }) => {
        heard.push(size);
        setTotal(total + size);
      });
      return total;
    }
    const page = mount(
      <StrictMode>
        <Total />
      </StrictMode>,
    );
    for (const size of [1, 2]) {
      sim.rooms.town.emit(Boom, { size }, 'everyone');
      await step();
    }
    expect(page.text()).toBe('3');
    page.unmount();
    sim.rooms.town.emit(Boom, { size: 4 }, 'everyone');
    await step();
    expect(heard).toEqual([1, 2]);
  });
});
