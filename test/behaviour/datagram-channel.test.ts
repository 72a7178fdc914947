import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { PeerConnection } from 'node-datachannel';
import { MainCharacter } from 'shapewire';
import { closeDatagrams, configureDatagrams, replicatedRoom } from 'shapewire/server';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { bindingOf } from '../../src/colyseus/room.ts';
import { DATAGRAM_BYTES } from '../../src/protocol/datagrams.ts';
import { eventually, liveServer } from '../support/live.ts';
import { onSocket, varUInt } from '../support/packets.ts';
import { Ball, Pose, Spark, yard } from '../support/yard.ts';

const live = liveServer();
afterEach(() => configureDatagrams({}));

function yardRoom(options?) {
  return class Yard extends replicatedRoom(yard, { tickRate: 50, ...options }) {
    ball = this.world.create(Ball);
    warnings = [];
    onCreate() {
      // A busy machine lengthens the tick, and the room says so.
      this.log.warn = (details, message) => 'dilation' in details || this.warnings.push(message);
    }
    onTick() {
      this.emit(Spark, { number: ++this.ball.step }, 'everyone');
    }
  };
}
const Yard = yardRoom();
const open = (client) => eventually(() => expect(client.channel).toBe('datagram'));

async function expectPlay(room, client) {
  const { step } = room.ball;
  client.character.override(Pose.field.x, step);
  await eventually(() => expect(client.world.get(room.ball.netId).step).toBeGreaterThan(step + 3));
  await eventually(() => expect(room.world.get(client.character.netId).x).toBe(step));
}

async function udpSocket() {
  const socket = createSocket('udp4');
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return { socket, port: socket.address().port };
}

/** Joins with no channel, and makes an offer by hand. Resolves with the client and the server's answer. */
async function offerBy(join, sdp) {
  const client = await join({ datagrams: false });
  const { socket } = client.session;
  const receive = vi.spyOn(socket, 'receive');
  const text = Buffer.from(sdp);
  socket.send(onSocket(8, ...varUInt(text.length), ...text));
  const packets = () => receive.mock.calls.map(([bytes]) => Buffer.from(bytes));
  const isAnswer = (packet) => packet[0] === 14 && packet.includes('"type":"answer"');
  await eventually(() => expect(packets().some(isAnswer)).toBe(true));
  const answer = JSON.parse(packets().find(isAnswer).toString('utf8', 1)).sdp;
  return { client, answer };
}

function handMadePeer() {
  const peer = new PeerConnection('test', { iceServers: [], bindAddress: '127.0.0.1' });
  const channel = peer.createDataChannel('', { negotiated: true, id: 0 });
  const state = { closed: false };
  peer.onStateChange(() => {});
  channel.onClosed(() => (state.closed = true));
  onTestFinished(() => peer.close());
  return { peer, channel, state, offer: peer.localDescription().sdp };
}

