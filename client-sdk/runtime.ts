import { type CodecContext, NO_ROOM } from '../src/codec/codec.ts';
import type { ClientPacket } from '../src/protocol/client-packets.ts';
import type { Control, Welcome } from '../src/protocol/control.ts';
import { DatagramKind } from '../src/protocol/datagrams.ts';
import type { Game } from '../src/shape/catalog.ts';
import { WireError } from '../src/wire/errors.ts';
import { ByteReader } from '../src/wire/reader.ts';
import { Listeners } from '../src/world/listeners.ts';
import { type Dialer, JoinError } from './connection/dialer.ts';
import { Session, type SessionHost } from './connection/session.ts';
import { TickClock } from './netcode/clock.ts';
import { assemble, type Lasting, type Parts } from './parts.ts';
import { carryLocalEntities, dismissEntities } from './replica/departure.ts';
import { Inbox, plainMessageKey } from './replica/inbox.ts';
import { Subscriptions } from './subscriptions.ts';
import { UpdateLoop } from './update-loop.ts';

/** A game that has not asked for an update for this long has no loop running. */
const GAME_LOOP_MS = 100;

/** Takes a client through each connection's handshake, and passes on to its parts what happens to its session. */
export class Runtime implements SessionHost {
  readonly subscriptions = new Subscriptions<Parts>();
  readonly session: Session;
  readonly inbox: Inbox;
  readonly loop: UpdateLoop;
  readonly onStatus = new Listeners<[]>();
  readonly onChannel = new Listeners<[]>();
  /** Runs before each packet is read and each update, either of which may change anything that the game reads. */
  readonly onActivity = new Listeners<[]>();
  readonly onDraining = new Listeners<[number]>();
  /** Hears of each room after the first, with its name if the client was sent there. */
  readonly onArrival = new Listeners<[string | undefined]>();
  private readonly lasting: Lasting;
  /** `parts`, while their session lasts. */
  private live: Parts | undefined;
  /** Those of a session that has sent its welcome and no frame yet. */
  private arriving: Parts | undefined;
  private destination: string | undefined;
  private isArrivalDue = false;
  private joinError: JoinError | undefined;
  private welcomed = false;
  private joined = false;
  private gameUpdatedAt = -Infinity;

  constructor(game: Game | null, dialer: Dialer) {
    this.session = new Session(dialer, this);
    this.inbox = new Inbox(this.session.report);
    this.loop = new UpdateLoop(
      dialer,
      () => this.update(),
      () => this.isBusy(),
    );
    const { session, inbox, loop } = this;
    const clock = new TickClock(
      () => dialer.now(),
      () => session.ping,
    );
    this.lasting = { game, session, inbox, clock, wake: loop.wake };
  }

  /** What the game sees, from the first welcome on. Between two rooms, they are still those of the first. */
  get parts(): Parts | undefined {
    return this.subscriptions.target;
  }

  get context(): CodecContext {
    return this.parts?.replica.context ?? NO_ROOM;
  }

