import { setImmediate as nextTurn } from 'node:timers/promises';
import type { DataChannel, PeerConnection } from 'node-datachannel';
import { DATAGRAM_BYTES, SCTP_ACK_DELAY_MS } from '../../protocol/datagrams.ts';
import { answerAt } from './sdp.ts';
import type { UdpPlace } from './udp-place.ts';

export type WebRtc = typeof import('node-datachannel');

/** A peer that has not opened by then is given up. Under heavy loss, DTLS alone can take half of this. */
const OPENING_MS = 30_000;
/** Beyond SCTP's own buffer. What waits longer than this is stale by the time that it would leave. */
const MOST_BUFFERED_BYTES = 64 * 1024;
const SCTP_BUFFER_BYTES = 64 * 1024;

export async function loadWebRtc(): Promise<WebRtc> {
  const webRtc = await import('node-datachannel');
  // The default is a megabyte each way for each client, in which a congested path would queue minutes of old state.
  webRtc.setSctpSettings({
    sendBufferSize: SCTP_BUFFER_BYTES,
    recvBufferSize: 2 * SCTP_BUFFER_BYTES,
    delayedSackTime: SCTP_ACK_DELAY_MS,
  });
  return webRtc;
}

/**
 * The server's side of one WebRTC connection, with its one channel.
 *
 * node-datachannel queues messages for the event loop without limit, and never frees those that are still queued when
 * a channel is closed, or hears that it has closed. So the connection is closed first, which stops the flow, and a
 * channel is touched only once its queue has been read out.
 */
export class Peer {
  /** Resolves once the native side has let go. */
  readonly closed: Promise<void>;
  private readonly connection: PeerConnection;
  private readonly place: UdpPlace;
  /** Undefined once it is closing. */
  private channel: DataChannel | undefined;
  /** With any that the client opened itself. */
  private readonly channels: DataChannel[] = [];
  private hasDiscarded = false;
  private opening: NodeJS.Timeout | undefined;

  constructor(webRtc: WebRtc, place: UdpPlace) {
    this.place = place;
    this.connection = new webRtc.PeerConnection('client', {
      iceServers: [],
      enableIceUdpMux: true,
      portRangeBegin: place.port,
      portRangeEnd: place.port,
      bindAddress: place.bindAddress,
      // A longer message is cut to this, which is still too long for the gate.
      maxMessageSize: DATAGRAM_BYTES + 1,
    });
    // A native object is let go of only once a listener has heard that it closed.
    this.closed = new Promise<void>((resolve) =>
      this.connection.onStateChange((state) => {
        if (state !== 'closed') return;
        this.close();
        resolve();
      }),
    ).then(() => this.releaseChannels());
    this.connection.onDataChannel((extra) => {
      this.channels.push(extra);
      // Unread messages would fill its queue, and block a thread that all peers share.
      extra.onMessage(this.discard);
      this.close();
    });
  }

  get isClosing(): boolean {
    return !this.channel;
  }

  /** Takes an offer from `cleanOffer`. Throws if the port cannot be bound. */
  answer(offer: string, receive: (bytes: Uint8Array) => void): string {
    const { connection, place } = this;
    // This also makes the answer. `setLocalDescription` would abort the process where this throws.
    connection.setRemoteDescription(offer, 'offer');
    const channel = connection.createDataChannel('', { negotiated: true, id: 0, unordered: true, maxRetransmits: 0 });
    this.channel = channel;
    this.channels.push(channel);
    // Not `onOpen`: each listener is one more handle for the event loop to look at whenever a datagram comes.
    this.opening = setTimeout(() => channel.isOpen() || this.close(), OPENING_MS);
    channel.onMessage((message) => {
      if (this.channel) receive(Buffer.isBuffer(message) ? message : Buffer.from(message as string));
      else this.discard();
    });
    return answerAt(connection.localDescription()?.sdp ?? '', place.publicAddresses, place.port);
  }

  send(bytes: Uint8Array): void {
    const { channel } = this;
    try {
      if (channel?.isOpen() && channel.bufferedAmount() < MOST_BUFFERED_BYTES) channel.sendMessageBinary(bytes);
    } catch {
      // Another thread closed it just now. The client's probes will notice.
    }
  }

  close(): void {
    clearTimeout(this.opening);
    this.channel = this.opening = undefined;
    this.connection.close();
  }

  private readonly discard = (): void => {
    this.hasDiscarded = true;
  };

  /** A queue that holds anything delivers some of it on each turn of the event loop. */
  private async releaseChannels(): Promise<void> {
    // Part of this turn is over, so it shows nothing.
    await nextTurn();
    do {
      this.hasDiscarded = false;
      await nextTurn();
    } while (this.hasDiscarded);
    for (const channel of this.channels.splice(0)) {
      channel.onClosed(() => {});
      channel.close();
    }
  }
}