describe('the datagram channel', () => {
  it('opens with no configuration, and carries state, events and writes for several clients', async () => {
    const { room, join } = await live.open(Yard, yard);
    const clients = [await join(), await join(), await join()];
    await Promise.all(clients.map(open));
    const sparks = [];
    clients[0].on(Spark, ({ number }) => sparks.push(number));
    for (const client of clients) await expectPlay(room, client);
    expect(sparks.length).toBeGreaterThan(0);
    expect(Math.min(room.stats.bytesSent.datagram, room.stats.bytesReceived.datagram)).toBeGreaterThan(0);
    expect(clients[1].world.query(MainCharacter).count).toBe(3);
    await Promise.all(clients.map((client) => client.leave()));
    expect([room.warnings, { ...room.stats.refusals }, ...clients.map(({ logged }) => logged)].flat()).toEqual([{}]);
  });

  it('uses the port and addresses that it is given, and frees the port', async () => {
    const { socket, port } = await udpSocket();
    socket.close();
    configureDatagrams({ port, publicAddress: ' LocalHost\n', bindAddress: '127.0.0.1' });
    const { room, join } = await live.open(Yard, yard);
    const { answer } = await offerBy(join, handMadePeer().offer);
    expect(answer.match(/^a=candidate.*/gm)).toEqual([expect.stringContaining(` 127.0.0.1 ${port} typ host`)]);
    const client = await join();
    await open(client);

    await closeDatagrams();
    await eventually(() => expect(client.logged).toEqual([expect.stringMatching(/playing over the WebSocket/)]));
    expect(client.channel).toBe('websocket');
    await expectPlay(room, client);
    const again = createSocket('udp4');
    await once(again.bind(port, '127.0.0.1'), 'listening');
    again.close();
  });

  it.each([
    { port: 0 },
    { port: '9000' },
    { publicAddress: 'example.com:9000' },
    { bindAddress: 'a\r\nb' },
    { publicAddress: '0.0.0.0' },
    { prot: 1 },
  ])('names a bad setting in %j', (settings) =>
    expect(() => configureDatagrams(settings)).toThrow(Object.keys(settings)[0]),
  );

  it.each([
    ['room', { datagrams: false }, {}],
    ['client', {}, { datagrams: false }],
  ])('stays shut, silently, when the %s says so', async (_, options, settings) => {
    const { room, join } = await live.open(yardRoom(options), yard);
    const client = await join(settings);
    await expectPlay(room, client);
    await sleep(300);
    expect([client.channel, client.logged, room.stats.bytesReceived.datagram]).toEqual(['websocket', [], 0]);
  });

  it('plays over the WebSocket when the port is taken, and says so once', async () => {
    const { socket, port } = await udpSocket();
    onTestFinished(() => void socket.close());
    configureDatagrams({ port });
    const { room, join } = await live.open(Yard, yard);
    for (const client of [await join(), await join()]) {
      await eventually(() => expect(client.logged).toEqual([expect.stringMatching(/the server cannot open one/)]));
      await expectPlay(room, client);
    }
    expect(room.warnings).toEqual([expect.stringMatching(/UDP port cannot be bound/)]);
  });

  it("falls back and returns as a live client's conditions change", async () => {
    const { room, join } = await live.open(Yard, yard);
    const client = await join({ conditions: { latency: 200 } });
    await open(client);
    await eventually(() => expect(client.ping).toBeGreaterThan(150));
    client.setConditions({ loss: 1 });
    await eventually(() => expect(client.channel).toBe('websocket'));
    await expectPlay(room, client);
    client.setConditions({});
    await open(client);
    expect(client.logged).toEqual([expect.stringMatching(/not getting through/)]);
    expect(() => client.setConditions({ loss: 20 })).toThrow('loss must be from 0 to 1');
  });
});

describe('a full datagram', () => {
  it('is one UDP packet, each way', async () => {
    const { socket, port } = await udpSocket();
    onTestFinished(() => void socket.close());
    const sizes = { up: [], down: [] };
    let clientPort = 0;
    socket.on('message', (bytes, from) => {
      const direction = from.port === live.port ? 'down' : 'up';
      if (direction === 'up') clientPort = from.port;
      sizes[direction].push(bytes.length);
      socket.send(bytes, direction === 'up' ? live.port : clientPort, '127.0.0.1');
    });
    const { room, join } = await live.open(replicatedRoom(yard), yard);
    const { peer, channel, offer } = handMadePeer();
    const { client, answer } = await offerBy(join, offer);
    peer.setRemoteDescription(answer.replace(` ${live.port} typ`, ` ${port} typ`), 'answer');
    await eventually(() => expect(channel.isOpen()).toBe(true));
    let heard = 0;
    channel.onMessage(({ length }) => (heard = length));

    /** The largest packet that carries a message of this size. What a packet adds is the same for any size. */
    async function packetsFor(bytes) {
      const before = room.stats.bytesReceived.datagram;
      for (const each of Object.values(sizes)) each.length = 0;
      channel.sendMessageBinary(Buffer.alloc(bytes, 200));
      bindingOf(room).seats.get(client.sessionId).connection.socket.datagrams.send(Buffer.alloc(bytes));
      await eventually(() => expect([heard, room.stats.bytesReceived.datagram - before]).toEqual([bytes, bytes]));
      return Object.values(sizes).map((each) => Math.max(...each) - bytes);
    }
    const added = await packetsFor(1000);
    // A packet may also carry an acknowledgement, of 16 bytes.
    for (const [index, bytes] of (await packetsFor(DATAGRAM_BYTES)).entries())
      expect(bytes).toBeGreaterThanOrEqual(added[index] - 16);
  });
});

