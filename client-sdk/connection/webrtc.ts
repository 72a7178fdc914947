import { SCTP_ACK_DELAY_MS } from '../../src/protocol/datagrams.ts';
import type { Channel, ChannelEvents } from './dialer.ts';

/** What waits behind more than this is stale by the time that it would leave. */
const MOST_BUFFERED_BYTES = 16 * 1024;

type Native = { setSctpSettings(settings: { delayedSackTime: number }): void };

/** The name is an argument, so that no bundler follows it to a native module. */
const load = <Module = typeof globalThis>(name: string): Promise<Module> =>
  import(/* @vite-ignore */ /* webpackIgnore: true */ name);

async function peerConnectionClass(): Promise<typeof RTCPeerConnection> {
  const isNode = globalThis.process?.versions?.node && !globalThis.RTCPeerConnection;
  if (isNode) (await load<Native>('node-datachannel')).setSctpSettings({ delayedSackTime: SCTP_ACK_DELAY_MS });
  const { RTCPeerConnection } = isNode ? await load('node-datachannel/polyfill') : globalThis;
  if (RTCPeerConnection) return RTCPeerConnection;
  throw new Error('WebRTC is not available');
}

export function openWebRtcChannel(events: ChannelEvents): Channel {
  let connection: RTCPeerConnection | undefined;
  let channel: RTCDataChannel | undefined;
  let closed = false;
  const fail = (error: Error): void => events.closed(error.message);

  peerConnectionClass()
    .then(async (PeerConnection) => {
      if (closed) return;
      connection = new PeerConnection();
      channel = connection.createDataChannel('', { negotiated: true, id: 0, ordered: false, maxRetransmits: 0 });
      channel.binaryType = 'arraybuffer';
      channel.onopen = () => events.open();
      channel.onmessage = ({ data }) => typeof data !== 'string' && events.datagram(new Uint8Array(data));
      channel.onclose = () => events.closed('it closed');
      const offer = await connection.createOffer();
      if (closed) return;
      // The server answers whichever address it hears from, so no candidate is sent.
      await connection.setLocalDescription(offer);
      events.offer(offer.sdp as string);
    })
    .catch(fail);

  return {
    accept: (sdp) => void connection?.setRemoteDescription({ type: 'answer', sdp }).catch(fail),
    send(bytes) {
      try {
        if (channel && channel.bufferedAmount < MOST_BUFFERED_BYTES) channel.send(bytes as Uint8Array<ArrayBuffer>);
      } catch {
        // It has just closed, and will say so.
      }
    },
    close() {
      closed = true;
      channel?.close();
      connection?.close();
    },
  };
}
