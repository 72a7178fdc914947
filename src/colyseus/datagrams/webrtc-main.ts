import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadWebRtc, Peer, type WebRtc } from './peer.ts';
import { type Order, Pipe, PipedChannel, type Report } from './pipe.ts';

// The program of the WebRTC process. It holds the UDP port and every client's channel, and knows nothing of games.

/** If this process falls so far behind, it skips what clients would only be sent newer values of. */
const STALE_MS = 250;
/** For clients to be told that their channels have closed. */
const CLOSING_MS = 1000;

process.title = 'shapewire-webrtc';
// Terminals, systemd and PM2 signal a server's children too. Its clients play on while it drains.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR2']) process.on(signal, () => {});

const peers = new Map<number, Peer>();
const server = new Socket({ fd: 3 });
const pipe = new Pipe<Report, Order>(server, {
  hear: (number, order) => (order.type === 'open' ? open(number, order) : peers.get(number)?.close()),
  gather: setImmediate,
  staleMs: STALE_MS,
});
let webRtc: WebRtc;

function open(number: number, { offer, place }: Order & { type: 'open' }): void {
  let peer: Peer | undefined;
  try {
    const made = (peer = new Peer(webRtc, place));
    const channel = new PipedChannel(number, (bytes) => made.send(bytes));
    peers.set(number, made);
    pipe.channels.set(number, channel);
    void made.closed.then(() => {
      peers.delete(number);
      pipe.channels.delete(number);
      pipe.tell(number, { type: 'closed' });
    });
    pipe.tell(number, { type: 'answer', sdp: made.answer(offer, (bytes) => pipe.send(channel, bytes)) });
  } catch (error) {
    pipe.tell(number, { type: 'refused', error: String(error) });
    peer?.close();
  }
}

/** A server that left channels open has died. Their clients see that on the WebSocket, and the next server needs the port. */
async function end(): Promise<void> {
  const closing = [...peers.values()].flatMap((peer) => (peer.isClosing ? peer.closed : []));
  await Promise.race([Promise.all(closing), sleep(CLOSING_MS)]);
  // An ordinary exit would run the library's destructors under its threads.
  process.kill(process.pid, 'SIGKILL');
}

server.on('error', () => {}).on('close', end);
try {
  webRtc = await loadWebRtc();
  pipe.tell(0, { type: 'started' });
} catch (error) {
  pipe.tell(0, { type: 'started', error: String(error) });
}
