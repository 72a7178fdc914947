import { MainCharacter, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulated } from '../support/simulation.ts';
import { Crate, Earn, Pose, yard } from '../support/yard.ts';

function yardRoom(options?) {
  return class Yard extends replicatedRoom(yard, options) {
    runs = 0;
    onCreate() {
      this.handle(Earn, ({ player }, { coins }) => {
        this.runs++;
        return { total: (player.coins += coins) };
      });
    }
  };
}
const Yard = yardRoom();
const back = (sim, client) => sim.until(() => client.status === 'connected');
const outcomeOf = (call) => call.catch((refusal) => refusal.code);

describe('a player who drops', () => {
  it('still has [4, 7] after three drops, with the same identity, handles and entities', async () => {
    const sim = await simulated(Yard);
    const [client, other] = [await sim.join({ latency: 60 }), await sim.join()];
    const player = sim.playerOf(client);
    for (const item of [4, 7]) player.items.add(item);
    const crate = sim.room.world.create(Crate, { weight: 3 }, { owner: player });
    await sim.tick(3);
    const held = [client.player, client.character, client.world.get(crate.netId), client.sessionId];
    const heard = [];
    client.onStatus((status) => heard.push(status));
    for (const shape of [Player, MainCharacter, Crate]) client.world.onLeave(shape, () => heard.push('leave'));

    for (let drops = 0; drops < 3; drops++) {
      sim.link(client).drop(1000);
      await sim.advance(500);
      expect(other.world.get(player.netId).connected).toBe(false);
      await back(sim, client);
    }
    await sim.tick(3);
    expect([...client.player.items]).toEqual([4, 7]);
    const now = [client.player, client.character, client.world.get(crate.netId), client.sessionId];
    for (const [index, each] of now.entries()) expect(each).toBe(held[index]);
    expect(heard).toEqual(Array(3).fill(['reconnecting', 'connected']).flat());
    expect([sim.playerOf(client) === player, crate.owner === player, player.connected]).toEqual([true, true, true]);
    sim.assertConverged();
  });

  it('hears once of what was created, changed and deleted meanwhile, and of nothing else', async () => {
    const sim = await simulated(Yard);
    const { world } = sim.room;
    const [, changed, deleted] = [1, 2, 3].map((weight) => world.create(Crate, { weight }));
    const client = await sim.join({ latency: 40 });
    const heard = [];
    client.world.onEnter(Crate, (crate) => heard.push(`enter ${crate.weight}`));
    client.world.onChange(Crate, (crate) => heard.push(`change ${crate.weight}`));
    client.world.onLeave(Crate, (crate, reason) => heard.push(`${reason} ${crate.weight}`));
    await sim.tick(2);
    heard.length = 0;

    sim.link(client).drop(2000);
    await sim.tick(2);
    changed.weight = 20;
    world.delete(deleted);
    await sim.tick(5);
    world.create(Crate, { weight: 4 });
    await back(sim, client);
    await sim.tick(2);
    expect(heard.sort()).toEqual(['change 20', 'deleted 3', 'enter 4']);
    sim.assertConverged();
  });

  it('comes back whenever a second drop strikes its reconnection', async () => {
    const sim = await simulated(Yard);
    const client = await sim.join({ latency: 100 });
    for (let delay = 90; delay < 400; delay += 15) {
      sim.link(client).drop();
      await sim.advance(delay);
      sim.link(client).drop();
      await sim.until(() => client.status !== 'reconnecting');
      expect([delay, client.status]).toEqual([delay, 'connected']);
    }
    expect(sim.room.world.query(Player).count).toBe(1);
  });

  it('comes back when one socket loses its hello, and the next its token', async () => {
    const sim = await simulated(Yard);
    const client = await sim.join({ latency: 100 });
    const link = sim.link(client);
    const { reconnectionToken } = client;
    link.drop();
    await sim.until(() => client.reconnectionToken !== reconnectionToken);
    link.drop();
    link.reading = false;
    await sim.advance(1000);
    link.drop();
    link.reading = true;
    await sim.until(() => client.status !== 'reconnecting');
    expect(client.status).toBe('connected');
  });

  it('notices a socket that has gone silent, and replaces it', async () => {
    const sim = await simulated(Yard);
    const client = await sim.join();
    sim.link(client).reading = false;
    await sim.until(() => client.status === 'reconnecting', 10_000);
    sim.link(client).reading = true;
    await back(sim, client);
    expect(await client.call(Earn, { coins: 2 })).toEqual({ total: 2 });
  });

  it('keeps its seat when a new socket goes silent before its hello', async () => {
    const sim = await simulated(Yard);
    const client = await sim.join();
    const link = sim.link(client);
    link.drop();
    link.reading = false;
    await sim.advance(200);
    link.offlineUntil = sim.now + 15_000;
    await sim.advance(14_000);
    link.reading = true;
    await sim.until(() => client.status !== 'reconnecting');
    expect([client.status, sim.room.stats.refusals.helloTimeout]).toEqual(['connected', 1]);
  });

  it('gives up, after the grace, on a server whose frames it can never read', async () => {
    const sim = await simulated(yardRoom({ limits: { reconnectionGrace: 3 } }));
    const [errors, statuses] = [[], []];
    const client = await sim.join({ recording: true, log: { warn() {}, error: ({ name }) => errors.push(name) } });
    client.onStatus((status) => statuses.push(status));
    const link = sim.link(client);
    const unreadable = Uint8Array.of(15, 0, 0xff);
    link.forge(unreadable);
    await sim.until(() => {
      if (Buffer.from(link.received.at(-1).bytes).includes('welcome')) link.forge(unreadable);
      return client.status === 'closed';
    }, 10_000);
    expect([statuses, new Set(errors), errors.length > 3]).toEqual([
      ['reconnecting', 'closed'],
      new Set(['WireError']),
      true,
    ]);
    expect(sim.now).toBeGreaterThan(3000);
  });

  it('is resumed by a reloaded page, and its datagrams open again', async () => {
    const sim = await simulated(Yard);
    const before = await sim.join({ latency: 50 });
    before.character.override(Pose.field.x, 5);
    await before.call(Earn, { coins: 9 });
    await sim.tick(10);
    const after = await sim.reload(before);
    expect([after.sessionId, after.player.coins, after.character.x]).toEqual([before.sessionId, 9, 5]);
    await sim.until(() => after.channel === 'datagram');
    after.character.override(Pose.field.x, 6);
    await sim.settle();
    expect([...sim.room.world.query(MainCharacter)].map(({ x }) => x)).toEqual([6]);
  });

  it('stays dropped when a listener drops it in the middle of a frame', async () => {
    const sim = await simulated(Yard);
    const client = await sim.join();
    const statuses = [];
    client.world.onEnter(Crate, () => {
      client.drop();
    });
    client.onStatus((status) => statuses.push(status));
    sim.room.world.create(Crate);
    await sim.tick();
    expect(statuses).toEqual(['reconnecting']);
    await back(sim, client);
    sim.assertConverged();
  });
});

