import type { Channel, ChannelEvents } from './dialer.ts';

export function openWebRtcChannel(events: ChannelEvents): Channel {
  queueMicrotask(() => events.closed('not available'));
  return { accept() {}, send() {}, close() {} };
}
