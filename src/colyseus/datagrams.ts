import { lookup } from 'node:dns/promises';
import type { Socket } from 'node:net';
import { z } from 'zod';
import type { Log } from '../room/reporter.ts';
import type { DatagramSocket } from '../room/socket.ts';
import { Keeper } from './datagrams/keeper.ts';
import { cleanOffer } from './datagrams/sdp.ts';
import { isWildcard, placeFor, type UdpPlace } from './datagrams/udp-place.ts';
import { NoChannel, NoChannelYet, type RemoteChannel } from './datagrams/webrtc-process.ts';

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
let warned = false;
const keeper = new Keeper();
/** Those whose clients have made an offer. */
const endpoints = new Set<DatagramEndpoint>();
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
  for (const endpoint of endpoints) endpoint.close();
  await keeper.stop();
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
  let channel: RemoteChannel | undefined;
  let closed = false;
  const endpoint: DatagramEndpoint = {
    async answer(given, lose) {
      const offer = cleanOffer(given);
      if (offer === null || closed) return null;
      endpoints.add(endpoint);
      let place: UdpPlace | undefined;
      try {
        place = await placeOf(socket);
        const webRtc = closed ? undefined : await keeper.running();
        if (closed || !webRtc) return null;
        channel?.close();
        channel = webRtc.open(offer, place, { receive, lose });
        return await channel.answer;
      } catch (error) {
        const [cause, err] = error instanceof NoChannel ? [error.message, error.cause] : ['no address', error];
        if (!warned && !closed)
          log.warn({ err, ...place }, `no datagram channel (${cause}); playing over the WebSocket`);
        warned ||= !closed;
        // A client that is only declined never offers again.
        if (error instanceof NoChannelYet && !closed) lose();
        return null;
      }
    },
    send: (bytes) => channel?.send(bytes),
    close() {
      closed = true;
      endpoints.delete(endpoint);
      channel?.close();
      channel = undefined;
    },
  };
  return endpoint;
}
