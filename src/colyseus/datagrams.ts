import { lookup } from 'node:dns/promises';
import type { Socket } from 'node:net';
import { z } from 'zod';
import type { Log } from '../room/reporter.ts';
import type { DatagramSocket } from '../room/socket.ts';
import { DatagramPeer, loadWebRtc, type WebRtc } from './datagram-peer.ts';
import { cleanOffer } from './sdp.ts';
import { isWildcard, placeFor, type UdpPlace } from './udp-place.ts';

/** The server's end of one client's datagram channel. */
export type DatagramEndpoint = DatagramSocket & { close(): void };

export interface DatagramSettings {
  /** The process's UDP port. By default, the number of the TCP port on which the WebSocket arrived. */
  port?: number;
  /** The IP address or host name at which clients reach that port. By default, where the WebSocket arrived. */
  publicAddress?: string;
  /** The local address to listen on. By default, the one that the WebSocket's server listens on. */
  bindAddress?: string;
}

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
/** Each with its client's endpoint. */
const peers = new Map<DatagramPeer, DatagramEndpoint>();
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
  for (const [, endpoint] of open) endpoint.close();
  await Promise.all(open.map(([peer]) => peer.closed));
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

async function placeOf(socket: Socket | undefined): Promise<UdpPlace> {
  const { port, publicAddress, bindAddress } = settings;
  return placeFor(socket, {
    port,
    publicAddress: publicAddress && (await addressOf(publicAddress)),
    bindAddress: bindAddress && (await addressOf(bindAddress)),
  });
}

/**
 * `socket` is the TCP socket under the client's WebSocket. Nothing is opened until the client makes an offer, and each
 * offer replaces the channel of the one before.
 */
export function openDatagramEndpoint(
  socket: Socket | undefined,
  receive: (bytes: Uint8Array) => void,
  log: Log,
): DatagramEndpoint {
  let peer: DatagramPeer | undefined;
  let closed = false;
  const endpoint: DatagramEndpoint = {
    async answer(given) {
      const offer = cleanOffer(given);
      if (offer === null) return null;
      let place: UdpPlace | undefined;
      let opened: DatagramPeer | undefined;
      try {
        place = await placeOf(socket);
        const loaded = await (webRtc ??= loadWebRtc());
        if (closed) return null;
        peer?.close();
        const made = (peer = opened = new DatagramPeer(loaded, place));
        peers.set(made, endpoint);
        void made.closed.then(() => peers.delete(made));
        return made.answer(offer, receive);
      } catch (err) {
        const cause = opened ? 'the UDP port cannot be bound' : place ? 'node-datachannel did not load' : 'no address';
        if (!warned && !closed)
          log.warn({ err, ...place }, `no datagram channel (${cause}); playing over the WebSocket`);
        warned ||= !closed;
        opened?.close();
        return null;
      }
    },
    send: (bytes) => peer?.send(bytes),
    close() {
      closed = true;
      peer?.close();
    },
  };
  return endpoint;
}
