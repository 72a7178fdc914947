import type { IncomingMessage, Server } from 'node:http';
import type { Room } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { logger } from '../logger.ts';
import { bindingOf } from '../room.ts';
import type { ServerSettings } from './settings.ts';
import { vet } from './visitors.ts';

const LEAST_PAYLOAD = 64 * 1024;
/** A message up to this many times a room's limit is refused by name. Past that, `ws` closes the socket unread. */
const HEADROOM = 4;

export class Transport extends WebSocketTransport {
  constructor(server: Server, settings: ServerSettings) {
    // Colyseus parses the request's target as a path, and does not catch the error if it is none.
    const admits = (request: IncomingMessage): boolean => request.url?.[0] === '/' && vet(request, settings);
    super({ server, maxPayload: LEAST_PAYLOAD, verifyClient: ({ req }, done) => done(admits(req), 403) });
    // Colyseus would print a failure to listen, which `serve` reports with the setting's name.
    server.removeAllListeners('error');
    server.once('listening', () => server.on('error', (err) => logger.error({ err }, 'the public port has a fault')));
  }

  /** `ws` reads the limit as each socket opens, and a room is there before its sockets are. */
  fit(room: Room): void {
    const messageBytes = bindingOf(room)?.engine.compiled.settings.limits.messageBytes ?? 0;
    this.wss.options.maxPayload = Math.max(this.wss.options.maxPayload ?? 0, messageBytes * HEADROOM);
  }

  terminateSockets(): void {
    for (const socket of this.wss.clients) socket.terminate();
  }
}
