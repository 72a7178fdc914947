import { archetype, catalog, codec, command, field, listOf, MainCharacter, mixin, Refusal, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { onSocket } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const byOwner = { replicated: 'reliable', propagates: 'ownershipBased' } as const;
const Hand = mixin('Hand', {
  ...byOwner,
  extends: [MainCharacter],
  fields: { slot: codec.varUInt, bag: listOf(codec.varUInt, 4096), aim: field(codec.f64).threshold(1) },
});
const Pose = mixin('Pose', {
  ...byOwner,
  replicated: 'unreliable',
  extends: [MainCharacter],
  fields: { x: codec.varInt },
});
const Cart = archetype('Cart', {
  ...byOwner,
  clientCreates: 4,
  fields: { load: codec.u8, tows: listOf(codec.entityRef) },
});
const Sell = command('Sell', { fields: { number: codec.varUInt } });
const Wave = command('Wave', { rate: 2, burst: 2 });
const Steer = command('Steer', { coalesce: 'latest' });
const Ask = rpc('Ask', { fields: { number: codec.varUInt } });
const Weigh = rpc('Weigh', { fields: { cart: codec.entityRef }, reply: { load: codec.u8 } });
const Ponder = rpc('Ponder');
const game = catalog({ Ponder, Hand, Pose, Cart, Sell, Wave, Steer, Ask, Weigh });
const { slot, bag, aim } = Hand.field;
const outcomeOf = (call) =>
  call.then(
    () => 'done',
    ({ code }) => code,
  );

async function scene({ limits = {}, seed = 1, ...conditions } = {}) {
  const { sim, room, world } = await simulatedGame(game, { limits }, { seed });
  const client = await sim.join({ latency: 100, ...conditions });
  const { character } = sim.playerOf(client);
  /** What each handler ran with, and saw. */
  const ran = [];
  const told = [];
  for (const message of [Sell, Ask]) room.handle(message, (_, { number }) => void ran.push([number, character.slot]));
  room.handle(Weigh, (_, { cart }) => ({ load: cart.load }));
  client.onRefusal(({ code }, subject) => told.push(`${subject} ${code}`));
  await sim.tick(10);
  const link = sim.link(client);
  return {
    ...{ sim, room, world, client, character, link, ran, told },
    /** Picks a slot, and sells it. */
    sell(number) {
      client.character.override(slot, number);
      client.send(Sell, { number });
    },
    async drop(ms = 1000) {
      link.drop(ms);
      await sim.advance(10);
    },
    async back() {
      await sim.until(() => client.status === 'connected' && client.synced);
      await sim.advance(1000);
      await sim.settle();
    },
  };
}

const inOrder = (...numbers) => numbers.map((number) => [number, number]);

describe('what a player does around a drop', () => {
  it('runs once and in order, wherever the drop falls', async () => {
    const { sim, ran, told, sell, drop, back } = await scene();
    let number = 0;
    for (let delay = 0; delay <= 200; delay += 20) {
      sell(++number);
      await sim.advance(delay);
      sell(++number);
      await drop(300);
      sell(++number);
      await back();
    }
    expect([ran, told]).toEqual([inOrder(...Array.from({ length: number }, (_, i) => i + 1)), []]);
  });

  it('runs once and in order, wherever a second drop strikes the replay', async () => {
    const { sim, ran, told, sell, drop, back } = await scene({ bandwidth: 4000 });
    let number = 0;
    for (let delay = 200; delay <= 900; delay += 25) {
      await drop(0);
      for (let count = 0; count < 20; count++) sell(++number);
      await sim.advance(delay);
      await drop(0);
      sell(++number);
      await back();
    }
    expect([ran, told]).toEqual([inOrder(...Array.from({ length: number }, (_, i) => i + 1)), []]);
  });

  it('is not run twice when only the acknowledgements were lost', async () => {
    const { sim, client, link, ran, told, sell, back } = await scene();
    link.reading = false;
    for (const number of [1, 2, 3]) sell(number);
    await sim.until(() => client.status === 'reconnecting', 12_000);
    link.reading = true;
    await back();
    expect([ran, told]).toEqual([inOrder(1, 2, 3), []]);
  });

  it('arrives when it was sent into a link that had died unnoticed', async () => {
    const { sim, client, link, ran, told, sell, back } = await scene();
    link.set({ latency: 20_000 });
    for (const number of [1, 2, 3]) {
      sell(number);
      await sim.advance(2000);
    }
    await sim.until(() => client.status === 'reconnecting', 12_000);
    expect(ran).toEqual([]);
    link.set({ latency: 100 });
    await back();
    expect([ran, told]).toEqual([inOrder(1, 2, 3), []]);
  });

  it('waits for a view that takes several ticks, so that its entities are known', async () => {
    const { sim, world, client, ran, sell, drop, back } = await scene({ limits: { frameBytes: 200 } });
    const carts = Array.from({ length: 400 }, () => world.create(Cart, { load: 7 }));
    await sim.settle();
    await drop();
    const weighed = Promise.all([0, 399].map((i) => client.call(Weigh, { cart: client.world.get(carts[i].netId) })));
    sell(1);
    await sim.until(() => client.status === 'connected');
    expect(client.synced).toBe(false);
    sell(2);
    await back();
    expect([await weighed, ran]).toEqual([[{ load: 7 }, { load: 7 }], inOrder(1, 2)]);
  });

  it('never steps back on screen, in a field, a collection or a mapped object', async () => {
    const { sim, client, character, ran, told, drop, back } = await scene();
    const body = { slot: 0, bag: [] };
    const seen = [];
    client.map(slot, { pull: () => body.slot, push: (_, value) => (body.slot = value) });
    client.map(bag, {
      pull(_, list) {
        while (list.count < body.bag.length) list.add(body.bag[list.count]);
      },
      push: (_, list) => (body.bag = [...list]),
    });
    client.update();
    client.character.bag.onChange(({ op }) => seen.push(op));
    for (let step = 1; step <= 40; step++) {
      if (step === 5) await drop(700);
      body.slot = step;
      body.bag.push(step);
      client.update();
      client.send(Sell, { number: step });
      await sim.tick();
      expect([client.character.slot, client.character.bag.count, body.slot, body.bag.length]).toEqual(
        Array(4).fill(step),
      );
    }
    await back();
    expect([ran, [...character.bag], seen, told]).toEqual([inOrder(...body.bag), body.bag, [], []]);
  });

  it('never takes an unreliable field back to before its last datagram', async () => {
    const { sim, room, client, link, drop, back } = await scene();
    const stored = [];
    room.checkWrite(Pose.field.x, ({ value }) => void stored.push(value));
    await sim.until(() => client.channel === 'datagram');
    link.set({ latency: 4000 });
    client.character.override(Pose.field.x, 1);
    await sim.advance(400);
    link.set({ latency: 100 });
    client.character.override(Pose.field.x, 2);
    await sim.advance(100);
    await drop(300);
    await back();
    expect([...new Set(stored)]).toEqual([2]);
  });

  it('never takes an unreliable field back to before a datagram that overtook the replay', async () => {
    const { sim, room, client, link, drop, back } = await scene({ limits: { frameBytes: 200 } });
    const stored = [];
    room.checkWrite(Pose.field.x, ({ value }) => void stored.push(value));
    for (let count = 0; count < 400; count++) room.world.create(Cart);
    await sim.settle();
    await drop();
    client.character.override(Pose.field.x, 1);
    await sim.until(() => client.channel === 'datagram');
    expect(client.synced).toBe(false);
    // The marks and the replayed write are held up, and the next datagram is not.
    link.set({ latency: 1000 });
    await sim.until(() => client.synced);
    link.set({ latency: 100 });
    client.character.override(Pose.field.x, 2);
    await back();
    expect([...new Set(stored)]).toEqual([2]);
  });

  it('leaves the exact values of the server in the fields that it did not write', async () => {
    const { sim, client, character, drop, back } = await scene();
    client.character.override(aim, 5);
    await sim.tick(4);
    character.aim = 5.25;
    await drop();
    await back();
    expect(client.character.aim).toBe(5.25);
  });

  it('keeps the handles of the entities that it created, and the references to them', async () => {
    const { sim, world, client, told, drop, back } = await scene();
    for (let delay = 0; delay <= 160; delay += 20) {
      const cart = client.world.create(Cart, { load: 1 });
      await sim.advance(delay);
      await drop(300);
      const tug = client.world.create(Cart, { tows: [cart] });
      cart.override(Cart.field.load, 2);
      const weighed = client.call(Weigh, { cart });
      const confirmed = Promise.all([cart, tug].map((each) => client.world.confirmed(each)));
      await back();
      await confirmed;
      expect([await weighed, cart.load, tug.tows.get(0) === cart]).toEqual([{ load: 2 }, 2, true]);
      expect([world.get(tug.netId).tows.get(0).netId, world.query(Cart).count]).toEqual([cart.netId, 2]);
      for (const each of [tug, cart]) await client.world.delete(each);
    }
    expect(told).toEqual([]);
  });

  it('is told of a refusal that was lost with the connection, once', async () => {
    const { sim, client, told, drop, back } = await scene();
    for (let delay = 0; delay <= 200; delay += 20) {
      client.send(Wave);
      await sim.advance(delay);
      await drop(300);
      await back();
      expect(told.splice(0)).toEqual(['Wave unhandled']);
    }
  });

  it('either runs or is told, for a command that waits for the tick', async () => {
    const { sim, room, client, told, drop, back } = await scene();
    room.handle(Steer, () => void told.push('ran'));
    for (let delay = 0; delay <= 120; delay += 10) {
      client.send(Steer);
      await sim.advance(delay);
      await drop(300);
      await back();
      expect(told.splice(0)).toEqual([expect.stringMatching(/^(ran|Steer offline)$/)]);
    }
  });

  it('starts afresh on a page that was reloaded', async () => {
    const { sim, client, ran, sell } = await scene();
    for (const number of [1, 2]) sell(number);
    await client.world.confirmed(client.world.create(Cart));
    const page = await sim.reload(client);
    const cart = page.world.create(Cart);
    page.send(Sell, { number: 3 });
    sim.link(page).drop(300);
    await page.world.confirmed(cart);
    await sim.settle();
    expect([ran.map(([number]) => number), page.world.query(Cart).count]).toEqual([[1, 2, 3], 2]);
  });
});

describe('a replay', () => {
  it('keeps to the rate of a message that was sent no faster than that', async () => {
    const { sim, room, client, told, drop, back } = await scene();
    const times = [];
    room.handle(Wave, () => void times.push(sim.now));
    await drop(10_000);
    for (let count = 0; count < 18; count++, await sim.advance(500)) client.send(Wave);
    await sim.advance(15_000);
    await back();
    expect([times.length, told]).toEqual([18, []]);
    expect(times.at(-1) - times[0]).toBeGreaterThan(8000);
  });

  it('keeps to the limit of bytes', async () => {
    const { sim, ran, told, sell, drop, back } = await scene({
      limits: { bytesPerSecond: 2000, messageBytes: 256 },
      datagrams: false,
    });
    await drop(6000);
    for (let number = 1; number <= 50; number++, await sim.advance(100)) sell(number);
    await sim.advance(8000);
    await back();
    expect([ran.length, told]).toEqual([50, []]);
  });

  it('keeps to the limit of calls in flight', async () => {
    const { sim, room, client, drop } = await scene({ limits: { callsInFlight: 2 } });
    room.handle(Ponder, () => new Promise((resolve) => room.clock.setTimeout(resolve, 200)));
    await drop(3000);
    const outcomes = [];
    for (let count = 0; count < 6; count++, await sim.advance(400)) outcomes.push(outcomeOf(client.call(Ponder)));
    expect(await sim.until(Promise.all(outcomes))).toEqual(Array(6).fill('done'));
  });

  it('buys no more than the rate allows, and does not hold up play for long', async () => {
    const { sim, room, client, ran, told, sell, drop } = await scene();
    let waves = 0;
    room.handle(Wave, () => void waves++);
    await drop(500);
    for (let count = 0; count < 60; count++) client.send(Wave);
    await sim.advance(4000);
    sell(1);
    await sim.advance(200);
    expect([waves < 10, waves + told.length, ran]).toEqual([true, 60, inOrder(1)]);
  });

  it('costs a client that stays connected no packets', async () => {
    const { sim, link, sell } = await scene({ datagrams: false });
    link.recording = true;
    sell(1);
    await sim.advance(3000);
    expect(link.sent.map(({ bytes }) => bytes[2]).filter((kind) => kind !== 6)).toEqual([4, 1]);
    const controls = link.received.filter(({ bytes }) => bytes[0] === 14 && bytes.length > 1);
    expect(controls.map(({ bytes }) => JSON.parse(Buffer.from(bytes.subarray(1))).type)).toEqual(Array(3).fill('pong'));
  });

  it('that a modified client breaks off stops only its own messages', async () => {
    const { sim, link, ran, told, sell } = await scene();
    const other = await sim.join();
    for (const mark of [0, 1]) link.inject(onSocket(9, mark));
    sell(1);
    other.send(Sell, { number: 2 });
    await sim.settle();
    expect([ran, told]).toEqual([[[2, 0]], ['MainCharacter skipped', 'Sell skipped']]);
  });
});

describe('when something in a replay cannot be delivered', () => {
  it('what follows a write that the server has overwritten is refused, and what came before runs', async () => {
    const { sim, client, character, ran, told, sell, drop, back } = await scene();
    await drop();
    client.send(Sell, { number: 1 });
    sell(2);
    client.character.override(aim, 4);
    const asked = outcomeOf(client.call(Ask, { number: 3 }));
    character.slot = 9;
    await back();
    expect([ran, await asked]).toEqual([[[1, 9]], 'skipped']);
    expect(told).toEqual(['MainCharacter overwritten', 'Sell skipped', 'MainCharacter skipped']);
    expect([client.character.slot, client.character.aim, character.aim]).toEqual([9, 0, 0]);
    sell(4);
    await sim.tick(3);
    expect(ran.at(-1)).toEqual([4, 4]);
  });

  it('an overwritten field falls alone, and those that were written with it stand', async () => {
    const { client, character, told, drop, back } = await scene();
    await drop();
    client.character.override(slot, 2);
    client.character.override(aim, 4);
    character.slot = 9;
    await back();
    expect([client.character.slot, character.aim, told]).toEqual([9, 4, ['MainCharacter overwritten']]);
  });

  it('a new write that crosses a correction is refused too, with the command behind it', async () => {
    const { sim, client, character, ran, told, sell, drop, back } = await scene();
    await drop();
    sell(1);
    character.slot = 9;
    await sim.until(() => client.status === 'connected');
    await sim.advance(20);
    sell(2);
    await back();
    expect([ran, told]).toEqual([[], Array(2).fill(['MainCharacter overwritten', 'Sell skipped']).flat()]);
    sell(3);
    await sim.tick(3);
    expect(ran).toEqual(inOrder(3));
  });

  it('a write of the server is noticed on whichever tick of the resume it falls', async () => {
    const { sim, client, character, ran, sell, drop, back } = await scene();
    for (let delay = 0, number = 1; delay <= 500; delay += 10, number++) {
      await drop(0);
      sell(number);
      await sim.advance(delay);
      const hadRun = ran.length > 0;
      character.slot = 1000 + number;
      await back();
      expect([ran.splice(0), client.character.slot]).toEqual([hadRun ? inOrder(number) : [], 1000 + number]);
    }
  });

  it('edits of a collection that the server has changed give way to its entries', async () => {
    const { client, character, ran, told, drop, back } = await scene();
    await drop();
    const stop = client.map(bag, { pull: (_, list) => void (list.count === 0 && list.add(1)) });
    client.update();
    client.update();
    stop();
    client.send(Sell, { number: 1 });
    character.bag.add(7);
    await back();
    expect([[...client.character.bag], [...character.bag], ran]).toEqual([[7], [7], []]);
    expect(told).toEqual(['MainCharacter overwritten', 'Sell skipped']);
  });

  it.each([
    ['deleted', (world, cart) => world.delete(cart), 'unknownEntity'],
    ['handed on', (world, cart) => world.transfer(cart, null), 'notOwner'],
    [
      'handed on and back',
      (world, cart, { owner } = cart) => [null, owner].map((to) => world.transfer(cart, to)),
      'staleEpoch',
    ],
  ])('what follows a write to an entity that was %s is refused', async (_, act, code) => {
    const { sim, world, client, ran, told, drop, back } = await scene();
    const cart = world.create(Cart, {}, { owner: sim.playerOf(client) });
    await sim.tick(3);
    await drop();
    const held = client.world.get(cart.netId);
    held.override(Cart.field.load, 5);
    client.send(Sell, { number: 1 });
    act(world, cart);
    await back();
    expect([ran, told, held.exists && held.load]).toEqual([[], [`Cart ${code}`, 'Sell skipped'], cart.exists && 0]);
  });

  it('what follows a write that a check refuses is refused', async () => {
    const { room, client, ran, told, sell, drop, back } = await scene();
    room.checkWrite(slot, ({ value }) => {
      if (value === 2) throw new Refusal('locked');
    });
    await drop();
    for (const number of [1, 2, 3]) sell(number);
    await back();
    expect([ran, client.character.slot]).toEqual([inOrder(1), 1]);
    expect(told).toEqual(['MainCharacter locked', 'Sell skipped', 'MainCharacter skipped', 'Sell skipped']);
  });

  it('what follows a call that has waited too long is refused', async () => {
    const { client, ran, told, sell, drop, back } = await scene();
    await drop(20_000);
    sell(1);
    const asked = outcomeOf(client.call(Ask, { number: 2 }));
    sell(3);
    await back();
    expect([ran, await asked, client.character.slot]).toEqual([inOrder(1), 'offline', 1]);
    expect(told).toEqual(['MainCharacter skipped', 'Sell skipped']);
  });

  it('what follows the 64 that may wait is refused', async () => {
    const { client, ran, told, sell, drop, back } = await scene();
    await drop();
    for (let number = 1; number <= 67; number++) sell(number);
    expect(told.splice(0)).toEqual(Array(3).fill('Sell offline'));
    await back();
    expect([ran.length, ran.at(-1), client.character.slot, told]).toEqual([
      64,
      [64, 64],
      65,
      ['MainCharacter skipped'],
    ]);
  });

  it('what follows stays refused over a second drop', async () => {
    const { sim, character, ran, told, sell, client, drop, back } = await scene({ bandwidth: 2000 });
    for (let delay = 200; delay <= 900; delay += 25) {
      await drop(0);
      sell(delay);
      for (let count = 0; count < 30; count++) client.send(Sell, { number: 0 });
      character.slot = 1;
      await sim.advance(delay);
      await drop(0);
      await sim.advance(3000);
      await back();
      expect([ran, told.splice(0)]).toEqual([[], ['MainCharacter overwritten', ...Array(31).fill('Sell skipped')]]);
    }
  });

  it('a handler that says no, or an unreliable field that was overwritten, stops nothing', async () => {
    const { room, client, character, ran, told, sell, drop, back } = await scene();
    room.handle(Wave, () => {
      throw new Refusal('shy');
    });
    await drop();
    client.character.override(Pose.field.x, 3);
    client.send(Wave);
    sell(1);
    character.x = 50;
    await back();
    expect([ran, told, client.character.x]).toEqual([inOrder(1), ['Wave shy'], 50]);
  });
});

describe('at the end of a session', () => {
  it.each([
    ['leaves', ({ client }) => client.leave()],
    ['is kicked', ({ room, client }) => room.kickClient(client.sessionId)],
    ['is in a room that closes', ({ room }) => room.disconnect()],
  ])('a client that %s is told of nothing that ran', async (_, end) => {
    const parts = await scene();
    const { sim, client, ran, told, sell } = parts;
    sell(1);
    await sim.advance(51);
    client.character.override(Pose.field.x, 3);
    void end(parts);
    await sim.until(() => client.status === 'closed');
    expect([ran, told]).toEqual([inOrder(1), []]);
  });

  it('a client that leaves is told of a refusal of the last thing that it sent', async () => {
    const { client, told } = await scene();
    client.send(Wave);
    await client.leave();
    expect(told).toEqual(['Wave unhandled']);
  });

  it('a client that is kicked is told that what was on its way has not run', async () => {
    const { sim, room, client, ran, told, sell } = await scene();
    sell(1);
    const asked = outcomeOf(client.call(Ask, { number: 2 }));
    room.kickClient(client.sessionId);
    await sim.until(() => client.status === 'closed');
    expect([ran, told, await asked]).toEqual([[], ['MainCharacter offline', 'Sell offline'], 'offline']);
  });

  it('a client that never comes back is told what may have run, and what has not', async () => {
    const { sim, client, told, sell, drop } = await scene({ limits: { reconnectionGrace: 2 } });
    sell(1);
    await sim.advance(1500);
    sell(2);
    await drop(1e9);
    client.send(Sell, { number: 3 });
    client.character.override(slot, 4);
    client.onClose(() => told.push('closed'));
    await sim.until(() => client.status === 'closed');
    client.send(Sell, { number: 5 });
    expect(told).toEqual([
      ...['MainCharacter outcomeUnknown', 'Sell outcomeUnknown', 'Sell offline', 'MainCharacter offline'],
      ...['closed', 'Sell offline'],
    ]);
  });

  it('a client that sent more than it keeps is told once of those that it has forgotten', async () => {
    const { sim, client, link, ran, told, back } = await scene({ limits: { bytesPerSecond: 1e7, messageBurst: 1e5 } });
    for (let number = 0; number < 5000; number++) client.send(Sell, { number });
    link.drop(300);
    await sim.advance(30_000);
    await back();
    expect([ran, told[0], new Set(told.slice(1))]).toEqual([[], ' offline', new Set(['Sell skipped'])]);
  });
});

it.each(Array.from({ length: 12 }, (_, i) => i + 1))(
  'each of a random player’s messages runs in order or is told, seed %i',
  async (seed) => {
    const { sim, client, character, link, ran, told, back } = await scene({
      seed,
      jitter: 60,
      loss: 0.05,
      limits: { frameBytes: 300 },
    });
    const chance = (share) => sim.random() < share;
    let edits = 0;
    client.map(bag, {
      pull(_, list) {
        for (; edits > 0; edits--) list.count > 3 ? list.removeAt(1) : list.insert(0, Math.floor(sim.now));
      },
    });
    const calls = new Map();
    let commands = 0;
    for (let number = 1; number <= 400; number++) {
      if (chance(0.05)) link.drop(sim.random() * 600);
      if (chance(0.02)) character.bag.add(number);
      if (chance(0.02)) character.x = -number;
      if (chance(0.3)) edits++;
      client.character.override(Pose.field.x, number);
      client.character.override(slot, number);
      if (chance(0.3)) calls.set(number, outcomeOf(client.call(Ask, { number })));
      else if (++commands) client.send(Sell, { number });
      await sim.advance(sim.random() * 200);
    }
    await back();
    const numbers = ran.map(([number]) => number);
    expect(numbers).toEqual([...new Set(numbers)].sort((a, b) => a - b));
    expect(
      numbers.filter((number) => !calls.has(number)).length + told.filter((each) => each.startsWith('Sell')).length,
    ).toBe(commands);
    for (const [number, outcome] of calls)
      if ((await outcome) !== 'outcomeUnknown') expect(numbers.includes(number)).toBe((await outcome) === 'done');
    expect(ran).toEqual(inOrder(...numbers));
    expect(numbers.length).toBeGreaterThan(150);
  },
);
