import { lookup } from 'node:dns/promises';
import type { AddressInfo, Socket } from 'node:net';
import { z } from 'zod';
import type { Link } from '../replication/delivery/connection.ts';
import type { Log } from '../room/realm.ts';
import { DatagramPeer, loadWebRtc, type UdpPlace, type WebRtc } from './datagram-peer.ts';
import { cleanOffer } from './sdp.ts';

/** The server's end of one client's datagram channel. */
export type DatagramEndpoint = NonNullable<Link['datagrams']> & { close(): void };

export interface DatagramSettings {
  /** The process's UDP port. By default, the number of the TCP port on which the WebSocket arrived. */
  port?: number;
  /** The IP address or host name at which clients reach that port. By default, where the WebSocket arrived. */
  publicAddress?: string;
  /** The local address to listen on. By default, the one that the WebSocket's server listens on. */
  bindAddress?: string;
}

const isWildcard = (address: string | undefined): boolean => address === '::' || address === '0.0.0.0';

const addressSchema = z
  .string()
  .transform((text) => text.trim().replace(/^\[(.*)]$/, '$1') || undefined)
  .pipe(z.union([z.ipv4(), z.ipv6(), z.hostname()], 'expected an IP address or a host name, with no port').optional())
  .optional();

const settingsSchema = z.strictObject({
  port: z.int().min(1).max(65_535).optional(),
  publicAddress: addressSchema.refine((address) => !isWildcard(address), 'no client can send to a wildcard address'),
  bindAddress: addressSchema,
});

// The port belongs to the process, and so does what is known about it.
let settings: DatagramSettings = {};
let webRtc: Promise<WebRtc> | undefined;
let warned = false;
const peers = new Set<DatagramPeer>();
const lookups = new Map<string, Promise<string>>();

/** Sets the UDP port and its addresses, for the channels that open from now on. */
export function configureDatagrams(given: DatagramSettings = {}): void {
  const parsed = settingsSchema.safeParse(given);
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw new TypeError(`${['configureDatagrams', ...path].join(': ')}: ${message}`);
  }
  settings = parsed.data;
  warned = false;
  lookups.clear();
}

/** Closes every datagram channel of this process, which frees the port. Their clients play on over the WebSocket. */
export async function closeDatagrams(): Promise<void> {
  const open = [...peers];
  for (const peer of open) peer.close();
  await Promise.all(open.map((peer) => peer.closed));
}

/** Browsers differ on names in a candidate, so the server looks its own up, once. */
function addressOf(host: string): Promise<string> {
  let address = lookups.get(host);
  if (!address) {
    address = lookup(host, { all: true }).then((all) => (all.find(({ family }) => family === 4) ?? all[0]).address);
    address.catch(() => lookups.delete(host));
    lookups.set(host, address);
  }
  return address;
}

async function placeFor(socket: Socket | undefined): Promise<UdpPlace> {
  const { port = socket?.localPort, publicAddress, bindAddress } = settings;
  const listening = (socket as { server?: { address(): AddressInfo | null } } | undefined)?.server?.address()?.address;
  // A browser on a machine with no IPv6 network cannot reach `::1` by UDP.
  const arrivedAt = socket?.localAddress?.replace(/^::ffff:/, '').replace(/^::1$/, '127.0.0.1');
  const bound = bindAddress ? await addressOf(bindAddress) : listening;
  const local = bound && !isWildcard(bound) ? bound : arrivedAt;
  const told = publicAddress ? await addressOf(publicAddress) : local;
  if (port && told) return { port, bindAddress: bound, publicAddress: told };
  throw new Error('This transport does not tell its address. Give configureDatagrams() a port and a publicAddress');
}

/** `socket` is the TCP socket under the client's WebSocket. Nothing is opened until the client makes an offer. */
export function openDatagramEndpoint(
  socket: Socket | undefined,
  receive: (bytes: Uint8Array) => void,
  log: Log,
): DatagramEndpoint {
  let peer: DatagramPeer | undefined;
  let closed = false;
  return {
    async answer(given) {
      const offer = cleanOffer(given);
      if (offer === null) return null;
      let place: UdpPlace | undefined;
      try {
        place = await placeFor(socket);
        const loaded = await (webRtc ??= loadWebRtc());
        if (closed) return null;
        const opened = (peer = new DatagramPeer(loaded, place));
        peers.add(opened);
        void opened.closed.then(() => peers.delete(opened));
        return opened.answer(offer, receive);
      } catch (err) {
        const cause = peer ? 'the UDP port cannot be bound' : place ? 'node-datachannel did not load' : 'no address';
        if (!warned && !closed)
          log.warn({ err, ...place }, `no datagram channel (${cause}); playing over the WebSocket`);
        warned ||= !closed;
        peer?.close();
        return null;
      }
    },
    send: (bytes) => peer?.send(bytes),
    close() {
      closed = true;
      peer?.close();
    },
  };
}
