import assert from 'node:assert/strict';
import { netId, onSocket, statePackets, varUInt, writesBody } from '../support/packets.ts';
import { Ask, Blast, Book, Crate, Dial, Grid, Kite, Mote, numberOf, Rock, Shoot, Upload, Wait, Walk } from './scene.ts';

// Each case tries one limit at its default, just under and just over.

const KIB = 1024;
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const filled = (length, byte = 0) => new Array(length).fill(byte);
const sized = (length, byte) => [...varUInt(length), ...filled(length, byte)];
/** A command of exactly this many bytes, from 132 to 16,387. */
const upload = (size) => onSocket(1, numberOf(Upload), ...sized(size - 4));
const dial = () => onSocket(1, numberOf(Dial), 0);
const garbage = () => onSocket(99);
const outcomeOfCall = (call) =>
  call.then(
    () => 'answered',
    ({ code, message }) => `${code}: ${message}`,
  );

/** Each way in which a client can send a list: given the list's bytes, the packet and its channel. */
function pathsFor({ sim, world, client }) {
  const owner = sim.playerOf(client);
  const [crate, kite] = [Crate, Kite].map((archetype) => world.create(archetype, {}, { owner }));
  let sequence = 0;
  const write = (entity, archetype, field, value) =>
    writesBody(world.tick, ++sequence, [...netId(entity.netId), numberOf(archetype), 1, 1, field, ...value]);
  const walk = (list) => [5, numberOf(Walk), 0, ...varUInt(++sequence), 1, ...list];
  const wholly = ([first, ...rest]) => (first < 64 ? [first * 2 + 1, ...rest] : [first | 1, ...rest]);
  const paths = {
    command: (list) => [onSocket(1, numberOf(Dial), ...list)],
    call: (list) => [onSocket(2, 1, numberOf(Ask), ...list)],
    input: (list) => [onSocket(...walk(list))],
    'input by datagram': (list) => [Uint8Array.from(walk(list)), 'datagram'],
    write: (list) => [onSocket(...write(crate, Crate, 0, list))],
    'write by datagram': (list) => [Uint8Array.from(write(kite, Kite, 0, list)), 'datagram'],
    collection: (list) => [onSocket(...write(crate, Crate, 1, wholly(list)))],
    creation: (list) => [onSocket(3, ++sequence, 6, numberOf(Crate), 0, 1, 0, ...list)],
    'collection of a creation': (list) => [onSocket(3, ++sequence, 6, numberOf(Crate), 0, 1, 1, ...wholly(list))],
  };
  return { paths, state: () => JSON.stringify([...world.query(Crate), kite, owner.character]) };
}

async function refusedOnEachPath(scene, list, code) {
  const { paths, state } = pathsFor(scene);
  await scene.sim.tick(2);
  for (const [name, packetFor] of Object.entries(paths)) {
    const send = async (bytes) => {
      const [packet, channel] = packetFor(bytes);
      const before = state();
      return { name, ...(await scene.outcomeOf([packet], channel)), changed: state() !== before };
    };
    const { ran, changed, ...rest } = await send([1, 9]);
    assert.deepEqual([ran > 0 || changed, rest], [true, { name }]);
    assert.deepEqual(await send(list), { name, ran: 0, [code]: 1, changed: false });
  }
}

