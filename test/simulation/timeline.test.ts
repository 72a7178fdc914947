import { describe, expect, it } from 'vitest';
import { BAD_LINK, frames } from '../support/netcode.ts';
import { type Leeway, liesAt, type State, skirmish, type Travel } from '../support/skirmish.ts';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 2) }, (_, i) => i + 1);
const SECONDS = 20;
const SETTLE_TICKS = 5;

/**
 * A value whose datagram never came cannot be known. Across such ticks, and no others, a number may be anywhere from
 * the last that arrived to the next that did, which is at the latest the one that settles it.
 */
function acrossLosses(states: Map<number, State>, arrived: Set<number>): Leeway {
  const wasSent = (tick: number) =>
    [...(states.get(tick)?.poses ?? [])].some(([netId, { numbers }]) =>
      states
        .get(tick - 1)
        ?.poses.get(netId)
        ?.numbers.some((number, i) => number !== numbers[i]),
    );
  const isLost = (tick: number) => !arrived.has(tick) && wasSent(tick);
  return (netId, index, tick) => {
    const at = (each: number) => (states.get(each)?.poses.get(netId) ?? states.get(each)?.deleted.get(netId))?.numbers;
    const changed = (each: number) => at(each) && JSON.stringify(at(each)) !== JSON.stringify(at(each - 1));
    const isHeard = (each: number) => changed(each) && (arrived.has(each) || !at(each - 1) || !at(each + 1));
    let [first, last] = [tick, tick + 1];
    // Each change puts off settling, so a run of lost ones has no set length.
    const isUnsettled = (each: number) => Array.from({ length: SETTLE_TICKS }, (_, i) => each - i).some(changed);
    while (at(first - 1) && !isHeard(first) && (tick - first < SETTLE_TICKS * 2 || isUnsettled(first))) first--;
    while (at(last + 1) && !isHeard(last) && last - tick < SETTLE_TICKS) last++;
    const ticks = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    if (!ticks.slice(1).some(isLost)) return undefined;
    const values = ticks.flatMap((each) => at(each)?.[index] ?? []);
    return [Math.min(...values), Math.max(...values)];
  };
}

type Drawing = 'drawn' | 'extrapolated' | 'newestWorld' | 'newestEvents';

/** Counts the frames, and those among them that are no state of the server's and lie between none. */
async function watch(travel: Travel, channel: string, seed: number, drawing: Drawing = 'drawn') {
  const { sim, world, Exploded, states, posesIn, precision } = await skirmish(travel, seed);
  const client = await sim.join({ ...BAD_LINK, datagrams: channel === 'datagram' });
  await sim.until(() => client.channel === channel);
  await sim.advance(500);
  const link = sim.link(client);
  link.recording = true;
  client.clock.extrapolates = drawing === 'extrapolated';
  let blasts = states.get(client.tick)?.blasts as number;
  let unnamed = 0;
  (drawing === 'newestEvents' ? client : client.drawn).on(Exploded, ({ bullet }) => {
    blasts++;
    if (!bullet) unnamed++;
  });
  const seen = [];
  await sim.advance(1000);
  await frames(sim, SECONDS * 1000, () => {
    const poses =
      drawing === 'newestWorld' ? posesIn(client.world, (each) => client.smooth(each)) : posesIn(client.drawn);
    seen.push({ poses, blasts, newest: world.tick });
  });
  await sim.advance(1000);
  const datagrams = link.received.filter((packet) => packet.channel === 'datagram' && packet.bytes[0] === 0);
  const arrived = new Set(datagrams.map(({ bytes }) => new DataView(bytes.buffer).getUint32(1, true)));
  const leeway = channel === 'datagram' ? acrossLosses(states, arrived) : undefined;
  const count = { frames: seen.length, strays: 0, acrossLosses: 0, unnamed, ticksBehind: 0 };
  let tick = seen[0].newest - 40;
  for (const frame of seen) {
    // Time never goes back, so the search starts where the last frame was found.
    const ticks = Array.from({ length: frame.newest - tick + 1 }, (_, i) => tick + i);
    const exact = ticks.find((each) => liesAt(frame, states, each, precision));
    const found = exact ?? (leeway && ticks.find((each) => liesAt(frame, states, each, precision, leeway)));
    if (found === undefined) count.strays++;
    else if (exact === undefined) count.acrossLosses++;
    tick = Math.max(found ?? tick, frame.newest - 40);
    count.ticksBehind += (frame.newest - tick) / seen.length;
  }
  await sim.close();
  return count;
}

describe('on a link of 150 ms with jitter and loss', () => {
  it.each([
    ['motion', 'websocket'],
    ['position', 'websocket'],
    ['unreliable', 'websocket'],
    ['unreliable', 'datagram'],
  ] as const)(
    'every drawn frame is a state of the server, or lies between two in a row: %s, by %s',
    async (travel, channel) => {
      const total = { frames: 0, acrossLosses: 0, ticksBehind: 0 };
      for (const seed of SEEDS) {
        const count = await watch(travel, channel, seed);
        expect({ seed, ...count }).toMatchObject({ seed, frames: SECONDS * 60, strays: 0, unnamed: 0 });
        // A world that stood still would pass too.
        expect(count.ticksBehind).toBeLessThan(10);
        for (const key in total) total[key] += count[key] / (key === 'ticksBehind' ? SEEDS.length : 1);
      }
      if (process.env.SEEDS) console.log(travel, channel, total);
      expect(total.acrossLosses / total.frames).toBeLessThan(0.2);
    },
    600_000,
  );

  it('what is allowed across a lost datagram does not hide entities that come early', async () => {
    expect((await watch('unreliable', 'datagram', 1, 'newestWorld')).strays).toBeGreaterThan(0);
  });

  it.each(['extrapolated', 'newestWorld', 'newestEvents'] as const)('the check fails for %s', async (drawing) => {
    expect((await watch('motion', 'websocket', 1, drawing)).strays).toBeGreaterThan(0);
  });
});
