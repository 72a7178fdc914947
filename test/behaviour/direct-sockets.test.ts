import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { WebSocketClient } from '@colyseus/ws-transport';
import { catalog, codec, event } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket, type WebSocketServer } from 'ws';
import { ClientSocket } from '../../src/colyseus/client-socket.ts';
import { eventually, liveServer, relayTo } from '../support/live.ts';

const Note = event('Note', { fields: { text: codec.str(2000) } });
const game = catalog({ Note });
const live = liveServer({ pingInterval: 0, perMessageDeflate: true });

/** A bare client, and the server's end of its socket as a room would be given it. */
async function pair({ perMessageDeflate = false, url = live.url, isDirect = true } = {}) {
  const { wss } = live.server.transport as never as { wss: WebSocketServer };
  const listeners = wss.listeners('connection');
  const accepted = new Promise<WebSocket>((resolve) =>
    wss.removeAllListeners('connection').once('connection', resolve),
  );
  const received: Buffer[] = [];
  const far = new WebSocket(url, { perMessageDeflate }).on('message', (bytes: Buffer) => received.push(bytes));
  far.on('error', () => {});
  onTestFinished(() => far.terminate());
  const near = (await accepted).on('error', () => {});
  for (const listener of listeners) wss.on('connection', listener as never);
  const client = new WebSocketClient('id', near);
  const socket = isDirect && new ClientSocket(client, undefined, undefined, () => {});
  return { client, socket, near, far, received, tcp: (near as never as { _socket: Socket })._socket };
}

const filled = (length: number, seed = length): Buffer => Buffer.from(Array.from({ length }, (_, i) => i * 7 + seed));
const isSame = (a: readonly Buffer[], b: readonly Buffer[]): boolean =>
  a.length === b.length && a.every((bytes, i) => bytes.equals(b[i]));

describe('frames that are written straight to a socket', () => {
  it('arrive whole at each length of header, shared between clients or not, and are counted', async () => {
    const [one, other] = [await pair(), await pair()];
    const before = one.tcp.bytesWritten;
    const sent = [1, 125, 126, 2, 65_535, 65_536, 3].map((length) => filled(length));
    for (const bytes of sent) for (const { socket } of [one, other]) socket.send(bytes);
    await eventually(() => expect(one.received.length + other.received.length).toBe(2 * sent.length));
    expect([isSame(one.received, sent), isSame(other.received, sent)]).toEqual([true, true]);
    expect(one.socket.bytesWritten).toBeGreaterThan(0);
    const headers = 2 + 2 + 4 + 2 + 4 + 10 + 2;
    expect(one.tcp.bytesWritten - before).toBe(sent.reduce((sum, { length }) => sum + length, headers));
  });

  it("keep their order among the transport's own while the kernel's buffer fills and drains", async () => {
    const relay = await relayTo(live.port);
    const { client, socket, received, far } = await pair({ url: relay.url });
    await eventually(() => expect(far.readyState).toBe(WebSocket.OPEN));
    relay.stopReading();
    const kinds = [filled(60_001), filled(50_003), filled(9)];
    const sent: Buffer[] = [];
    const sendRound = (): void => {
      socket.send(kinds[0]);
      socket.send(kinds[1]);
      client.raw(kinds[2]);
      sent.push(...kinds);
    };
    while (socket.buffered() < 300_000) sendRound();
    relay.resumeReading();
    await eventually(() => expect(socket.buffered()).toBe(0));
    sendRound();
    await eventually(() => expect(received.length).toBe(sent.length));
    expect(isSame(received, sent)).toBe(true);
  });

  it('stop at a close, and never reach the next socket to get the descriptor', async () => {
    const closing = await pair();
    closing.near.close();
    closing.socket.send(filled(5));
    const gone = await pair();
    gone.tcp.destroy();
    gone.socket.send(filled(5));
    const next = await pair();
    gone.socket.send(filled(5));
    next.socket.send(filled(6));
    await eventually(() => expect(next.received).toEqual([filled(6)]));
    expect([closing.socket.bytesWritten, gone.socket.bytesWritten]).toEqual([0, 0]);
  });

  it('are left to `ws` where it compresses', async () => {
    const { socket, received, tcp } = await pair({ perMessageDeflate: true });
    socket.send(Buffer.alloc(20_000));
    await eventually(() => expect(received).toEqual([Buffer.alloc(20_000)]));
    expect(tcp.bytesWritten).toBeLessThan(1000);
  });

  it('wait their turn under a latency that was simulated before Shapewire was imported', async () => {
    const { client, received } = await pair({ isDirect: false });
    live.server.transport.simulateLatency(20);
    onTestFinished(() => live.server.transport.simulateLatency(0));
    vi.resetModules();
    const late = await import('../../src/colyseus/client-socket.ts');
    client.raw(filled(1));
    new late.ClientSocket(client, undefined, undefined, () => {}).send(filled(2));
    await eventually(() => expect(received.length).toBe(2));
    expect(received).toEqual([filled(1), filled(2)]);
  });

  it("pass through a game's own `raw`", async () => {
    const { room, join } = await live.open(class extends replicatedRoom(game) {}, game);
    const player = await join();
    const client = room.clients.get(player.sessionId);
    const [raw, watched, heard] = [client.raw.bind(client), [], []];
    client.raw = (bytes) => raw(bytes, void watched.push(Buffer.from(bytes).includes('a secret')));
    player.on(Note, ({ text }) => heard.push(text));
    room.emit(Note, { text: 'a secret' }, 'everyone');
    await eventually(() => expect(heard).toEqual(['a secret']));
    expect(watched).toContain(true);
  });
});