describe('a modified client', () => {
  it('cannot aim the server at an address', async () => {
    const { socket, port } = await udpSocket();
    onTestFinished(() => void socket.close());
    const heard = [];
    socket.on('message', (bytes) => heard.push(bytes));
    const candidate = `a=candidate:1 1 UDP 2130706431 127.0.0.1 ${port} typ host`;
    const offer = handMadePeer().offer.replace(/^m=application \d+/m, `m=application ${port}`);
    const { join } = await live.open(Yard, yard);
    const { answer } = await offerBy(join, `${offer}${candidate}\r\n ${candidate}\n`);
    expect(answer).toMatch(/^v=0/);
    await sleep(700);
    expect(heard).toEqual([]);
  });

  it('gets no channel for a malformed offer, and plays on', async () => {
    const { offer } = handMadePeer();
    const { room, join } = await live.open(Yard, yard);
    const offers = [
      ...['', '\0', 'v=0\r\nm=application', 'a='.repeat(4000)],
      offer.replace(/ice-pwd:.*/, `ice-pwd:${'a'.repeat(5000)}`),
      offer.replace(/ice-ufrag:.*/, 'ice-ufrag:%n%n%n%n'),
      offer.replace(/sha-256 .*/, 'sha-256 00'),
    ];
    for (const each of offers) {
      const { client, answer } = await offerBy(join, each);
      expect(answer).toBeNull();
      await expectPlay(room, client);
    }
    expect(room.warnings).toEqual([]);
  });

  async function connected(join) {
    const made = handMadePeer();
    made.peer.setRemoteDescription((await offerBy(join, made.offer)).answer, 'answer');
    await eventually(() => expect(made.channel.isOpen()).toBe(true));
    return made;
  }

  it('has its datagrams checked by the gate', async () => {
    const { room, join } = await live.open(Yard, yard);
    const { channel } = await connected(join);
    channel.sendMessageBinary(Buffer.alloc(DATAGRAM_BYTES + 1, 4));
    channel.sendMessageBinary(Buffer.from([200, 1, 2]));
    channel.sendMessage('text');
    await eventually(() => expect({ ...room.stats.refusals }).toEqual({ messageTooLarge: 1, malformed: 2 }));
  });

  it('is closed if it floods the channel', async () => {
    const { room, join } = await live.open(yardRoom({ limits: { refusalSeconds: 1 } }), yard);
    const honest = await join();
    const { channel, state } = await connected(join);
    for (let bursts = 0; bursts < 1000 && !state.closed; bursts++) {
      try {
        for (let i = 0; i < 100; i++) channel.sendMessageBinary(Buffer.alloc(100, 200));
      } catch {
        break;
      }
      await sleep(20);
    }
    await eventually(() => expect([room.stats.refusals.tooManyRefusals, state.closed]).toEqual([1, true]));
    await expectPlay(room, honest);
  });

  it('loses its channel if it opens another, and nobody else does', async () => {
    const { room, join } = await live.open(Yard, yard);
    const honest = await join();
    const { peer, state } = await connected(join);
    const openExtra = (i) => peer.createDataChannel(`extra${i}`).onClosed(() => {});
    openExtra(0);
    try {
      for (let i = 1; i < 50; i++) openExtra(i);
    } catch {
      // The server's process closes the connection at the first, and may do so before the rest are sent.
    }
    await eventually(() => expect(state.closed).toBe(true));
    await open(honest);
    await expectPlay(room, honest);
  });
});
