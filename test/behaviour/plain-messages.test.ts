import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { joinBare } from '../support/bare-sdk.ts';
import { eventually, liveServer } from '../support/live.ts';
import { simulated } from '../support/simulation.ts';
import { yard } from '../support/yard.ts';

class Chat extends replicatedRoom(yard, { datagrams: false }) {
  heard = [];
  onCreate() {
    for (const type of ['say', 300, -70_000]) this.onMessage(type, (_, payload) => void this.heard.push(payload));
    this.onMessage('double', (_, number) => number * 2);
    this.onMessageBytes('raw', (_, bytes) => this.heard.push([...bytes]));
  }
}

const SAY = [13, 0xa3, ...Buffer.from('say')];
const repeat = (count, bytes) => Array.from({ length: count }, () => bytes).flat();

describe("Colyseus's own messages", () => {
  it.each([
    ['an array of four billion', [...SAY, 0xdd, 255, 255, 255, 255], 'malformed'],
    ['a map of four billion', [...SAY, 0xdf, 255, 255, 255, 255], 'malformed'],
    ['a string of four billion', [...SAY, 0xdb, 255, 255, 255, 255], 'malformed'],
    ['arrays that each claim the rest', [...SAY, ...repeat(4000, [0xdc, 0x0f, 0xff])], 'malformed'],
    ['arrays 16,000 deep', [...SAY, ...repeat(16_000, [0x91]), 0], 'malformed'],
    [
      'a record that holds itself for ever',
      [...SAY, 0xd4, 0x72, 0x40, 0x91, 0xa1, 97, ...repeat(9000, [0x40])],
      'malformed',
    ],
    ['a thousand record types', [...SAY, 0xdc, 3, 232, ...repeat(1000, [0xd4, 0x72, 0x40, 0x90])], 'malformed'],
    ['an array that holds itself', [...SAY, 0xd6, 0x69, 0, 0, 0, 1, 0x91, 0xd6, 0x70, 0, 0, 0, 1], 'malformed'],
    ['a regular expression', [...SAY, 0xd4, 0x78, 0, 0x92, 0xa1, 97, 0xa0], 'malformed'],
    ['bytes after the payload', [...SAY, 1, 2], 'malformed'],
    ['a request for four billion', [21, 1, ...SAY.slice(1), 0xdd, 255, 255, 255, 255], 'malformed'],
    ['a type of four billion letters', [13, 0xdb, 255, 255, 255, 255], 'malformed'],
    ['no type', [13], 'malformed'],
    ['nothing', [], 'malformed'],
    ['an unknown kind', [31, 1, 2], 'malformed'],
    ['an unknown type of 100 letters', [13, 0xd9, 100, ...repeat(100, [97])], 'unhandled'],
    ['the type __proto__', [13, 0xa9, ...Buffer.from('__proto__')], 'unhandled'],
    ['bytes of an unknown type', [17, 5, 1, 2], 'unhandled'],
    ['more than messageBytes', [...SAY, 0xc5, 0x40, 0, ...repeat(0x4000, [0])], 'messageTooLarge'],
  ])('refuses %s, and the sender plays on', async (_, bytes, code) => {
    const sim = await simulated(Chat);
    const client = await sim.join();
    sim.link(client).inject(Uint8Array.from(bytes));
    client.sendMessage('say', 'still here');
    await sim.tick(2);
    expect({ ...sim.room.stats.refusals }).toEqual({ [code]: 1 });
    expect([sim.room.heard, sim.room.stats.errors, client.status]).toEqual([['still here'], 0, 'connected']);
  });

  it('passes whatever the SDK packs', async () => {
    const sim = await simulated(Chat);
    const client = await sim.join();
    const numbers = [0, 63, 64, 127, 128, 255, 256, 65_536, 2 ** 32, -1, -33, -129, -40_000, 0.5, 2n ** 40n];
    const records = Array.from({ length: 70 }, (_, i) => ({ [`key${i}`]: i + 64, inner: { same: [i] } }));
    const sizes = [0, 15, 16, 31, 32, 255, 256, 3000];
    const payloads = [
      ...[undefined, null, true, false, numbers, records, [undefined], new Date(1e12), new Date(1e12 + 1), {}],
      ...sizes.flatMap((size) => ['é'.repeat(size), Array(size).fill(7), Buffer.alloc(size, 1)]),
    ];
    for (const payload of payloads) client.sendMessage('say', payload);
    client.sendMessage(300, 'a');
    client.sendMessage(-70_000, new Map([['b', 1]]));
    await sim.tick(2);
    expect(sim.room.heard).toEqual([...payloads, 'a', { b: 1 }]);
  });

  it('closes a client that floods the room with them', async () => {
    const sim = await simulated(Chat);
    const client = await sim.join();
    const closures = [];
    client.onClose(({ reason }) => closures.push(reason));
    for (let tick = 0; tick < 100 && client.status === 'connected'; tick++) {
      for (let i = 0; i < 20; i++) client.sendMessage('say', 'x'.repeat(1000));
      await sim.tick();
    }
    expect(closures).toEqual(['tooManyRefusals']);
    expect(sim.room.heard.length * 1000).toBeLessThan(128 * 1024 * (1 + sim.now / 1000));
  });
});

describe('in a server from defineServer, whose transport allows 4 KiB', () => {
  const live = liveServer();

  it('takes a message up to limits.messageBytes, and refuses a larger one by name', async () => {
    const { room, join } = await live.open(Chat, yard);
    const client = await join();
    const refusals = [];
    client.onRefusal(({ code }) => refusals.push(code));
    client.sendMessage('say', 'x'.repeat(16_300));
    client.sendMessage('say', 'x'.repeat(16_400));
    await eventually(() => expect(refusals).toEqual(['messageTooLarge']));
    expect(room.heard.map((text) => text.length)).toEqual([16_300]);

    const closed = new Promise((resolve) => client.onClose(resolve));
    client.sendMessage('say', 'x'.repeat(100_000));
    expect(await closed).toEqual({ code: 1009, reason: 'messageTooLarge' });
  });

  it("answers the SDK's requests and pings, and takes its bytes", async () => {
    const { name, room } = await live.open(Chat, yard);
    const sdk = await joinBare(live.url, name);
    onTestFinished(() => sdk.leave().then(() => {}));
    sdk.sendBytes('raw', Uint8Array.of(0xdd, 255));
    expect(await sdk.request('double', 21)).toBe(42);
    await expect(sdk.request('missing')).rejects.toThrow(/no onMessage/);
    await new Promise((resolve) => sdk.ping(resolve));
    expect(room.heard).toEqual([[0xdd, 255]]);
  });
});