/** A client's frame, with any first byte. */
function clientFrame(kind: number, payload: Buffer, isMasked = true): Buffer {
  const { length } = payload;
  const mask = isMasked ? [length & 255, 0x82, 0x85, 7] : [];
  const [first, ...rest] = length > 125 ? [126, length >> 8, length] : [length];
  const body = payload.map((byte, i) => byte ^ (mask[i % 4] ?? 0));
  return Buffer.concat([Buffer.of(kind, first + (isMasked ? 0x80 : 0), ...rest, ...mask), body]);
}
const binary = (length: number): Buffer => clientFrame(0x82, filled(length));

/** What the server's socket tells of these reads, and how many of their bytes went through its stream. */
async function hear(reads: readonly Buffer[], isDirect: boolean, prepare = (_near: WebSocket): void => {}) {
  const { near, far, tcp } = await pair({ isDirect });
  const heard: unknown[] = [];
  let streamed = 0;
  const push = tcp.push.bind(tcp);
  tcp.push = (chunk) => push(chunk, void (streamed += chunk?.length ?? 0));
  near.on('message', (bytes: Buffer, isBinary) => heard.push([bytes, isBinary]));
  near.on('ping', (bytes) => heard.push(['ping', bytes])).on('error', ({ message }) => heard.push(message));
  const closed = new Promise((resolve) => near.once('close', (code) => resolve(heard.push(code))));
  prepare(near);
  if (far.readyState !== WebSocket.OPEN) await once(far, 'open');
  const wire = (far as never as { _socket: Socket })._socket;
  for (const bytes of reads) {
    const through = tcp.bytesRead + bytes.length;
    wire.write(bytes);
    while (tcp.bytesRead < through && !tcp.destroyed && !wire.writableEnded) await setImmediate();
  }
  near.resume();
  wire.end();
  await closed;
  return { heard, streamed };
}

describe("messages that are taken straight from a socket's bytes", () => {
  it('are the short whole ones, and stay as they came', async () => {
    const { heard, streamed } = await hear([binary(9), Buffer.concat([binary(0), binary(125)]), binary(9)], true);
    expect(heard).toEqual([...[9, 0, 125, 9].map((length) => [filled(length), true]), 1006]);
    expect(streamed).toBe(0);
  });

  const text = clientFrame(0x81, Buffer.from('text'));
  const [head, ping, tail] = [clientFrame(0x02, filled(3)), clientFrame(0x89, filled(2)), clientFrame(0x80, filled(4))];
  // Its payload, once masked, looks like a short frame.
  const nested = Buffer.concat([Buffer.of(0x82, 0x80 + 9, 0, 0, 0, 0), binary(3)]);
  const STREAMS = {
    'of every valid kind': [binary(3), text, binary(126), head, ping, tail, nested, binary(1)],
    'between fragments': [head, binary(3), tail],
    'that are not masked': [binary(3), clientFrame(0x82, filled(8), false), binary(4)],
    'with a reserved bit': [binary(3), clientFrame(0xc2, filled(8)), binary(4)],
    'over the limit': [binary(3), binary(5000), binary(4)],
    'after a close': [binary(3), clientFrame(0x88, Buffer.of(3, 232)), binary(4)],
  };

  it.each(Object.entries(STREAMS))(
    'are what `ws` alone makes of frames %s, however they are cut',
    async (_, frames) => {
      const whole = Buffer.concat(frames);
      const { heard } = await hear([whole], false);
      const inPieces = (bytes: Buffer, size: number): Buffer[] =>
        Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size));
      const afterHeaders = frames.flatMap((frame) => [frame.subarray(0, 6), frame.subarray(6)]);
      for (const reads of [[whole], frames, afterHeaders, inPieces(whole, 1), inPieces(whole, 13)])
        expect((await hear(reads, true)).heard).toEqual(heard);
    },
  );

  it('keep to a limit that is shorter than they are', async () => {
    const { heard } = await hear([binary(8), binary(9)], true, (near) => {
      (near as never as { _receiver: { _maxPayload: number } })._receiver._maxPayload = 8;
    });
    expect(heard).toEqual([[filled(8), true], 'Max payload size exceeded', 1006]);
  });

  it('leave `ws` no piece that would keep more memory alive than its own', async () => {
    const kept: number[] = [];
    await hear([binary(126).subarray(0, 9), Buffer.of(1), Buffer.of(2)], true, (near) => {
      (near as never as { _socket: Socket })._socket.on('data', (piece: Buffer) => kept.push(piece.buffer.byteLength));
    });
    expect(kept).toEqual([9, 1, 1]);
  });

  it('lose none of what follows one whose listener throws', async () => {
    const thrown: unknown[] = [];
    process.setUncaughtExceptionCaptureCallback((error) => thrown.push(error.message));
    onTestFinished(() => process.setUncaughtExceptionCaptureCallback(null));
    const whole = Buffer.concat([binary(1), binary(2), binary(3)]);
    const { heard } = await hear([whole.subarray(0, -2), whole.subarray(-2)], true, (near) => {
      near.once('message', () => {
        throw new Error('a fault');
      });
    });
    expect(heard).toEqual([...[1, 2, 3].map((length) => [filled(length), true]), 1006]);
    expect(thrown).toEqual(['a fault']);
  });

  it('wait while the socket is paused, and then come in order', async () => {
    const wasPaused: boolean[] = [];
    const { heard } = await hear([Buffer.concat([binary(1), binary(2), binary(3)])], true, (near) => {
      near.on('message', () => wasPaused.push(near.isPaused)).once('message', () => near.pause());
    });
    expect(heard).toEqual([...[1, 2, 3].map((length) => [filled(length), true]), 1006]);
    expect(wasPaused).toEqual([false, false, false]);
  });
});
