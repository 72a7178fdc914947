import { Deferred } from '@colyseus/core';
import { simulate } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { simulated } from '../support/simulation.ts';
import { as, Town } from '../support/town.ts';

describe('a room that is closing', () => {
  it.each(['onDrop', 'onLeave', 'onDispose'])('lets go of its world, though its %s hangs', async (hook) => {
    const hung = new Deferred<void>();
    class Stuck extends Town {
      [hook]() {
        this.chest.gold = 7;
        return hung.promise;
      }
    }
    const sim = await simulated(Stuck, { patience: 0, quiet: true });
    await sim.join(as('ann'));
    const stuck = sim.room;
    const closed = stuck.disconnect(4100);
    await sim.advance(16_000);
    const ann = await sim.join(as('ann'));
    expect([sim.room === stuck, sim.room.chest.gold, ann.player.gold]).toEqual([false, 7, 10]);
    await expect(stuck.save()).rejects.toThrow('saves nothing more');
    hung.resolve();
    await sim.until(closed);
  });

  it('waits out an outage for a hook that waits for the database', async () => {
    class Careful extends Town {
      async onDispose() {
        await this.save();
        this.chest.gold = 7;
      }
    }
    const sim = await simulated(Careful, { patience: 0 });
    sim.store.down = true;
    const closed = sim.room.disconnect();
    await sim.advance(20_000);
    sim.store.down = false;
    await sim.until(closed);
    await sim.restart();
    expect(sim.room.chest.gold).toBe(7);
  });

  it('stores nothing of a failed onCreate, though its onDispose saves', async () => {
    const outcomes: string[] = [];
    class Failing extends Town {
      onCreate() {
        super.onCreate();
        throw new Error('no map');
      }
      async onDispose() {
        await this.save().catch(({ code }) => outcomes.push(code));
      }
    }
    const sim = await simulate({ town: Failing }, { quiet: true });
    await expect(sim.open('town')).rejects.toThrow('no map');
    await sim.advance(1000);
    expect([outcomes, await sim.store.names('world')]).toEqual([['fenced'], []]);
    await sim.close();
  });
});
