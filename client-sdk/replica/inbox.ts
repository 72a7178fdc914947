import { loadValue } from '../../src/codec/codec.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import { Listeners, type Unsubscribe } from '../../src/world/listeners.ts';
import type { Replica } from './replica.ts';

const MOST_HELD = 4096;

export const plainMessageKey = (type: string | number): string => `${typeof type} ${type}`;

/** Hands events, and Colyseus's plain messages, to their listeners. */
export class Inbox {
  private readonly listeners = new Map<string, Listeners<[unknown]>>();
  private readonly report: (error: unknown) => void;
  /** Until `open`: what came before the game had a chance to listen. */
  private early: (() => void)[] | null = [];
  /** Unreliable events that overtook an entity which they name. */
  private ahead: { readonly tick: number; readonly deliver: () => void }[] = [];

  constructor(report: (error: unknown) => void) {
    this.report = report;
  }

  get isHolding(): boolean {
    return this.early !== null;
  }

  listen(key: string, listener: (payload: unknown) => void): Unsubscribe {
    if (!this.listeners.has(key)) this.listeners.set(key, new Listeners());
    return (this.listeners.get(key) as Listeners<[unknown]>).add(listener);
  }

  event(replica: Replica, { name, fields }: MessageLayout, stored: unknown, tick: number): void {
    let resolved = true;
    const payload = loadValue(fields, stored, (netId) => replica.entityOf(netId) ?? void (resolved = false));
    if (resolved || tick <= replica.tick) this.deliver(name, payload);
    else if (this.ahead.length < MOST_HELD)
      this.ahead.push({ tick, deliver: () => this.deliver(name, loadValue(fields, stored, replica.entityOf)) });
  }

  deliver(key: string, payload: unknown): void {
    if (!this.early) this.listeners.get(key)?.call(this.report, payload);
    else this.hold(() => this.deliver(key, payload));
  }

  /** Keeps something until `open`. */
  hold(deliver: () => void): void {
    if (this.early && this.early.length < MOST_HELD * 2) this.early.push(deliver);
  }

  afterFrame(tick: number): void {
    if (this.ahead.length === 0) return;
    const due = this.ahead.filter((event) => event.tick <= tick);
    this.ahead = this.ahead.filter((event) => event.tick > tick);
    for (const { deliver } of due) deliver();
  }

  /** They name entities of a room that the client has left. */
  dropAhead(): void {
    this.ahead = [];
  }

  open(): void {
    const { early } = this;
    this.early = null;
    if (early) for (const deliver of early) deliver();
  }
}
