import { archetype, catalog, codec, command, field, listOf, local, mixin, Refusal } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { statePackets } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const Damage = mixin('Damage', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { damage: field(codec.u8).default(1) },
});
const Flight = mixin('Flight', { replicated: 'unreliable', propagates: 'ownershipBased', fields: { x: codec.i16 } });
const Sprite = mixin('Sprite', { fields: { sprite: local() } });
const Arrow = archetype('Arrow', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  includes: [Damage, Flight, Sprite],
  clientCreates: 2,
  fields: { colour: codec.u8, hits: listOf(codec.u8, 8), follows: codec.entityRef },
});
const Wall = archetype('Wall', { replicated: 'reliable' });
const Spark = archetype('Spark', { fields: { age: codec.f64 } });
const Ignite = command('Ignite', { fields: { arrow: codec.entityRef }, owns: 'arrow' });
const game = catalog({ Arrow, Wall, Spark, Ignite });

async function scene() {
  const { sim, room, world } = await simulatedGame(game, {}, { quiet: true });
  const [archer, other] = [await sim.join({ latency: 200 }), await sim.join()];
  const heard = [];
  archer.onRefusal(({ code }) => heard.push(code));
  archer.world.onLeave(Arrow, (_, reason) => heard.push(reason));
  await sim.tick(20);
  return { sim, room, world, archer, other, heard, player: sim.playerOf(archer) };
}

