import type { IncomingMessage, Server } from 'node:http';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { faultLogger } from '../colyseus/logger.ts';
import type { ServerSettings } from './settings.ts';
import { vet } from './visitors.ts';

/** Past this, `ws` closes a socket unread. A room with a larger `limits.messageBytes` raises it for its own sockets. */
const PAYLOAD_BYTES = 64 * 1024;

export class Transport extends WebSocketTransport {
  constructor(server: Server, settings: ServerSettings) {
    // Colyseus parses the request's target as a path, and does not catch the error if it is none.
    const admits = (request: IncomingMessage): boolean => request.url?.[0] === '/' && vet(request, settings);
    super({ server, maxPayload: PAYLOAD_BYTES, verifyClient: ({ req }, done) => done(admits(req), 403) });
    // Colyseus would print a failure to listen, which `serve` reports with the setting's name.
    server.removeAllListeners('error');
    server.once('listening', () =>
      server.on('error', (err) => faultLogger.error({ err }, 'the public port has a fault')),
    );
  }

  terminateSockets(): void {
    for (const socket of this.wss.clients) socket.terminate();
  }
}
