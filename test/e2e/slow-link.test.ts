import { expect, it, onTestFinished } from 'vitest';
import { PROXY_PORT } from './lossy/game.ts';
import { LossyNetwork } from './lossy/network.ts';

/** The room would send each client 650 kbit/s. */
async function behindNginx(kbitPerSecond, env = {}) {
  const network = new LossyNetwork();
  onTestFinished(() => network.close());
  await network.connect();
  network.spoil({ udpBlocked: true });
  network.shape(kbitPerSecond);
  network.startProxy();
  await network.play({ SERVER_PORT: PROXY_PORT, CRATES: 1000, ...env });
  return network;
}

it('keeps a client within 1.5 s on 200 kbit/s, counts it as slow, does not cut it, and lets it catch up', async () => {
  const network = await behindNginx(200, { ALONE: 1 });
  const { preferringDatagrams: slow } = await network.sample(24);
  console.info(`On 200 kbit/s, a value is ${slow.median} ms old at the median, and ${slow.most} ms at most`);
  expect(slow.status).toBe('connected');
  expect(slow.most).toBeLessThanOrEqual(1500);
  expect(await network.serverCounts()).toEqual({ slowClients: 1, drops: 0 });

  network.shape(100_000);
  await network.sample(2);
  expect((await network.sample(2)).preferringDatagrams.median).toBeLessThan(200);
});

it('does not let two clients on one slow link push each other ever further behind', async () => {
  const network = await behindNginx(400);
  await network.sample(15);
  const { preferringDatagrams, webSocketOnly } = await network.sample(10);
  for (const { median } of [preferringDatagrams, webSocketOnly]) expect(median).toBeLessThan(1000);
  expect(await network.serverCounts()).toEqual({ slowClients: 2, drops: 0 });
});