describe('an entity that a client creates', () => {
  it('is usable at once, and keeps its handle once confirmed', async () => {
    const { sim, world, archer, other, heard, player } = await scene();
    archer.world.onEnter(Arrow, () => heard.push('entered'));
    const arrow = archer.world.create(Arrow, { colour: 3, hits: [1], sprite: 'feather' });
    expect([arrow.isMine, arrow.colour, arrow.damage, archer.world.query(Arrow).first()]).toEqual([true, 3, 1, arrow]);
    await archer.world.confirmed(arrow);
    expect([world.get(arrow.netId).owner, arrow.sprite, heard]).toEqual([player, 'feather', ['entered']]);
    expect(other.world.get(arrow.netId).toJSON()).toMatchObject({ colour: 3, hits: [1], damage: 1 });
    await sim.settle();
  });

  it('is filled in by create handlers, for each shape that it has', async () => {
    const { world, archer } = await scene();
    archer.world.onCreate(Flight, (values) => {
      values.x ??= 12;
    });
    const stop = archer.world.onCreate(Arrow, (values) => Object.assign(values, { colour: 5 }));
    const first = archer.world.create(Arrow);
    stop();
    await archer.world.confirmed(archer.world.create(Arrow, { x: 1 }));
    expect([first.x, ...[...world.query(Arrow)].map(({ x, colour }) => [x, colour])]).toEqual([12, [12, 5], [1, 0]]);
  });

  it('takes writes before it is confirmed, and never steps back', async () => {
    const { sim, room, world, archer } = await scene();
    const body = { x: 0, hits: [] };
    const arrow = archer.world.create(Arrow);
    archer.map(Flight.field.x, { pull: () => body.x, push: (_, x) => (body.x = x) });
    archer.map(Arrow.field.hits, {
      pull(_, hits) {
        while (hits.count < body.hits.length) hits.add(body.hits[hits.count]);
      },
      push: (_, hits) => (body.hits = [...hits]),
    });
    archer.update();
    for (let step = 1; step <= 8; step++) {
      body.x++;
      body.hits.push(step);
      await sim.tick();
      expect([arrow.x, arrow.hits.count, body.x, body.hits.length]).toEqual(Array(4).fill(step));
      if (step === 4) expect(world.query(Arrow).first().x).toBeGreaterThan(0);
    }
    await sim.settle();
    expect([world.get(arrow.netId).toJSON(), room.stats.refusals]).toMatchObject([body, {}]);
  });

  it('keeps what the server wrote as it was created, over writes in flight', async () => {
    const { sim, world, archer } = await scene();
    world.onCreate(Arrow, (arrow) => Object.assign(arrow, { colour: 77, damage: 9 }));
    const arrow = archer.world.create(Arrow, { colour: 1 });
    for (const value of [2, 3, 4]) {
      arrow.override(Arrow.field.colour, value);
      arrow.override(Flight.field.x, value);
      await sim.tick();
    }
    await sim.settle();
    for (const held of [arrow, world.get(arrow.netId)]) expect([held.colour, held.damage, held.x]).toEqual([77, 9, 4]);
  });

  it('can be named in a message, referred to, written and released before it is confirmed', async () => {
    const { sim, room, world, archer } = await scene();
    room.handle(Ignite, (_, { arrow }) => Object.assign(arrow, { damage: 50 }));
    const lead = archer.world.create(Arrow);
    const trail = archer.world.create(Arrow, { follows: lead });
    lead.override(Arrow.field.follows, trail);
    archer.send(Ignite, { arrow: lead });
    trail.override(Flight.field.x, 6);
    await sim.tick();
    await archer.release(trail);
    await sim.settle();
    const [first, second] = world.query(Arrow);
    expect([first.damage, first.follows.netId, second.follows.netId]).toEqual([50, second.netId, first.netId]);
    expect([second.x, second.owner]).toEqual([6, null]);
    expect([lead.follows === trail, trail.follows === lead]).toEqual([true, true]);
  });

  it('leaves as refused when the room says no, and nobody else hears of it', async () => {
    const { sim, room, world, archer, other, heard } = await scene();
    const link = Object.assign(sim.link(other), { recording: true });
    world.onCreate(Arrow, () => heard.push('announced'));
    room.onCreateRequest = (_, arrow) => arrow.colour !== 13;
    const arrow = archer.world.create(Arrow, { colour: 13 });
    await expect(archer.world.confirmed(arrow)).rejects.toMatchObject({ code: 'denied' });
    expect([arrow.exists, heard, world.query(Arrow).count, statePackets(link)]).toEqual([
      false,
      ['refused', 'denied'],
      0,
      [],
    ]);
  });

  it('has its first values checked against the defaults', async () => {
    const { room, archer } = await scene();
    room.checkWrite(Arrow.field.colour, ({ entity, value, creating }) => {
      if (value === 13) throw new Refusal('unlucky');
      return creating ? Math.min(value, entity.colour + 1) : value;
    });
    const [clamped, refused] = [9, 13].map((colour) => archer.world.create(Arrow, { colour }));
    await expect(archer.world.confirmed(refused)).rejects.toMatchObject({ code: 'unlucky' });
    expect(clamped.colour).toBe(1);
  });

  it('counts against clientCreates until it is deleted, whoever owns it', async () => {
    const { world, archer } = await scene();
    const confirmed = (kind) => archer.world.confirmed(archer.world.create(kind));
    const [given, kept] = [archer.world.create(Arrow), archer.world.create(Arrow)];
    await archer.world.confirmed(kept);
    await archer.release(given);
    await expect(confirmed(Arrow)).rejects.toMatchObject({ code: 'createLimit' });
    await archer.world.delete(kept);
    await confirmed(Arrow);
    await expect(confirmed(Wall)).rejects.toMatchObject({ code: 'denied' });
    expect([kept.exists, world.query(Arrow).count, world.query(Wall).count]).toEqual([false, 2, 0]);
  });

  it('cannot give a serverAuthoritative field its first value', async () => {
    const { sim, world, archer } = await scene();
    const assignment = expect.objectContaining({ code: 'clientAssignment' });
    expect(() => archer.world.create(Arrow, { damage: 99 })).toThrow(assignment);
    archer.world.onCreate(Damage, (values) => Object.assign(values, { damage: 99 }));
    expect(() => archer.world.create(Arrow)).toThrow(assignment);
    await sim.tick(5);
    expect([archer.world.query(Arrow).count, world.query(Arrow).count]).toEqual([0, 0]);
  });

  it('goes in its creator’s area, or in a cell that is active', async () => {
    const { world, archer, player } = await scene();
    const area = world.createArea('range');
    const cell = world.createCell(area, 'butts');
    world.move(player, area);
    const early = archer.world.create(Arrow, {}, { cell: 'butts' });
    await expect(archer.world.confirmed(early)).rejects.toMatchObject({ code: 'denied' });
    world.activate(player, cell);
    archer.world.create(Arrow);
    await archer.world.confirmed(archer.world.create(Arrow, {}, { cell: 'butts' }));
    expect([...world.query(Arrow)].map(({ scope }) => scope.name)).toEqual(['range', 'butts']);
  });

  it.each([
    ['deletes', ({ world }, arrow) => world.delete(arrow), 0],
    ['takes', ({ world }, arrow) => world.transfer(arrow, null), 1],
  ])('is gone from its handle when a listener %s it at once', async (_, act, left) => {
    const parts = await scene();
    const { sim, world, archer, heard } = parts;
    world.onCreate(Arrow, (arrow) => act(parts, arrow));
    const arrow = archer.world.create(Arrow);
    await sim.settle();
    expect([arrow.exists, heard, archer.world.query(Arrow).count]).toEqual([false, ['deleted'], left]);
  });

  it('is sent, with its writes, once a dropped connection is back', async () => {
    const { sim, world, archer } = await scene();
    sim.link(archer).drop(500);
    await sim.until(() => archer.status === 'reconnecting');
    const arrow = archer.world.create(Arrow, { colour: 1 });
    arrow.override(Arrow.field.colour, 2);
    await archer.world.confirmed(arrow);
    await sim.settle();
    expect([arrow.colour, world.get(arrow.netId).colour]).toEqual([2, 2]);
  });

  it.each([1, 2, 3])('converges when both ends write around its confirmation, seed %i', async (seed) => {
    const { sim, room, world } = await simulatedGame(game, {}, { seed });
    const archer = await sim.join({ latency: 150, jitter: 80, loss: 0.15 });
    archer.onRefusal(() => {});
    const small = () => Math.floor(sim.random() * 3);
    const edit = (hits) =>
      hits.count > 0 && sim.random() < 0.5 ? hits.removeAt(0) : hits.count < 8 && hits.add(small());
    let editing = false;
    archer.map(Arrow.field.hits, { pull: (_, hits) => void (editing && sim.random() < 0.2 && edit(hits)) });
    room.checkWrite(Arrow.field.colour, ({ value }) => (sim.random() < 0.1 ? small() : value));
    for (let round = 0; round < 15; round++) {
      const arrow = archer.world.create(Arrow, { colour: small(), hits: [small()] });
      editing = true;
      for (let ticks = 1 + sim.random() * 7; ticks > 0; ticks--) {
        for (const token of [Arrow.field.colour, Flight.field.x])
          if (sim.random() < 0.5) arrow.override(token, small());
        await sim.advance(50);
        for (const held of world.query(Arrow)) {
          if (sim.random() < 0.15) Object.assign(held, { colour: small(), x: small() });
          if (sim.random() < 0.15) edit(held.hits);
        }
      }
      editing = false;
      await archer.world.confirmed(arrow);
      await sim.advance(1000);
      await sim.settle();
      await archer.world.delete(arrow);
    }
    expect(room.stats.refusals).toEqual({});
  });

  it('stays on the client if its archetype is local', async () => {
    const { sim, world, archer } = await scene();
    const spark = archer.world.create(Spark, { age: 1 });
    spark.age++;
    await sim.tick(5);
    expect([spark.age, world.query(Spark).count]).toEqual([2, 0]);
    archer.world.delete(spark);
    expect(spark.exists).toBe(false);
  });
});
