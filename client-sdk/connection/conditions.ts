import type { Clockwork } from './dialer.ts';

/** A bad network. Each applies in both directions. */
export interface Conditions {
  /** The round trip, in milliseconds. */
  latency?: number;
  /** Up to this many more milliseconds for each packet, each way. */
  jitter?: number;
  /** The share of packets that are lost. On the WebSocket a loss delays the packet and all behind it. */
  loss?: number;
  /** How many packets in a row a loss takes, on average. */
  burst?: number;
  /** The share of datagrams that arrive twice. */
  duplication?: number;
  /** The share of datagrams that are held back, so that later ones overtake them. */
  reordering?: number;
  /** Bytes a second, on each channel. */
  bandwidth?: number;
}

const SHARES = ['loss', 'duplication', 'reordering'];
const AMOUNTS = ['latency', 'jitter', 'burst', 'bandwidth'];

export function checkConditions(conditions: Conditions): Conditions {
  for (const [name, value] of Object.entries(conditions)) {
    const most = SHARES.includes(name) ? 1 : Infinity;
    if (![...SHARES, ...AMOUNTS].includes(name)) throw new TypeError(`There is no network condition "${name}"`);
    if (value !== undefined && !(value >= 0 && value <= most))
      throw new RangeError(`${name} must be from 0 to ${most}, not ${value}`);
  }
  return { ...conditions };
}

/** TCP sends a lost packet again after about a round trip, once later ones show the gap. */
const RETRANSMIT_MS = 20;
const MOST_RETRANSMITS = 8;
const HELD_BACK_MS = 120;
/** A link that is this far behind drops datagrams. */
const DATAGRAM_QUEUE_MS = 250;

/** One direction of one channel, under some conditions. */
export class Pipe {
  conditions: Conditions = {};
  private readonly clock: Clockwork;
  private readonly random: () => number;
  private readonly reliable: boolean;
  private readonly inOrder: { readonly at: number; readonly deliver: () => void }[] = [];
  private losing = false;
  private busyUntil = 0;

  constructor(clock: Clockwork, random: () => number, reliable: boolean) {
    this.clock = clock;
    this.random = random;
    this.reliable = reliable;
  }

  /** Bytes that are waiting for bandwidth. */
  get buffered(): number {
    const waiting = this.busyUntil - this.clock.now();
    return waiting > 0 && this.conditions.bandwidth ? Math.floor((waiting * this.conditions.bandwidth) / 1000) : 0;
  }

  carry(size: number, deliver: () => void): void {
    const { latency = 0, jitter = 0, duplication = 0, reordering = 0, bandwidth } = this.conditions;
    const now = this.clock.now();
    if (!this.reliable && this.busyUntil - now > DATAGRAM_QUEUE_MS) return;
    this.busyUntil = Math.max(this.busyUntil, now) + (bandwidth ? (size * 1000) / bandwidth : 0);
    const delay = (): number => this.busyUntil - now + latency / 2 + jitter * this.random();
    if (this.reliable) {
      let at = now + delay();
      for (let tries = 0; tries < MOST_RETRANSMITS && this.loses(); tries++) at += latency + RETRANSMIT_MS;
      if (this.inOrder.push({ at, deliver }) === 1) this.clock.after(at - now, this.release);
    } else if (!this.loses()) {
      for (let copies = this.random() < duplication ? 2 : 1; copies > 0; copies--) {
        this.clock.after(delay() + (this.random() < reordering ? HELD_BACK_MS * this.random() : 0), deliver);
      }
    }
  }

  private readonly release = (): void => {
    const { inOrder, clock } = this;
    // The first stays listed while it runs, so that what it sends does not start a second timer.
    do {
      inOrder[0].deliver();
      inOrder.shift();
    } while (inOrder.length > 0 && inOrder[0].at <= clock.now());
    if (inOrder.length > 0) clock.after(inOrder[0].at - clock.now(), this.release);
  };

  /** Two states, losing and not, with chances that keep the overall share at `loss`. */
  private loses(): boolean {
    const { loss = 0, burst = 1 } = this.conditions;
    if (loss === 0 || loss === 1) return loss === 1;
    const chance = burst <= 1 ? loss : this.losing ? 1 - 1 / burst : loss / burst / (1 - loss);
    this.losing = this.random() < chance;
    return this.losing;
  }
}

/** The four pipes between a client and a server. */
export class Network {
  readonly up: Pipe;
  readonly down: Pipe;
  readonly datagramsUp: Pipe;
  readonly datagramsDown: Pipe;

  constructor(clock: Clockwork, random: () => number) {
    this.up = new Pipe(clock, random, true);
    this.down = new Pipe(clock, random, true);
    this.datagramsUp = new Pipe(clock, random, false);
    this.datagramsDown = new Pipe(clock, random, false);
  }

  set(conditions: Conditions): void {
    const checked = checkConditions(conditions);
    for (const pipe of [this.up, this.down, this.datagramsUp, this.datagramsDown]) pipe.conditions = checked;
  }
}
