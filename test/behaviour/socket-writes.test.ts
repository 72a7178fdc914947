import type { Socket } from 'node:net';
import { WebSocketClient } from '@colyseus/ws-transport';
import { catalog, codec, event } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket, type WebSocketServer } from 'ws';
import { ClientSocket } from '../../src/colyseus/client-socket.ts';
import { eventually, liveServer, relayTo } from '../support/live.ts';

const Note = event('Note', { fields: { text: codec.str(2000) } });
const game = catalog({ Note });
const live = liveServer({ pingInterval: 0, perMessageDeflate: true });

/** A bare client, and the server's end of its socket as a room would be given it. */
async function pair({ perMessageDeflate = false, url = live.url } = {}) {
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
  const socket = new ClientSocket(client, undefined, undefined, () => {});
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