  /** Settles with the first frame, which has this client's player. */
  start(reconnectionToken?: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const stop = this.onStatus.add(() => {
        stop();
        const { closure } = this.session;
        if (!closure) resolve();
        else
          reject(
            this.joinError ??
              new JoinError(closure.reason, `The room closed the connection: ${closure.reason} (${closure.code})`),
          );
      });
      this.session.dial(reconnectionToken).then(() => this.loop.runIn(), reject);
    });
  }

  /** A game that asks for updates has its bindings run in those alone. */
  updateForGame(): void {
    this.gameUpdatedAt = this.session.dialer.now();
    this.loop.runNow();
    this.parts?.timeline.draw();
  }

  hello(): ClientPacket {
    this.welcomed = false;
    return { kind: 'hello', hash: this.lasting.game?.hash ?? '', resuming: this.live !== undefined };
  }

  control(control: Control): void {
    if (control.type === 'welcome') this.beginConnection(control);
    else if (control.type === 'pong') this.live?.outbox.acknowledge(control);
    else if (control.type === 'goodbye') this.live?.outbox.conclude(control);
    else if (control.type === 'channelLost') this.session.path?.lose();
    else if (control.type === 'draining') this.onDraining.call(this.session.report, control.seconds);
  }

  frame(bytes: Uint8Array): void {
    if (this.joinError) return;
    this.onActivity.call(this.session.report);
    if (this.arriving) this.arrive(this.arriving);
    const { live: parts, session } = this;
    if (!parts || !this.welcomed) throw new WireError('a frame came before the welcome');
    parts.receiver.readFrame(bytes);
    // A listener may have dropped the connection.
    if (session.status === 'connected' || !session.isOpen) return;
    if (!parts.replica.entityOf(parts.welcome.player)) throw new WireError('the first frame has no player');
    // What came with the first frame waits for a timer, by when the code after `await join()` has added its listeners.
    if (!this.joined) this.loop.runIn(1);
    this.joined = true;
    const { isArrivalDue, destination } = this;
    this.isArrivalDue = false;
    session.established();
    if (isArrivalDue) this.onArrival.call(session.report, destination);
  }

  datagram(bytes: Uint8Array): void {
    const { session } = this;
    this.onActivity.call(session.report);
    const reader = new ByteReader(bytes);
    try {
      if (reader.u8() === DatagramKind.pong) session.path?.pong(reader.varUInt());
      else if (session.status === 'connected') this.parts?.receiver.readDatagram(reader);
    } catch (error) {
      // Nothing builds on a datagram, so a bad one is as good as lost.
      if (!(error instanceof WireError)) session.report(error);
    }
  }

  message(type: string | number, payload: unknown): void {
    this.inbox.deliver(plainMessageKey(type), payload);
  }

  sent(charge: number): void {
    this.parts?.outbox.pacer.spend(charge, this.session.dialer.now());
  }

  disconnected(): void {
    this.arriving = undefined;
    this.live?.outbox.drop();
  }

  departed(): void {
    const outbox = this.live?.outbox;
    const isLeaving = outbox?.stream.isSealed;
    this.live = undefined;
    outbox?.close();
    if (isLeaving) this.session.leave();
  }

  statusChanged(): void {
    const { status, dialer, report } = this.session;
    if (status === 'closed') {
      this.live?.outbox.close();
      this.loop.stop();
      this.parts?.timeline.end(false);
      this.parts?.predictors?.close();
      if (this.joined && this.inbox.isHolding) dialer.after(1, () => this.inbox.open());
    }
    this.onStatus.call(report);
    if (status === 'reconnecting') this.channelChanged();
  }

  channelChanged(): void {
    this.onChannel.call(this.session.report);
  }

  private beginConnection(welcome: Welcome): void {
    if (this.welcomed) throw new WireError('a second welcome');
    // A traveller who is turned back has a new session, and may have missed the end of the old.
    if (this.live && this.live.welcome.player !== welcome.player) this.departed();
    const resumed = this.live;
    let parts: Parts;
    try {
      parts = resumed ?? assemble(this.lasting, welcome);
    } catch (error) {
      if (!(error instanceof JoinError)) throw error;
      this.joinError = error;
      this.session.leave();
      return;
    }
    this.welcomed = true;
    if (!resumed) this.destination = this.session.destination;
    this.session.welcomed(welcome);
    parts.receiver.beginConnection(welcome);
    parts.predictors?.reset();
    parts.guesses?.reset();
    if (resumed) parts.outbox.resume(welcome);
    else if (this.parts) this.arriving = parts;
    else this.adopt(parts);
  }

  /** Waits for the new room's first frame, so that the game is never without a player. */
  private arrive(parts: Parts): void {
    const { replica, outbox, receiver, timeline, predictors } = this.parts as Parts;
    this.arriving = undefined;
    this.inbox.dropAhead();
    dismissEntities(replica, outbox.writes);
    timeline.end(true);
    predictors?.close();
    carryLocalEntities(replica, parts.replica, parts.welcome.player);
    parts.receiver.follow(receiver);
    this.isArrivalDue = true;
    this.adopt(parts);
  }

  private adopt(parts: Parts): void {
    this.live = parts;
    parts.clock.restart(1000 / parts.welcome.parameters.tickRate);
    this.subscriptions.moveTo(parts);
  }

  private update(): void {
    const { parts, session } = this;
    const now = session.dialer.now();
    this.onActivity.call(session.report);
    if (this.joined) this.inbox.open();
    session.update(now);
    if (!parts) return;
    parts.outbox.update(now);
    if (now - this.gameUpdatedAt > GAME_LOOP_MS) {
      parts.clock.unpin();
      parts.timeline.draw();
    }
    if (session.status === 'connected') parts.predictors?.flush(now);
  }

  private isBusy(): boolean {
    const { parts } = this;
    return !!parts && (!parts.outbox.isIdle || !parts.timeline.isIdle || parts.predictors?.isIdle === false);
  }
}
