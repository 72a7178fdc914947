import type { Client } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulated } from '../support/simulation.ts';
import { as, Deposit, Town } from '../support/town.ts';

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
    const sim = await simulated(Slow, { patience: 0 });
    let restarted: Promise<void> | undefined;
    sim.room.clock.setTimeout(() => (restarted = sim.restart()), 200);
    await expect(sim.join(as('ann'))).rejects.toMatchObject({ name: 'JoinError' });
    await restarted;
  });
});
