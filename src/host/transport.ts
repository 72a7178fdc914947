import type { IncomingMessage, Server } from 'node:http';
import { matchMaker, Room } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { faultLogger } from '../colyseus/logger.ts';
import type { Guesses } from './matchmaking/rates.ts';
import type { ServerSettings } from './settings.ts';
import { vet } from './visitors.ts';

/** Past this, `ws` closes a socket unread. A room with a larger `limits.messageBytes` raises it for its own sockets. */
const PAYLOAD_BYTES = 64 * 1024;

/** Whether Colyseus would open this socket only to log an error and close it. */
function isGuess(request: IncomingMessage): boolean {
  const { pathname, searchParams } = new URL(`ws://server${request.url}`);
  const sessionId = searchParams.get('sessionId') ?? '';
  const roomId = pathname.match(/\/[\w-]+\/([\w-]+)$/)?.[1] ?? '';
  // The SDK measures latency on a socket that names neither.
  if (!sessionId && !roomId) return false;
  const room = matchMaker.getLocalRoomById(roomId);
  return !(room instanceof Room && room.hasReservedSeat(sessionId, searchParams.get('reconnectionToken') ?? undefined));
}

export class Transport extends WebSocketTransport {
  constructor(server: Server, settings: ServerSettings, guesses: Guesses) {
    super({
      server,
      maxPayload: PAYLOAD_BYTES,
      verifyClient({ req: request }, done) {
        // Colyseus parses the request's target as a path, and does not catch the error if it is none.
        if (request.url?.[0] !== '/' || !vet(request, settings)) done(false, 403);
        else if (isGuess(request)) void guesses.count(request).then((isWithinRate) => done(isWithinRate, 429));
        else done(true);
      },
    });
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
