import { expect, it } from 'vitest';
import { Peer } from '../../src/colyseus/datagrams/peer.ts';

/** As node-datachannel does: it delivers a thousand a turn, and leaks what is queued as a channel closes or hears of it. */
function floodedLibrary(queued: number) {
  const state = { queued, leaked: 0, isReleased: false };
  const leak = () => {
    state.leaked += state.queued;
    state.queued = 0;
  };
  let [hearsClose, stateChanged] = [false, (_: string) => {}];
  const channel = {
    onClosed: () => (hearsClose = true),
    onMessage(listener) {
      const deliver = () => {
        for (let i = 0; i < 1000 && state.queued > 0; i++, state.queued--) listener(Buffer.alloc(1));
        if (state.queued > 0) setImmediate(deliver);
      };
      setImmediate(deliver);
    },
    close() {
      leak();
      state.isReleased = hearsClose;
    },
  };
  class PeerConnection {
    onDataChannel() {}
    setRemoteDescription() {}
    localDescription() {}
    createDataChannel = () => channel;
    onStateChange = (listener) => (stateChanged = listener);
    close() {
      if (hearsClose) leak();
      const tell = stateChanged;
      stateChanged = () => {};
      setImmediate(tell, 'closed');
    }
  }
  return { state, library: { PeerConnection } };
}

it("reads out a flooded channel's queue before it lets go, and passes none of that on", async () => {
  const { state, library } = floodedLibrary(20_000);
  const peer = new Peer(library, { port: 1, publicAddresses: [] });
  let received = 0;
  peer.answer('', () => ++received === 10 && peer.close());
  await peer.closed;
  expect([received, state]).toEqual([10, { queued: 0, leaked: 0, isReleased: true }]);
});
