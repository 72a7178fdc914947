import type { Log } from '../authority/realm.ts';
import type { Link } from '../replication/connection.ts';

/** The server's end of one client's datagram channel. */
export type DatagramEndpoint = NonNullable<Link['datagrams']> & { close(): void };

export function openDatagramEndpoint(_receive: (bytes: Uint8Array) => void, _log: Log): DatagramEndpoint | undefined {
  return undefined;
}
