import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';

/** Where the UDP socket is bound, and the addresses at which a client is told to look for it, the best first. */
export interface UdpPlace {
  readonly port: number;
  readonly bindAddress: string | undefined;
  readonly publicAddresses: readonly string[];
}

/** What the server was told, with names looked up. */
export interface GivenPlace {
  readonly port?: number;
  readonly bindAddress?: string;
  readonly publicAddress?: string;
}

/** A browser tries each in turn. */
const MOST_ADDRESSES = 8;

export const isWildcard = (address: string | undefined): boolean => address === '::' || address === '0.0.0.0';
const isLoopback = (address: string): boolean => address.startsWith('127.') || address === '::1';
const unmapped = (address: string | undefined): string | undefined => address?.replace(/^::ffff:/, '');

function ownAddresses(): string[] {
  try {
    return Object.values(networkInterfaces()).flatMap((all = []) =>
      all.flatMap(({ internal, address }) => (internal ? [] : address)),
    );
  } catch {
    // A sandbox may forbid the listing.
    return [];
  }
}

/** The address from which this machine sends to `remote`. Connecting a UDP socket sends nothing. */
async function sourceFor(remote: string): Promise<string[]> {
  const probe = createSocket(isIPv6(remote) ? 'udp6' : 'udp4');
  try {
    probe.connect(9, remote);
    await once(probe, 'connect');
    return [probe.address().address];
  } catch {
    return [];
  } finally {
    probe.close();
  }
}

/** Where else a client can reach a socket that listens on every address, if `first` is of no use to it. */
async function alternativesTo(first: string, remote: string | undefined): Promise<string[]> {
  // Firefox sends to no loopback address.
  if (isLoopback(first)) return ownAddresses().filter((address) => !isIPv6(address));
  // Such a socket answers from the machine's usual address, and a client's firewall lets in only what it sent to.
  return remote ? sourceFor(remote) : [];
}

/** `socket` is the TCP socket under the client's WebSocket. */
export async function placeFor(socket: Socket | undefined, given: GivenPlace): Promise<UdpPlace> {
  const { port = socket?.localPort, publicAddress } = given;
  const listening = (socket as { server?: { address(): AddressInfo | null } } | undefined)?.server?.address()?.address;
  const bindAddress = given.bindAddress ?? listening;
  const isEverywhere = !bindAddress || isWildcard(bindAddress);
  // A browser on a machine with no IPv6 network cannot reach `::1` by UDP.
  const arrivedAt = unmapped(socket?.localAddress)?.replace(/^::1$/, '127.0.0.1');
  const first = publicAddress ?? (isEverywhere ? arrivedAt : bindAddress);
  if (!port || !first)
    throw new Error('This transport does not tell its address. Give configureDatagrams() a port and a publicAddress');
  if (!isEverywhere) return { port, bindAddress, publicAddresses: [first] };
  // Bound to the one address that clients are told, the socket also answers from it.
  if (publicAddress && !isLoopback(first))
    return { port, bindAddress: ownAddresses().includes(first) ? first : bindAddress, publicAddresses: [first] };
  const all = new Set([first, ...(await alternativesTo(first, unmapped(socket?.remoteAddress)))]);
  return { port, bindAddress, publicAddresses: [...all].slice(0, MOST_ADDRESSES) };
}
