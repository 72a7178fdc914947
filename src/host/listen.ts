import { once } from 'node:events';
import type { Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { SettingsError } from './settings.ts';

export interface Listening {
  readonly port: number;
  /** Reaches the server from this machine. */
  readonly url: string;
}

/** `prefix` begins the names of the two settings, for the message if they cannot be had. */
export async function listen(server: Server, port: number, host: string | undefined, prefix = ''): Promise<Listening> {
  try {
    // Workers of a cluster, such as PM2's, would share the port, and a socket would miss its room's process.
    await once(server.listen({ port, host, exclusive: true }), 'listening');
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem =
      code === 'EADDRINUSE' || code === 'EACCES'
        ? 'PORT must be a port that is free to use'
        : 'HOST must be an address of this machine';
    throw new SettingsError(`${prefix}${problem}: ${message}`);
  }
  const bound = server.address() as AddressInfo;
  const name = ['::', '0.0.0.0'].includes(bound.address) ? 'localhost' : bound.address;
  return { port: bound.port, url: `http://${isIPv6(name) ? `[${name}]` : name}:${bound.port}` };
}
