import type { RoomModel } from '../../room/model.ts';
import type { Viewer } from './viewer.ts';

type Parts = Pick<RoomModel, 'limits' | 'time' | 'viewSettings'>;

/** What one viewer may be sent on this tick, in bytes. */
export interface Allowance {
  /** Its link takes nothing. */
  readonly isBlocked: boolean;
  /** Nothing can wait for a later frame. */
  readonly isLast: boolean;
  /** For state, as far as its link and `limits.frameBytes` go. */
  readonly frame: number;
  /** The same, within its budget. */
  readonly state: number;
  /** The same, with its budget overdrawn as far as rejoining the stream may. */
  readonly steady: number;
  /** What `state` reaches if the viewer is sent nothing for a while. */
  readonly capacity: number;
  /** For a page that must go whole, or the viewer could never rejoin the stream. */
  readonly overdraft: number;
  /** For reliable messages. */
  readonly messages: number;
  /** For unreliable messages that have no datagram channel. */
  readonly unreliable: number;
  /** It could keep up with the shared stream, once it had caught up. */
  readonly fitsStream: boolean;
}

/** A link that takes anything takes this much, which spares a trickle from falling behind. */
const LEAST_FOR_A_LINK = 1024;
const OVERDRAFT_SECONDS = 1;
/** The share of a link for events that are piling up. State can skip values, and they cannot. */
const SHARE_OF_LATE_EVENTS = 7 / 8;

/** Works out a viewer's allowance from its link, its budget and the room's limits. */
export class Allowances {
  readonly frameBytes: number;
  private readonly parts: Parts;
  private readonly roomBudget: number;
  /** It is filled in again for each viewer. */
  private readonly allowance = {
    isBlocked: false,
    isLast: false,
    frame: 0,
    state: 0,
    steady: 0,
    capacity: 0,
    overdraft: 0,
    messages: 0,
    unreliable: 0,
    fitsStream: false,
  };

  constructor(parts: Parts, bytesPerSecond: number) {
    this.parts = parts;
    this.frameBytes = Math.min(parts.limits.frameBytes, parts.limits.queuedBytes / 2);
    this.roomBudget = bytesPerSecond;
  }

  /**
   * `demand` is its share of this tick's records, and `promised` its unreliable messages, which its budget pays for
   * first. The result holds until the next call.
   */
  of(viewer: Viewer, demand: number, promised: number): Allowance {
    const { limits, time } = this.parts;
    const { allowance, frameBytes } = this;
    const { downlink, connection } = viewer;
    allowance.isLast = connection.state === 'closing';
    if (allowance.isLast) return this.forLastFrame(viewer);
    if (viewer.view.changed) this.takeBudget(viewer);
    const { budget } = viewer;
    const { available } = downlink;
    const link = Math.max(available, LEAST_FOR_A_LINK);
    const saved = (budget?.available(time.now) ?? Infinity) - promised;
    const burst = budget?.burst ?? Infinity;
    const perSecond = Math.min(downlink.rate, budget ? budget.perMs * 1000 : Infinity);
    const overdraft = perSecond * OVERDRAFT_SECONDS;
    // Messages and state may each have their share of the link, and what the other leaves.
    const share = connection.messages.unaskedBytes > downlink.capacity / 2 ? SHARE_OF_LATE_EVENTS : 1 / 2;
    const forMessages = Math.max(link * share, viewer.state === 'inStep' ? link - demand : 0);
    allowance.isBlocked = available <= 0;
    allowance.messages = Math.min(forMessages, limits.queuedBytes / 2);
    allowance.unreliable = viewer.state === 'behind' ? link / 2 : link;
    allowance.frame = Math.min(frameBytes, link - Math.min(connection.messages.bytes, allowance.messages));
    allowance.state = Math.min(allowance.frame, saved);
    allowance.steady = Math.min(allowance.frame, saved + overdraft);
    // Nothing can be saved up or paid back while messages take what is left.
    const isContested = connection.messages.bytes > allowance.messages;
    allowance.capacity = Math.min(frameBytes, burst, downlink.capacity, isContested ? allowance.frame : Infinity);
    allowance.overdraft = isContested ? 0 : overdraft;
    allowance.fitsStream = viewer.averageDemand(demand) <= perSecond * time.seconds && demand <= frameBytes;
    return allowance;
  }

  /** Only the socket's own limit holds. */
  private forLastFrame({ connection }: Viewer): Allowance {
    const { allowance } = this;
    const room = Math.max(0, this.parts.limits.queuedBytes - connection.socket.buffered()) / 2;
    allowance.frame = allowance.state = allowance.steady = allowance.capacity = allowance.overdraft = room;
    allowance.messages = allowance.unreliable = Infinity;
    allowance.isBlocked = false;
    allowance.fitsStream = true;
    return allowance;
  }

  private takeBudget(viewer: Viewer): void {
    const { viewSettings, time } = this.parts;
    const { bytesPerSecond = this.roomBudget } = viewSettings.of(viewer.view.session);
    viewer.setBudget(bytesPerSecond, time.seconds / time.dilation, time.now);
  }
}
