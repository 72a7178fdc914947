import type { Client } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import type { Store } from '../../src/testing/store.ts';
import { simulated } from '../support/simulation.ts';
import { as, Deposit, Item, Town } from '../support/town.ts';

describe('a new account', () => {
  it.each([false, true])('is in the commit that its onJoin asks for as it ends (async: %s)', async (waits) => {
    class Generous extends Town {
      onJoin(client: Client) {
        const give = () => {
          this.chest.gold -= 30;
          this.playerOf(client).gold += 30;
          void this.save().then(() => sim.crash());
        };
        return waits ? Promise.resolve().then(give) : give();
      }
    }
    const sim = await simulated(Generous);
    await sim.join(as('ann')).catch(() => {});
    expect(await sim.store.names('account')).toEqual(['ann']);
  });

  it('is in the commit that follows another, however soon its onJoin ends before that', async () => {
    for (let hops = 0; hops < 12; hops++) {
      class Generous extends Town {
        async onJoin(client: Client) {
          const commit = memory.commit.bind(memory);
          await new Promise<void>((resolve) => {
            memory.commit = (given) => {
              memory.commit = commit;
              void this.save().then(() => sim.crash());
              resolve();
              return commit(given);
            };
          });
          for (let hop = 0; hop < hops; hop++) await null;
          this.chest.gold -= 30;
          this.playerOf(client).gold += 30;
        }
      }
      const sim = await simulated(Generous, { patience: 0 });
      const { memory } = sim.store as Store;
      await sim.join(as('ann')).catch(() => {});
      await sim.restart();
      expect(sim.room.chest.gold + 30 * (await sim.store.names('account')).length).toBe(100);
    }
  });
});

describe('a player who has signed in elsewhere', () => {
  it('gets their onLeave, though their last frame waits for a commit that is late', async () => {
    const left: number[] = [];
    class Watchful extends Town {
      onLeave(client: Client) {
        left.push(this.playerOf(client).gold);
      }
    }
    const sim = await simulated(Watchful, { patience: 0 });
    const first = await sim.join(as('ann'));
    sim.store.down = true;
    first.call(Deposit, { gold: 4 }).catch(() => {});
    await sim.tick(2);
    sim.room.clock.setTimeout(() => (sim.store.down = false), 6000);
    const second = await sim.join(as('ann'));
    expect([left, sim.playerOf(second).gold]).toEqual([[6], 6]);
  });
});

describe('a client whose onJoin is under way', () => {
  it('is sent nothing that it cannot read as its room shuts down', async () => {
    class Slow extends Town {
      onJoin(client: Client) {
        super.onJoin(client);
        return new Promise<void>((resolve) => this.clock.setTimeout(resolve, 500));
      }
    }
    const sim = await simulated(Slow, { patience: 0, options: { world: null } });
    let restarted: Promise<void> | undefined;
    sim.room.clock.setTimeout(() => (restarted = sim.restart()), 200);
    await expect(sim.join(as('ann'))).rejects.toMatchObject({ name: 'JoinError' });
    await restarted;
  });
});

describe("a saved entity in a player's own scope", () => {
  it.each([
    ['ann', 'leaves'],
    ['ann', 'restarts'],
    ['ann', 'crashes'],
    [undefined, 'leaves'],
    [undefined, 'crashes'],
  ])('is shown to nobody else once %s has gone, and the room %s', async (name, how) => {
    const sim = await simulated(Town);
    const first = await sim.join(name ? as(name) : {});
    sim.room.world.create(Item, { kind: 1 }, { scope: sim.playerOf(first) });
    sim.room.world.create(Item, { kind: 2 }, { scope: sim.playerOf(first), visibleTo: { team: 1 } });
    await sim.room.save();
    if (how === 'crashes') sim.crash();
    await first.leave();
    if (how !== 'leaves') await sim.restart();
    const bob = await sim.join(as('bob'));
    sim.room.world.setTeam(sim.playerOf(bob), 1);
    await sim.settle();
    expect([sim.room.world.query(Item).count, bob.world.query(Item).count]).toEqual([2, 0]);
    const back = await sim.join(name ? as(name) : {});
    await sim.settle();
    expect(Array.from(back.world.query(Item), ({ kind }) => kind)).toEqual(name ? [1] : []);
  });
});

describe('a hold for an account that is away', () => {
  it('is over for good once the entity has been put into another', async () => {
    const sim = await simulated(Town);
    const { world, chest } = sim.room;
    const ann = await sim.join(as('ann'));
    const item = world.create(Item, {}, { owner: sim.playerOf(ann), scope: sim.playerOf(ann) });
    await ann.leave();
    await sim.tick();
    world.attach(item, chest);
    world.attach(item, null);
    await sim.join(as('ann'));
    expect([world.accountOf(item), item.scope]).toEqual([null, null]);
  });
});

it('commits within the second in a room that is closing, and has no more ticks', async () => {
  let finish = () => {};
  class Lingering extends Town {
    onDispose() {
      return new Promise<void>((resolve) => (finish = resolve));
    }
  }
  const sim = await simulated(Lingering, { patience: 0 });
  sim.store.latency = 100;
  const { commits } = sim.room.stats;
  void sim.room.disconnect();
  let oldest = 0;
  await sim.until(() => {
    oldest = Math.max(oldest, commits?.ageMilliseconds ?? Infinity);
    return sim.now > 5000;
  });
  finish();
  expect(oldest).toBeLessThan(1000);
});

it('lets go of its world as it closes, though an onLeave never finishes', async () => {
  class Stuck extends Town {
    onLeave() {
      return new Promise<void>(() => {});
    }
  }
  const sim = await simulated(Stuck, { patience: 0 });
  sim.playerOf(await sim.join(as('ann'))).gold = 77;
  await sim.until(sim.room.disconnect(), 11_000);
  const next = await sim.deploy(Town);
  expect(next.playerOf(await next.join(as('ann'))).gold).toBe(77);
});
