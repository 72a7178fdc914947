import { type Room, registerSerializer } from '@colyseus/sdk';
import { PROTOCOL_NAME } from '../../src/protocol/control.ts';
import { decodeUtf8 } from '../../src/wire/utf8.ts';
import { JoinError, type Socket, type SocketEvents } from './dialer.ts';
import { tokenOf } from './matchmaker.ts';

/** What the Colyseus SDK hands our packets to. It only passes them on. */
class Relay {
  events: SocketEvents | undefined;
  offers: string | undefined;

  handshake(bytes: Uint8Array, { offset }: { offset: number }): void {
    this.offers = decodeUtf8(bytes.subarray(offset));
  }

  setState(bytes: Uint8Array): void {
    this.events?.packet(bytes);
  }

  patch(bytes: Uint8Array): void {
    this.events?.packet(bytes);
  }

  getState(): undefined {}

  teardown(): void {}
}

export function registerRelay(): void {
  registerSerializer(PROTOCOL_NAME, Relay);
}

/** What a room sent in place of letting this client in. It closes that socket itself. */
export function offersIn(room: Room): string | undefined {
  const relay: unknown = room.serializer;
  const offers = relay instanceof Relay ? relay.offers : undefined;
  if (offers !== undefined) room.reconnection.enabled = false;
  return offers;
}

/** Colyseus's close code for a client that may come back. The SDK then closes without waiting for the peer. */
const MAY_TRY_RECONNECT = 4010;

/** A room that the SDK has just joined. The server sends none of our packets before the hello, so none is missed. */
export function socketOf(room: Room, events: SocketEvents): Socket {
  const relay: unknown = room.serializer;
  if (!(relay instanceof Relay)) {
    void room.leave();
    throw new JoinError('notReplicated', `The room "${room.name}" was not made with replicatedRoom()`);
  }
  relay.events = events;
  // The SDK's own reconnection waits for five seconds of uptime, and cannot outlive a page.
  room.reconnection.enabled = false;
  room.onMessage('*', (type: string | number, payload: unknown) => events.message(type, payload));
  room.onLeave((code, reason) => events.closed(code, reason ?? ''));
  const ifOpen = (run: () => unknown): void => void (room.connection.isOpen && run());
  return {
    roomId: room.roomId,
    sessionId: room.sessionId,
    reconnectionToken: tokenOf(room),
    send: (bytes) => ifOpen(() => room.connection.send(bytes)),
    sendMessage: (type, payload) => ifOpen(() => room.send(type, payload)),
    leave: () => ifOpen(() => room.leave()),
    abort: () => ifOpen(() => room.connection.close(MAY_TRY_RECONNECT)),
  };
}