export const CASES = {
  async 'messageBytes: 16 KiB'({ outcomeOf, told, client }) {
    assert.deepEqual(await outcomeOf([upload(16 * KIB)]), { ran: 1 });
    assert.deepEqual(await outcomeOf([upload(16 * KIB + 1)]), { ran: 0, messageTooLarge: 1 });
    assert.deepEqual(told, ['messageTooLarge: limits.messageBytes is 16384']);
    client.send(Upload, { data: new Uint8Array(16 * KIB - 4) });
    assert.throws(() => client.send(Upload, { data: new Uint8Array(16 * KIB - 3) }), /limits\.messageBytes/);
  },

  async "messageBytes holds Colyseus's own messages too"({ sim, room, client, told }) {
    const lengths = [];
    room.onMessage('note', (_, text) => lengths.push(text.length));
    for (const length of [16_300, 16_400]) client.sendMessage('note', 'x'.repeat(length));
    await sim.tick(2);
    assert.deepEqual([lengths, told], [[16_300], ['messageTooLarge: limits.messageBytes is 16384']]);
  },

  async 'bytesPerSecond: 128 KiB'({ sim, outcomeOf, told }) {
    const second = times(8, () => upload(16 * KIB));
    assert.deepEqual(await outcomeOf(second), { ran: 8 });
    await sim.advance(1000);
    assert.deepEqual(await outcomeOf([...second, dial()]), { ran: 8, byteRate: 1 });
    assert.deepEqual(told, ['byteRate: limits.bytesPerSecond is 131072']);
  },

  async 'bytesPerSecond is shared by both channels, and a packet counts as 64 bytes or more'({ link, outcomeOf }) {
    for (let i = 0; i < 7; i++) link.inject(upload(16 * KIB));
    const writes = times(257, (i) => Uint8Array.from(writesBody(0, i)));
    assert.deepEqual(await outcomeOf(writes, 'datagram'), { ran: 7, byteRate: 1 });
  },

  async 'messageBurst: 120'({ sim, outcomeOf, told }) {
    assert.deepEqual(await outcomeOf(times(120, dial)), { ran: 120 });
    await sim.advance(2000);
    assert.deepEqual(await outcomeOf(times(121, dial)), { ran: 120, messageRate: 1 });
    assert.deepEqual(told, ['messageRate: over 60 a second, with a burst of 120']);
  },

  async 'messageRate: 60 a second'({ sim, room, link }) {
    const sendAt = async (rate) => {
      for (let i = 0; i < rate * 3; i++) {
        await sim.advance(1000 / rate);
        link.inject(dial());
      }
      await sim.advance(0);
      return room.stats.refusals.messageRate;
    };
    for (const packet of times(120, dial)) link.inject(packet);
    assert.deepEqual([await sendAt(60), await sendAt(61)], [undefined, 3]);
  },

  async 'callsInFlight: 64'({ sim, room, client }) {
    const finishes = [];
    room.handle(Wait, () => new Promise((resolve) => finishes.push(resolve)));
    const calls = times(65, () => outcomeOfCall(client.call(Wait)));
    await sim.tick(2);
    assert.equal(finishes.length, 64);
    for (const finish of finishes) finish();
    const outcomes = await sim.until(Promise.all(calls));
    assert.deepEqual(outcomes, [...filled(64, 'answered'), 'tooManyCalls: limits.callsInFlight is 64']);
  },

  async 'callTimeout: 10 s'({ sim, room, client }) {
    const waits = [9900, 10_150];
    room.handle(Wait, () => new Promise((resolve) => room.clock.setTimeout(resolve, waits.shift())));
    const outcomes = await sim.until(Promise.all(times(2, () => outcomeOfCall(client.call(Wait)))));
    assert.deepEqual(outcomes, ['answered', 'timeout: limits.callTimeout is 10 s']);
  },

  async 'queuedBytes: 1 MiB, for stallTime'({ sim, room, client, link }) {
    const player = sim.playerOf(client);
    const closed = new Promise((resolve) => client.onClose(resolve));
    const queue = (kib) => times(kib, () => room.emit(Blast, { data: new Uint8Array(KIB - 4) }, { player }));
    link.set({ bandwidth: 20 * KIB });
    queue(40);
    // For each second it is sent as much as its link carries, and a little more.
    const connectedAfter = async (seconds) => {
      for (let i = 0; i < seconds * 10 && player.exists; i++) {
        queue(2 + Number(i % 10 === 0));
        await sim.advance(100);
      }
      return player.exists;
    };
    await connectedAfter(3);
    queue(900);
    assert.equal(await connectedAfter(12), true);
    queue(200);
    assert.equal(await connectedAfter(9), true);
    assert.equal(await connectedAfter(2), false);
    assert.deepEqual(await sim.until(closed), { code: 4403, reason: 'queuedBytes' });
  },

  async 'queuedBytes: 16 times as much at once'({ sim, room, client }) {
    const player = sim.playerOf(client);
    const closed = new Promise((resolve) => client.onClose(resolve));
    const statusAfter = async (count) => {
      times(count, () => room.emit(Blast, { data: new Uint8Array(64 * KIB - 5) }, { player }));
      await sim.advance(3000);
      return client.status;
    };
    assert.equal(await statusAfter(257), 'connected');
    assert.equal(await statusAfter(258), 'closed');
    assert.deepEqual(await closed, { code: 4403, reason: 'queuedBytes' });
  },

  async 'stallTime: 10 s'({ sim, room, client, link }) {
    const player = sim.playerOf(client);
    const closed = new Promise((resolve) => client.onClose(resolve));
    const stallFor = async (ms) => {
      link.reading = false;
      room.emit(Blast, { data: new Uint8Array(65 * KIB) }, { player });
      await sim.tick(2);
      for (let i = 0; i < 10; i++) {
        // Or the client would take the silence for a dead socket, and drop it first.
        link.forge(Uint8Array.from([14, ...Buffer.from('{"type":"pong","id":0,"taken":0,"refused":0}')]));
        await sim.advance(ms / 10);
      }
      link.reading = true;
      await sim.tick(2);
    };
    await stallFor(9900);
    assert.equal(client.status, 'connected');
    await stallFor(10_100);
    assert.deepEqual(await sim.until(closed), { code: 4404, reason: 'stalled' });
  },

  async 'refusalsPerSecond and refusalSeconds: 64 a second for 3 s'({ sim, client, link }) {
    const closed = new Promise((resolve) => client.onClose(resolve));
    const statusAfter = async (...counts) => {
      for (const count of counts) {
        for (const packet of times(count, garbage)) link.inject(packet);
        await sim.advance(1000);
      }
      return client.status;
    };
    assert.equal(await statusAfter(64, 64, 64, 64, 65, 65, 64, 65, 65, 0), 'connected');
    assert.equal(await statusAfter(65, 65, 65), 'closed');
    assert.deepEqual(await closed, { code: 4402, reason: 'tooManyRefusals' });
  },

  async 'a flood of 6,144 refusals in one second'({ sim, room, client, link }) {
    for (const packet of times(6144, garbage)) link.inject(packet);
    await sim.advance(3010);
    assert.equal(client.status, 'connected');
    for (const packet of times(6145, garbage)) link.inject(packet);
    await sim.tick(2);
    assert.deepEqual([client.status, room.stats.refusals.tooManyRefusals], ['closed', 1]);
  },

  async 'invalid packets take at most a sixteenth of the bytes'({ sim, outcomeOf }) {
    const grid = (digit) => onSocket(1, numberOf(Grid), 63, ...times(63, () => sized(255, digit)).flat());
    assert.deepEqual(await outcomeOf([grid(10), grid(10), grid(9)]), { ran: 1, invalid: 2 });
    assert.deepEqual(await outcomeOf([grid(10), grid(10), dial()]), { ran: 1, invalid: 1, byteRate: 1 });
    await sim.advance(2000);
    assert.deepEqual(await outcomeOf([grid(9)]), { ran: 1 });
  },

  async 'reconnectionGrace: 30 s'({ sim, client, link }) {
    const player = sim.playerOf(client);
    link.drop(27_000);
    await sim.advance(29_900);
    assert.deepEqual([client.status, player.connected], ['connected', true]);
    link.drop(31_000);
    await sim.advance(29_900);
    assert.equal(player.exists, true);
    await sim.advance(200);
    assert.equal(player.exists, false);
    await sim.until(() => client.status === 'closed');
  },

  async 'a hello: within 10 s'({ sim, room, client, link }) {
    const resumeWith = async (latency) => {
      await sim.until(() => client.status === 'connected');
      link.set({ latency });
      link.drop();
      await sim.advance(10_500);
      link.set({});
      return room.stats.refusals.helloTimeout;
    };
    assert.deepEqual([await resumeWith(9900), await resumeWith(10_100)], [undefined, 1]);
  },

  async 'internedTexts: 65,536'({ sim, world, link }) {
    const book = world.create(Book, { words: times(65_535, (i) => i.toString(36)) });
    await sim.tick(2);
    const copiesSent = async (word) => {
      link.received.length = 0;
      for (let i = 0; i < 3; i++) book.words.add(word);
      await sim.tick(2);
      return (
        Buffer.concat(link.received.map(({ bytes }) => bytes))
          .toString('latin1')
          .split(word).length - 1
      );
    };
    assert.deepEqual([await copiesSent('last to fit'), await copiesSent('one too many')], [1, 3]);
    await sim.settle();
  },

  async 'frameBytes: 128 KiB'({ sim, world, link }) {
    const framesFor = async (rocks) => {
      link.received.length = 0;
      for (let i = 0; i < rocks; i++) world.create(Rock, { ore: new Uint8Array(1000) });
      await sim.settle();
      return statePackets(link).flatMap(({ bytes }) => (bytes.length > 1000 ? Math.floor(bytes.length / 1000) : []));
    };
    assert.deepEqual(await framesFor(129), [130]);
    const [first, second, ...more] = await framesFor(131);
    assert.ok(first <= 131 && first + second >= 131, `frames of ${first} and ${second} kB`);
    assert.deepEqual(more, []);
  },

  async 'rewindAge: 0.75 s'({ sim, room, world, link }) {
    const rock = world.create(Rock);
    const ages = [];
    room.onTick = () => void (rock.x = world.tick);
    room.handle(Shoot, ({ asSeen }) => void ages.push(rock.x - asSeen(rock, Rock.field.x)));
    await sim.tick(30);
    for (const age of [14, 15, 16, 29]) link.inject(onSocket(1, numberOf(Shoot), rock.x - age, 0, 0, 0, 0, 0));
    await sim.tick();
    assert.deepEqual(ages, [14, 15, 15, 15]);
  },

  async 'clientCreates: as declared'({ sim, world, client }) {
    const outcomes = times(4, () => outcomeOfCall(client.world.confirmed(client.world.create(Crate))));
    const refused = 'createLimit: Crate has clientCreates: 3';
    assert.deepEqual(await sim.until(Promise.all(outcomes)), [...filled(3, 'answered'), refused]);
    assert.equal(world.query(Crate).count, 3);
  },

  async 'a datagram: 1,156 bytes'({ outcomeOf }) {
    const inputs = (first, last) => [
      5,
      numberOf(Walk),
      0,
      first,
      5,
      ...times(4, () => sized(255)).flat(),
      ...sized(last),
    ];
    const [fits, over] = [inputs(1, 122), inputs(6, 123)].map((bytes) => Uint8Array.from(bytes));
    assert.equal(fits.length, 1156);
    assert.deepEqual(await outcomeOf([fits], 'datagram'), { ran: 5 });
    assert.deepEqual(await outcomeOf([over], 'datagram'), { ran: 0, messageTooLarge: 1 });
  },

  async 'inputs in a packet: 64'({ outcomeOf }) {
    const inputs = (count) => onSocket(5, numberOf(Walk), 0, 1, count, ...filled(count));
    assert.deepEqual(await outcomeOf([inputs(65)]), { ran: 0, malformed: 1 });
    const { ran, ...refusals } = await outcomeOf([inputs(64)]);
    assert.deepEqual([ran > 0, refusals], [true, {}]);
  },

  async "a scope's name: 128 bytes, and an offer: 8 KiB"({ outcomeOf }) {
    assert.deepEqual(await outcomeOf([onSocket(3, 1, 3, ...sized(128, 97))]), { ran: 0, denied: 1 });
    assert.deepEqual(await outcomeOf([onSocket(3, 2, 3, ...sized(129, 97))]), { ran: 0, malformed: 1 });
    assert.deepEqual(await outcomeOf([onSocket(8, ...sized(8192, 97))]), { ran: 0 });
    assert.deepEqual(await outcomeOf([onSocket(8, ...sized(8193, 97))]), { ran: 0, malformed: 1 });
  },

  async 'packets about the connection: 60 of a kind at once'({ outcomeOf }) {
    assert.deepEqual(await outcomeOf(times(61, () => onSocket(7, 1))), { ran: 0, messageRate: 1 });
  },

  'an invalid payload, on each path': (scene) => refusedOnEachPath(scene, [2, 9, 10], 'invalid'),

  'a billion items in ten bytes, on each path': (scene) => refusedOnEachPath(scene, varUInt(1e9), 'malformed'),
};

/** These need a larger heap. */
export const LARGE_CASES = {
  async 'entities: 1,000,000'({ sim, world, client }) {
    // Two players and their characters are there already.
    for (let count = 4; count < 999_999; count++) world.create(Mote);
    const last = world.create(Mote);
    const full = { code: 'entityLimit', message: /limits\.entities is 1000000/ };
    assert.throws(() => world.create(Mote), full);
    await assert.rejects(client.world.confirmed(client.world.create(Crate)), full);
    await assert.rejects(sim.join(), /limits\.entities/);
    world.delete(last);
    await client.world.confirmed(client.world.create(Crate));
  },
};
