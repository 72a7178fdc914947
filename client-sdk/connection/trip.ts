import type { ReservedSeat } from '../../src/protocol/reentry.ts';
import type { Dialer, Socket, SocketEvents } from './dialer.ts';

/** The room gives up on a journey well before this. */
const LONGEST_MS = 30_000;

/** A second socket, to a seat in another room. The first stays in use until the two rooms have agreed. */
export class Trip {
  readonly seat: ReservedSeat;
  isPending = true;
  /** Set if the other room has taken the player. */
  socket: Socket | undefined;
  private events: SocketEvents | undefined;
  private readonly early: ((events: SocketEvents) => void)[] = [];
  private readonly cancelTimer: () => void;

  constructor(dialer: Dialer, seat: ReservedSeat, onSettled: () => void) {
    const pass = (tell: (events: SocketEvents) => void): unknown =>
      this.events ? tell(this.events) : this.early.push(tell);
    const settle = (socket?: Socket): void => {
      if (!this.isPending) {
        socket?.abort();
        return;
      }
      this.abandon();
      this.socket = socket;
      onSettled();
    };
    const events: SocketEvents = {
      packet: (bytes) => (this.events ? this.events.packet(bytes) : pass((to) => to.packet(bytes))),
      message: (type, payload) => pass((to) => to.message(type, payload)),
      closed: (code, reason) => pass((to) => to.closed(code, reason)),
    };
    this.seat = seat;
    this.cancelTimer = dialer.after(LONGEST_MS, settle);
    dialer.dial(events, seat).then(settle, () => settle());
  }

  /** Its socket is now the one in use. */
  handTo(events: SocketEvents): void {
    this.events = events;
    for (const tell of this.early.splice(0)) tell(events);
  }

  abandon(): void {
    this.isPending = false;
    this.cancelTimer();
    this.socket?.abort();
  }
}
