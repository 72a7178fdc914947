import NodeWebSocket from 'ws';
import { MAY_TRY_RECONNECT } from './itinerary.ts';
import { RoomSocket, type Seat } from './room-socket.ts';

/** Bundled for a page, `ws` is an empty stub. A page's own takes no headers, and ignores them. */
const Socket = ('OPEN' in NodeWebSocket ? NodeWebSocket : WebSocket) as typeof NodeWebSocket;

/** Resolves once the room has let this client in, or has answered with an offer. */
export function takeSeat<Of extends Seat>(
  seat: Of,
  url: string,
  headers: Record<string, string>,
): Promise<RoomSocket<Of>> {
  const socket = new Socket(url, [], { headers });
  const closed = (code: number, reason: string): void => {
    socket.onclose = socket.onmessage = null;
    globalThis.removeEventListener?.('offline', abort);
    room.closed(code, reason);
  };
  const abort = (): void => {
    if (socket.readyState !== Socket.OPEN) return;
    // On a dead network the peer's answer never comes.
    socket.close(MAY_TRY_RECONNECT);
    closed(MAY_TRY_RECONNECT, '');
  };
  const room = new RoomSocket(seat, {
    abort,
    send: (bytes) => socket.readyState === Socket.OPEN && socket.send(bytes),
  });
  socket.binaryType = 'arraybuffer';
  socket.onmessage = ({ data }) => room.receive(new Uint8Array(data as ArrayBuffer));
  socket.onclose = ({ code, reason }) => closed(code, reason);
  // The address is left out, as it may have a token.
  socket.onerror = ({ message }) => room.fail(new Error(`The room's socket failed${message ? `: ${message}` : ''}`));
  globalThis.addEventListener?.('offline', abort);
  return room.joined;
}
