import { RateLimit } from '../../protocol/rate-limit.ts';
import type { Connection, Feed } from '../../room/connection.ts';
import type { Downlink } from '../../room/downlink.ts';
import { nextState, type Transitions } from '../../room/states.ts';
import { slotOf } from '../../wire/net-id.ts';
import type { Backlog } from '../catch-up/backlog.ts';
import { addressOf } from '../encode/tick-buffer.ts';
import type { View } from '../interest/view.ts';
import type { Notes } from './notes.ts';
import type { PastSight } from './past-sight.ts';
import type { Published } from './published.ts';

/** `joining` has had no frame. `inStep` takes the records that all share. `behind` is sent what its `Backlog` says it lacks. */
export type ViewerState = 'joining' | 'inStep' | 'behind';

const TRANSITIONS = {
  start: { from: ['joining'], to: 'inStep' },
  fallBehind: { from: ['joining', 'inStep'], to: 'behind' },
  catchUp: { from: ['behind'], to: 'inStep' },
} as const satisfies Transitions<ViewerState, string>;

/** Seconds of an unused budget that a client may spend at once. */
const BUDGET_BURST_SECONDS = 0.25;

/** The weight of one tick in the average of a stream's size. */
const DEMAND_WEIGHT = 1 / 4;

/** How far one connection has got with its view. The fields that every tick reads come first, to share a cache line. */
export class Viewer implements Feed {
  readonly number: number;
  readonly downlink: Downlink;
  /** Its next frame is its share of the records, and nothing else. Only `wake` and `review` write this. */
  isRoutine = false;
  /** The low 32 bits of the tick of its last frame. Kept by `FrameWriter`. */
  lastTick = 0;

  readonly view: View;
  readonly connection: Connection;
  /** The slot of its player. */
  readonly slot: number;
  readonly address: number;
  readonly notes: Notes;
  /** The low byte of the count of its datagrams. Kept by `DatagramPacker`. */
  datagrams = 0;
  private current: ViewerState = 'joining';
  private limit: RateLimit | null = null;
  private tickAwaited = false;
  private held: Backlog | null = null;
  private bytesPerSecond = Infinity;
  private overflowed = false;
  private average = 0;
  private readonly published: Published;
  private readonly past: PastSight | undefined;

  constructor(connection: Connection, view: View, notes: Notes, published: Published, past: PastSight | undefined) {
    this.number = view.number;
    this.downlink = connection.downlink;
    this.view = view;
    this.connection = connection;
    this.slot = connection.session.slot;
    this.address = addressOf(view.number);
    this.notes = notes;
    this.published = published;
    this.past = past;
  }

  get state(): ViewerState {
    return this.current;
  }

  /** Null unless it is behind. */
  get backlog(): Backlog | null {
    return this.held;
  }

  get budget(): RateLimit | null {
    return this.limit;
  }

  /** What it has dropped on this tick is too much for a frame, and was not written. */
  get hasOverflowed(): boolean {
    return this.overflowed;
  }

  /** Its next frame is sent even if it is empty. */
  get awaitsTick(): boolean {
    return this.tickAwaited;
  }

  wake(): void {
    this.isRoutine = false;
  }

  /** After a frame that was not routine. */
  review(): void {
    const { current, limit, tickAwaited, notes, connection } = this;
    this.isRoutine = current === 'inStep' && limit === null && !tickAwaited && !notes.areDue && connection.isQuiet;
    this.downlink.review();
  }

  shows(netId: number): boolean {
    if (this.held) return this.held.shows(netId);
    return this.current === 'inStep' && this.isInView(netId);
  }

  isInView(netId: number): boolean {
    return this.published.isInView(this.view, netId);
  }

  showed(netId: number, tick: number): boolean {
    const { past, published, view } = this;
    if (!past) return this.shows(netId);
    // One that is behind may not have been sent all that is in its view.
    if (this.current !== 'inStep' && !this.shows(netId) && published.isInView(view, netId)) return false;
    return past.wasInView(view, slotOf(netId), tick);
  }

  start(): void {
    this.transition('start');
  }

  fallBehind(backlog: Backlog): void {
    this.transition('fallBehind');
    this.held = backlog;
    this.overflowed = false;
  }

  catchUp(): void {
    this.transition('catchUp');
    this.held = null;
  }

  overflow(): void {
    this.overflowed = true;
  }

  awaitTick(): void {
    this.tickAwaited = true;
    this.wake();
  }

  setBudget(bytesPerSecond: number, tickSeconds: number, now: number): void {
    if (bytesPerSecond === this.bytesPerSecond) return;
    const burst = bytesPerSecond * Math.max(BUDGET_BURST_SECONDS, tickSeconds);
    this.limit = bytesPerSecond === Infinity ? null : new RateLimit(bytesPerSecond, burst, now);
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Takes the size of its share of this tick's records, and returns that of a recent tick's on average. */
  averageDemand(bytes: number): number {
    this.average += (bytes - this.average) * DEMAND_WEIGHT;
    return this.average;
  }

  stopAwaitingTick(): void {
    this.tickAwaited = false;
  }

  private transition(name: keyof typeof TRANSITIONS): void {
    this.current = nextState<ViewerState, typeof name>(TRANSITIONS, this.current, name);
  }
}
