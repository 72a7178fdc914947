import { Schema, schema, t, type } from '@colyseus/schema';
import { archetype, catalog, codec, field, fromSchema, Player, partOf, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const HandState = schema({ score: t.uint8().default(1), cards: t.array('uint8') });
const SeatState = schema({ name: t.string(), hand: HandState });
const TableState = schema({ seats: t.map(SeatState), queue: t.array(SeatState), dealer: t.ref(SeatState).optional() });
const Table = fromSchema('Table', TableState);
const Seat = partOf(Table, 'seats');
const Hand = partOf(Seat, 'hand');
const Chip = archetype('Chip', { replicated: 'reliable' });
const Fail = rpc('Fail');

async function play(game = catalog({ Table, Chip, Fail })) {
  const { sim, world, room } = await simulatedGame(game, {}, { quiet: true });
  const client = await sim.join();
  const settle = async () => {
    await sim.settle();
    sim.assertConverged();
  };
  const counts = () => [Seat, Hand].map((shape) => client.world.query(shape).count);
  return { sim, world, room, client, settle, counts };
}

describe('a nested class that holds a collection', () => {
  it('is a contained entity, made from values, an instance or its default', async () => {
    const { world, client, settle, counts } = await play();
    const heard = [];
    world.onCreate(Seat, (seat) => heard.push([seat.name, seat.hand.score]));
    const table = world.create(Table, {
      seats: [['a', { name: 'ann', hand: { score: 5, cards: [7] } }]],
      queue: [new SeatState({ name: 'bob' })],
    });
    const ann = table.seats.get('a');
    expect([heard.sort(), table.dealer]).toEqual([
      [
        ['ann', 5],
        ['bob', 1],
      ],
      null,
    ]);
    expect(ann.hand.parent.parent).toBe(table);
    ann.hand.cards.add(8);
    await settle();
    expect([[...client.world.get(table.netId).seats.get('a').hand.cards], counts()]).toEqual([
      [7, 8],
      [2, 2],
    ]);
    world.delete(table);
    await settle();
    expect(counts()).toEqual([0, 0]);
  });

  it('is made with its holder or not at all', async () => {
    const { world } = await play();
    const heard = [];
    world.onCreate(Seat, () => heard.push('created'));
    expect(() => world.create(Table, { queue: [{}, { hand: { score: 999 } }] })).toThrow(/score/);
    expect(() => world.create(Table, { queue: [{}, world.create(Chip)] })).toThrow(/Table\.queue/);
    expect([heard, [Table, Seat, Hand].map((shape) => world.query(shape).count)]).toEqual([[], [0, 0, 0]]);
  });

  it("gets its holder's audience before anybody is sent it", async () => {
    const { sim, world, client, settle } = await play();
    const entered = [];
    client.world.onEnter(Seat, (seat) => entered.push(seat));
    const owner = await sim.join();
    const table = world.create(Table, {}, { owner: sim.playerOf(owner), visibleTo: 'owner' });
    await settle();
    table.seats.set('a', world.create(Seat));
    await settle();
    expect([entered, owner.world.query(Hand).count]).toEqual([[], 1]);
  });

  it("is deleted once no field holds it, and the game's own children are left alone", async () => {
    const { world, settle, counts } = await play();
    const table = world.create(Table, { seats: [['a', {}]], queue: [{}, {}] });
    const [ann, kept] = [table.seats.get('a'), table.queue.get(0)];
    const standing = world.create(Seat, {}, { parent: table });
    table.dealer = ann;
    await settle();
    table.seats.remove('a');
    table.queue.add(world.create(Seat));
    world.attach(kept, null);
    table.queue.clear();
    await settle();
    expect([...world.query(Seat)].map(({ netId }) => netId).sort()).toEqual(
      [ann, kept, standing].map(({ netId }) => netId).sort(),
    );
    table.dealer = undefined;
    await settle();
    expect([ann.exists, counts()]).toEqual([false, [2, 2]]);
  });

  it('moves between holders, also from one that is deleted on that tick, and goes with one that has just taken it', async () => {
    const { world, settle, counts } = await play();
    const [first, second, third] = [world.create(Table, { queue: [{}] }), world.create(Table), world.create(Table)];
    const seat = first.queue.get(0);
    await settle();
    first.queue.clear();
    second.queue.add(seat);
    await settle();
    expect(seat.parent).toBe(second);
    third.queue.add(seat);
    second.queue.clear();
    world.delete(second);
    first.queue.add(world.create(Seat));
    world.delete(first);
    await settle();
    expect([seat.parent === third, counts()]).toEqual([true, [1, 1]]);
  });

  it('leaves its collections when the game deletes it', async () => {
    const { world, client, settle } = await play();
    const table = world.create(Table, { seats: [['a', {}]], queue: [{}, { name: 'stays' }, {}] });
    await settle();
    for (const seat of [table.seats.get('a'), table.queue.get(0), table.queue.get(2)]) world.delete(seat);
    await settle();
    const { seats, queue } = client.world.get(table.netId);
    expect([seats.count, [...queue].map(({ name }) => name)]).toEqual([0, ['stays']]);
  });

  it('is as it was after a handler that fails', async () => {
    const { world, room, client, settle, counts } = await play();
    const [table, other] = [world.create(Table, { queue: [{ name: 'ann' }] }), world.create(Table)];
    room.handle(Fail, () => {
      table.queue.set(0, world.create(Seat));
      world.delete(other);
      throw new Error('a fault');
    });
    await expect(client.call(Fail)).rejects.toMatchObject({ code: 'failed' });
    await settle();
    expect([table.queue.get(0).name, table.queue.get(0).parent === table, counts()]).toEqual(['ann', true, [1, 1]]);
  });

  it('may hold its own class, and point back', async () => {
    class Node extends Schema {}
    type(Node)(Node.prototype, 'above');
    type([Node])(Node.prototype, 'below');
    const Tree = fromSchema('Tree', Node);
    const { world, settle } = await play(catalog({ Tree }));
    const root = world.create(Tree);
    await settle();
    const leaf = world.create(Tree, { above: root });
    root.below.add(leaf);
    await settle();
    expect([leaf.parent === root, root.parent]).toEqual([true, null]);
    root.below.clear();
    await settle();
    expect([leaf.exists, root.exists]).toEqual([false, true]);
  });

  it('may be converted by the game, which can then hide its fields', async () => {
    const CardState = schema({ rank: t.uint8().view() });
    const Card = fromSchema('Card', CardState, { fields: { rank: field(codec.u8).owner() } });
    const PileState = schema({ cards: t.array(CardState), size: t.uint8() });
    const Pile = fromSchema('Pile', PileState, { parts: { cards: Card } });
    const { world, client, settle } = await play(catalog({ Pile }));
    const pile = world.create(Pile, { cards: [new CardState({ rank: 4 })] });
    await settle();
    expect([pile.cards.get(0).rank, client.world.get(pile.netId).cards.get(0).rank]).toEqual([4, undefined]);
    expect(() => fromSchema('Pile', PileState, { parts: { cards: Card, size: Card } })).toThrow(/Pile\.size: `parts`/);
  });
});

describe('parts that are saved', () => {
  const PackState = schema({ hands: t.array(HandState).default(() => [new HandState({ score: 9 })]) });
  const Pack = fromSchema('Pack', PackState, { extends: [Player], saved: true });
  const Chest = fromSchema('Chest', PackState, { saved: true });
  class Town extends replicatedRoom(catalog({ Pack, Chest })) {
    static worldOf = () => 'town';
    accountOf = () => 'ann';
  }

  it('come back as they were, and defaults are not given again', async () => {
    const sim = await simulate(Town);
    onTestFinished(() => sim.close());
    const client = await sim.join();
    const scores = ({ hands }) => [...hands].map(({ score }) => score);
    expect(scores(client.player)).toEqual([9]);
    sim.playerOf(client).hands.clear();
    sim.room.world.create(Chest).hands.get(0).score = 4;
    sim.room.world.create(Chest, { hands: [] });
    await sim.settle();
    await sim.until(client.leave());
    await sim.restart();

    const back = await sim.join();
    const count = (shape) => back.world.query(partOf(shape, 'hands')).count;
    expect([scores(back.player), [...back.world.query(Chest)].map(scores).sort(), count(Pack), count(Chest)]).toEqual([
      [],
      [[], [4]],
      0,
      1,
    ]);
    for (const chest of sim.room.world.query(Chest)) chest.hands.clear();
    await sim.settle();
    expect(count(Chest)).toBe(0);
  });
});

describe("a player's parts", () => {
  it('travel with them, in place of the defaults', async () => {
    const Room = replicatedRoom(catalog({ Profile: fromSchema('Profile', SeatState, { extends: [Player] }) }));
    const sim = await simulate({ town: class extends Room {}, wild: class extends Room {} });
    onTestFinished(() => sim.close());
    const client = await sim.join('town');
    sim.playerOf(client).hand.cards.add(3);
    await sim.until(sim.rooms.town.travel(sim.playerOf(client), 'wild'));
    await sim.settle();
    expect([[...client.player.hand.cards], client.player.children.length]).toEqual([[3], 1]);
  });
});
