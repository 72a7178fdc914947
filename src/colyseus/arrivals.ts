import { type Client, ClientState, CloseCode, Protocol, Room } from '@colyseus/core';
import type { Engine } from '../engine/engine.ts';
import { CLIENT_PREFIX } from '../protocol/client-packets.ts';
import type { Connection } from '../room/connection.ts';
import { type Activity, isPlay } from './activity.ts';
import type { DatagramEndpoint } from './datagrams.ts';
import type { Environment } from './environment.ts';
import { internalsOf } from './internals.ts';
import { afterLatency, hasLatency } from './latency.ts';
import { checkPlainMessage, isJoinOrLeave } from './plain-messages.ts';
import { type Seat, seatOf } from './seat.ts';
import type { Seats } from './seats.ts';
import type { TickLoop } from './tick-loop.ts';

interface Parts {
  readonly room: Room;
  readonly engine: Engine;
  readonly environment: Environment;
  readonly seats: Seats;
  readonly activity: Activity;
  readonly loop: TickLoop;
}

const colyseus = internalsOf(Room.prototype);

const isOurs = (bytes: Buffer): boolean => bytes[0] === CLIENT_PREFIX[0] && bytes[1] === CLIENT_PREFIX[1];

/** Takes every packet of every client, and hands it to the engine or to Colyseus, each after one simulated latency. */
export class Arrivals {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  receive(client: Client, bytes: Buffer): void {
    const { room } = this.parts;
    const seat = this.listeningSeat(client);
    if (!seat) return;
    if (isJoinOrLeave(client, bytes)) {
      if (bytes[0] === Protocol.LEAVE_ROOM) this.release(seat);
      colyseus._onMessage.call(room, client, bytes);
    } else if (isOurs(bytes)) {
      if (isPlay(bytes[CLIENT_PREFIX.length])) this.count(seat);
      if (hasLatency()) this.receiveLater(client, bytes);
      else this.receiveOurs(seat, client, bytes);
    } else {
      this.receivePlain(seat, bytes);
    }
  }

  openDatagrams(client: Client, connection: () => Connection): DatagramEndpoint | undefined {
    const { engine, environment } = this.parts;
    const receive = (bytes: Uint8Array): void => {
      if (isPlay(bytes[0])) this.count(this.listeningSeat(client));
      afterLatency(() => engine.receive(connection(), bytes, 0, true, environment.now()));
    };
    const endpoint = environment.openDatagrams(client, receive, engine.model.log);
    return endpoint && { ...endpoint, send: (bytes) => afterLatency(() => endpoint.send(bytes)) };
  }

  private listeningSeat(client: Client): Seat | undefined {
    const seat = seatOf(client);
    return seat?.listensTo(client) ? seat : undefined;
  }

  // These two are apart from `receive`, which would otherwise make their closures' scope for every packet.

  private release(seat: Seat): void {
    afterLatency(() => seat.release());
  }

  private receiveLater(client: Client, bytes: Buffer): void {
    afterLatency(() => this.receiveOurs(seatOf(client), client, bytes));
  }

  private count(seat: Seat | undefined): void {
    const { activity, loop } = this.parts;
    // Colyseus counts by the room's clock, on which a paused room's second never ends.
    if (!seat || loop.paused) return;
    activity.heard(seat.client);
    this.kickIfClosed(seat);
  }

  /** Colyseus closes a client that passes `maxMessagesPerSecond` as if it had dropped, which would hold its seat. */
  private kickIfClosed(seat: Seat): void {
    if (seat.client.state === ClientState.LEAVING && !seat.kicked) seat.kick();
  }

  private receiveOurs(seat: Seat | undefined, client: Client, bytes: Buffer): void {
    const { engine, environment, seats } = this.parts;
    if (!seat?.listensTo(client)) return;
    if (client.state !== ClientState.JOINED) {
      // Colyseus treats a client as joined only once it has acknowledged the join.
      client.leave(CloseCode.WITH_ERROR);
    } else {
      const { connection } = seat;
      const wasHandshaking = connection.state === 'handshaking';
      engine.receive(connection, bytes, CLIENT_PREFIX.length, false, environment.now());
      if (wasHandshaking && connection.isOpen) seats.greeted(seat);
    }
  }

  private receivePlain(seat: Seat, bytes: Buffer): void {
    const { room, engine, environment } = this.parts;
    const deliver = (): void => {
      checkPlainMessage(room, bytes);
      colyseus._onMessage.call(room, seat.client, bytes);
      this.kickIfClosed(seat);
    };
    engine.receiveForeign(seat.connection, bytes.length, deliver, environment.now());
  }
}
