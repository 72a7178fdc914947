import { expect, it, onTestFinished } from 'vitest';
import { SECOND_ADDRESS } from './lossy/game.ts';
import { LossyNetwork, ROUND_TRIP_MS } from './lossy/network.ts';

async function connected() {
  const network = new LossyNetwork();
  onTestFinished(() => network.close());
  await network.connect();
  return network;
}

/** A replica that had frozen would be seconds old. */
async function expectPlay(network) {
  const { preferringDatagrams } = await network.sample(2);
  expect(preferringDatagrams).toMatchObject({ channel: 'websocket', status: 'connected' });
  expect(preferringDatagrams.median).toBeLessThan(1000);
  return preferringDatagrams.warnings;
}

it('keeps a position fresher over datagrams than over the WebSocket, at 10% loss', async () => {
  const network = await connected();
  await network.play();
  await network.reach('datagram');
  network.spoil({ loss: 0.1 });
  const { preferringDatagrams, webSocketOnly } = await network.sample(30);
  expect(preferringDatagrams.median).toBeGreaterThanOrEqual(ROUND_TRIP_MS / 2);
  expect(preferringDatagrams.p99).toBeLessThan(webSocketOnly.p99);
});

it('plays on when UDP is blocked in mid-game, and says so once', async () => {
  const network = await connected();
  await network.play();
  await network.reach('datagram');
  network.spoil({ udpBlocked: true });
  await network.reach('websocket');
  expect(await expectPlay(network)).toEqual([expect.stringMatching(/not getting through/)]);
});

it('plays when UDP is blocked from the start, and says so once', async () => {
  const network = await connected();
  network.spoil({ udpBlocked: true });
  await network.play();
  await expectPlay(network);
  await network.sample(10);
  expect(await expectPlay(network)).toEqual([expect.stringMatching(/is UDP blocked/)]);
});

it.each([
  ['the WebSocket arrived at', { SERVER_ADDRESS: SECOND_ADDRESS }],
  ['it was given as its public one', { UDP_PUBLIC_ADDRESS: SECOND_ADDRESS }],
])("opens the channel through a client's firewall, to a server's second address that %s", async (_, env) => {
  const network = await connected();
  network.raiseFirewall();
  await network.play(env);
  await network.reach('datagram');
  expect((await network.sample(1)).preferringDatagrams).toMatchObject({ channel: 'datagram', warnings: [] });
});

it('goes back to datagrams after an outage that is long enough for WebRTC to give up', async () => {
  const network = await connected();
  await network.play();
  await network.reach('datagram');
  network.spoil({ udpBlocked: true });
  await network.sample(35);
  network.spoil({});
  await network.reach('datagram');
  const { preferringDatagrams } = await network.sample(2);
  expect(preferringDatagrams).toMatchObject({ channel: 'datagram', warnings: [expect.any(String)] });
  expect(preferringDatagrams.median).toBeLessThan(1000);
});
