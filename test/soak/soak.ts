import assert from 'node:assert/strict';
import { simulate } from 'shapewire/testing';
import { diceFrom } from './dice.ts';
import { ROOMS } from './game.ts';
import { Guest } from './guest.ts';
import { Host } from './host.ts';
import { Oracle } from './oracle.ts';

const TICKS = 80;
const FIRST_TICKS = [1, 2 ** 16 - 50, 2 ** 31 - 60, 2 ** 32 - 60];

/** Plays one random game on a bad network, heals it, and throws if any check fails. The seed decides everything. */
export async function soak(seed: number) {
  const { Room, options } = ROOMS[seed % ROOMS.length];
  const sim = await simulate(Room, {
    seed,
    firstTick: FIRST_TICKS[Math.floor(seed / ROOMS.length) % FIRST_TICKS.length],
    // A few generations short of the last, which no game could wait for.
    firstGeneration: seed % 7 < 2 ? 2 ** 31 - 1 - (seed % 3) : 0,
    quiet: true,
  });
  const dice = diceFrom(sim.random);
  const failures: unknown[] = [];
  const fail = (error: unknown) => void failures.push(error);
  const oracle = new Oracle(sim.room.world, options.viewRadius !== undefined);
  const host = new Host(sim, dice, oracle, fail);
  let guests: Guest[] = [];
  let playing = true;

  const conditions = () => ({
    latency: dice.between(0, 1) ** 2 * 800,
    jitter: dice.between(0, 100),
    loss: dice.between(0, 0.3),
    burst: dice.pick([1, 1, 3]),
    duplication: dice.between(0, 0.1),
    reordering: dice.between(0, 0.2),
    bandwidth: dice.chance(0.15) ? dice.between(1500, 6000) : undefined,
  });
  const seat = (client) => guests.push(new Guest(client, sim, dice, oracle, fail));
  const join = async () => {
    const settings = { datagrams: dice.chance(0.85), recording: true, log: { warn() {}, error: fail } };
    const client = await sim.join({ ...settings, latency: dice.between(0, 100) });
    sim.link(client).set(conditions());
    seat(client);
  };
  const disturb = async (guest: Guest) => {
    const { client } = guest;
    const link = sim.link(client);
    const mischief = [
      () => link.drop(dice.between(0, 600)),
      () => client.drop(),
      () => {
        link.reading = !link.reading;
        guest.stoppedReading = true;
      },
      () => (link.udpBlocked = !link.udpBlocked),
      () => link.set(conditions()),
      () => void client.leave(),
      async () => {
        if (client.status !== 'connected' || !link.reading) return;
        link.set({ latency: 50 });
        // A client that left a moment ago cannot resume.
        await sim.reload(client).then(seat, (error) => guest.leaving || fail(error));
        link.set(conditions());
      },
    ];
    const deed = dice.below(mischief.length);
    if (!guest.leaving) await mischief[deed]();
    guest.leaving ||= deed === 5;
  };

  sim.room.onTick = () => {
    if (!playing) return;
    try {
      host.act();
      for (const guest of guests) guest.act();
    } catch (error) {
      fail(error);
    }
  };
  sim.room.onBeforePatch = () => {
    try {
      oracle.record();
      host.check();
      guests = guests.filter((guest) => guest.client.status !== 'closed' || closedFairly(guest));
      for (const guest of guests) guest.check(options.limits?.queuedBytes ?? 2 ** 20);
    } catch (error) {
      fail(error);
    }
  };

  try {
    for (let count = dice.chance(0.3) ? 6 : 2 + dice.below(2); count > 0; count--) await join();
    for (const end = sim.room.world.tick + TICKS; sim.room.world.tick < end && failures.length === 0; ) {
      await sim.tick(1 + dice.below(8));
      if (dice.chance(0.08)) await join();
      if (dice.chance(0.5) && guests.length > 0) await disturb(dice.pick(guests));
    }
    if (failures.length > 0) throw failures[0];

    playing = false;
    // The last writes meet the bad network too, or nothing would ever need to settle.
    await sim.tick(3);
    for (const { client } of guests) Object.assign(sim.link(client), { reading: true, udpBlocked: false }).set({});
    await sim.until(
      () => guests.every(({ pendingCalls, client }) => pendingCalls === 0 && client.status !== 'reconnecting'),
      40_000,
    );
    await sim.settle();
    if (failures.length > 0) throw failures[0];
    assert.deepEqual(
      sim.logs.filter(({ level }) => level === 'error'),
      [],
    );
    return { ticks: Math.round(sim.now / 50), refusals: sim.room.stats.refusals };
  } finally {
    await sim.close();
  }
}

/** Only a guest that stops reading may run into a limit. Returns false, to drop it from the game. */
function closedFairly({ client, stoppedReading }: Guest) {
  const { reason } = client.session.closure;
  const fair = ['left', 'connectionLost', ...(stoppedReading ? ['queuedBytes'] : [])];
  assert.ok(fair.includes(reason), `a client was closed for ${reason}`);
  return false;
}
