import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** The message that ends a call, and has the server commit it. */
const SYNC = Buffer.from([0x53, 0, 0, 0, 4]);

/** A way to a server on loopback that can fall silent, as a lost route does, with nothing closed. */
export async function relayTo(url: string) {
  const target = new URL(url);
  const port = Number(target.port);
  const sockets: Socket[] = [];
  const relay = {
    url,
    /** `answers` lets calls through and loses their answers. `sync` loses a call's last message, and all after it. */
    loses: 'nothing' as 'nothing' | 'everything' | 'answers' | 'sync',
    /** Round trips. */
    calls: 0,
  };
  const server = createServer((client) => {
    const database = connect(port, '127.0.0.1');
    sockets.push(client, database);
    let isCut = false;
    client.on('data', (bytes) => {
      isCut ||= relay.loses === 'everything';
      if (isCut) return;
      const ends = bytes.subarray(-SYNC.length).equals(SYNC);
      if (ends) relay.calls++;
      isCut = relay.loses === 'answers' || (ends && relay.loses === 'sync');
      database.write(isCut && relay.loses === 'sync' ? bytes.subarray(0, -SYNC.length) : bytes);
    });
    database.on('data', (bytes) => isCut || client.write(bytes));
    client.on('error', () => {}).on('close', () => isCut || database.destroy());
    database.on('error', () => {}).on('close', () => isCut || client.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  target.port = String((server.address() as AddressInfo).port);
  return Object.assign(relay, { url: target.href });
}
