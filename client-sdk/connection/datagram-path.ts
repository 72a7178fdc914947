import type { ClientPacket } from '../../src/protocol/client-packets.ts';
import type { Channel, Dialer } from './dialer.ts';

export interface DatagramPathHost {
  readonly dialer: Dialer;
  sendPacket(packet: ClientPacket, unreliably: boolean): void;
  receiveDatagram(bytes: Uint8Array): void;
  /** Play moved to datagrams, or with a cause, back to the WebSocket. */
  switched(cause: string | undefined): void;
}

const PROBE_MS = 500;
const UNANSWERED_PROBE_MS = 100;
/** At 30% loss each way, this many probes in a row fail about once in 3,000 times. */
const MOST_UNANSWERED = 12;
/** A congested path may deliver everything, but too late to be of use. */
const STALE_MS = 2000;
const OPENING_MS = 10_000;

/**
 * One connection's datagram channel. WebRTC takes half a minute to notice a dead path, so this probes the round
 * trip itself, and tells the server whenever datagrams start or stop getting through.
 */
export class DatagramPath {
  works = false;
  private readonly host: DatagramPathHost;
  private readonly channel: Channel | undefined;
  private readonly startedAt: number;
  private state: 'opening' | 'late' | 'open' | 'closed' = 'opening';
  private probedAt = -Infinity;
  private unanswered = 0;
  private answered = false;
  private lost: { readonly cause: string; readonly at: number } | undefined;

  constructor(host: DatagramPathHost) {
    this.host = host;
    this.startedAt = host.dialer.now();
    const ifAlive =
      <Args extends unknown[]>(run: (...args: Args) => void) =>
      (...args: Args): void => {
        if (this.state !== 'closed') run(...args);
      };
    this.channel = host.dialer.openChannel?.({
      offer: ifAlive((sdp: string) => host.sendPacket({ kind: 'offer', sdp }, false)),
      open: ifAlive(() => {
        this.state = 'open';
        this.update(host.dialer.now());
      }),
      datagram: ifAlive((bytes: Uint8Array) => host.receiveDatagram(bytes)),
      closed: ifAlive((cause: string) => this.fail(cause)),
    });
  }

  answer(sdp: string | null): void {
    if (this.state === 'closed') return;
    this.answered = sdp !== null;
    if (sdp === null) this.fail('the server cannot open one');
    else this.channel?.accept(sdp);
  }

  send(bytes: Uint8Array): void {
    if (this.state === 'open') this.channel?.send(bytes);
  }

  pong(sentAt: number): void {
    if (this.state === 'closed' || (this.host.dialer.now() - sentAt) >>> 0 > STALE_MS) return;
    this.unanswered = 0;
    this.set(undefined);
  }

  update(now: number): void {
    if (this.lost && now - this.lost.at > STALE_MS) {
      this.host.switched(this.lost.cause);
      this.lost = undefined;
    }
    if (this.state === 'opening' && now - this.startedAt > OPENING_MS) {
      this.state = 'late';
      this.host.switched('it did not open; is UDP blocked?');
    }
    const hurries = this.unanswered > 0 && this.unanswered <= MOST_UNANSWERED;
    if (this.state !== 'open' || now - this.probedAt < (hurries ? UNANSWERED_PROBE_MS : PROBE_MS)) return;
    if (this.unanswered === MOST_UNANSWERED) this.set('datagrams are not getting through');
    this.unanswered++;
    this.probedAt = now;
    this.host.sendPacket({ kind: 'ping', id: now >>> 0 }, true);
  }

  close(): void {
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.works = false;
    this.channel?.close();
  }

  private fail(cause: string): void {
    // A server that ends the connection closes the channel first, so the warning waits to see if the line survives.
    if (this.answered) this.lost = { cause, at: this.host.dialer.now() };
    if (this.works) this.host.sendPacket({ kind: 'channel', works: false }, false);
    this.close();
    this.host.switched(this.lost ? undefined : cause);
  }

  private set(cause: string | undefined): void {
    const works = cause === undefined;
    if (works === this.works && works) return;
    if (works !== this.works) this.host.sendPacket({ kind: 'channel', works }, false);
    this.works = works;
    this.host.switched(cause);
  }
}