describe('a call', () => {
  it('settles and runs exactly once, wherever the drop falls', async () => {
    const sim = await simulated(Yard);
    const client = await sim.join({ latency: 100 });
    const seen = new Set();
    for (let delay = 0; delay <= 200; delay += 20) {
      const { runs } = sim.room;
      const outcome = outcomeOf(client.call(Earn, { coins: 1 }));
      await sim.advance(delay);
      sim.link(client).drop();
      await back(sim, client);
      await sim.tick(5);
      seen.add(`${typeof (await outcome) === 'string' ? await outcome : 'reply'} ${sim.room.runs - runs}`);
    }
    expect([...seen]).toEqual(['reply 1', 'outcomeUnknown 1']);
    expect(client.player.coins).toBe(sim.room.runs);
  });

  it('waits while the connection is down, and is known not to have run if that takes too long', async () => {
    const sim = await simulated(Yard);
    const client = await sim.join();
    sim.link(client).drop(3000);
    expect(await client.call(Earn, { coins: 1 })).toEqual({ total: 1 });
    sim.link(client).drop(20_000);
    expect(await outcomeOf(client.call(Earn, { coins: 1 }))).toBe('offline');
    await back(sim, client);
    await sim.tick(3);
    expect(sim.room.runs).toBe(1);
  });
});

describe('the grace', () => {
  async function secondsHeld(Room) {
    const sim = await simulated(Room);
    const client = await sim.join();
    const player = sim.playerOf(client);
    const crate = sim.room.world.create(Crate, {}, { owner: player });
    const closures = [];
    client.onClose(({ reason }) => closures.push(reason));
    const droppedAt = sim.now;
    sim.link(client).drop(1e9);
    await sim.until(() => !player.exists);
    const seconds = Math.round((sim.now - droppedAt) / 1000);
    await sim.until(() => client.status === 'closed');
    expect([crate.exists, closures]).toEqual([false, ['connectionLost']]);
    return seconds;
  }

  it('is 30 seconds, or what the limits say', async () => {
    expect(await secondsHeld(Yard)).toBe(30);
    expect(await secondsHeld(yardRoom({ limits: { reconnectionGrace: 4 } }))).toBe(4);
    expect(await secondsHeld(yardRoom({ limits: { reconnectionGrace: 0 } }))).toBe(0);
  });

  it("is what the game's own allowReconnection says, at once or after a wait", async () => {
    class Sooner extends Yard {
      onDrop(client) {
        this.allowReconnection(client, 5);
      }
    }
    class Later extends Yard {
      async onDrop(client) {
        await new Promise((resolve) => this.clock.setTimeout(resolve, 1000));
        await this.allowReconnection(client, 7).catch(() => {});
      }
    }
    class Never extends Yard {
      onDrop(client) {
        this.kickClient(client.sessionId);
      }
    }
    expect([await secondsHeld(Sooner), await secondsHeld(Later), await secondsHeld(Never)]).toEqual([5, 8, 0]);
  });

  it('ends with a kick', async () => {
    const sim = await simulated(Yard);
    const client = await sim.join();
    sim.link(client).drop(2000);
    await sim.tick(2);
    sim.room.kickClient(client.sessionId);
    await sim.until(() => client.status === 'closed', 10_000);
    expect(sim.room.world.query(Player).count).toBe(0);
  });

  it('is not given to a player who leaves', async () => {
    const sim = await simulated(Yard);
    await (await sim.join({ latency: 40 })).leave();
    await sim.tick();
    expect(sim.room.world.query(Player).count).toBe(0);
  });
});
