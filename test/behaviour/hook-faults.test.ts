import { catalog } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulated } from '../support/simulation.ts';

const Base = replicatedRoom(catalog({}), { limits: { reconnectionGrace: 2 } });
const faultsIn = (sim) => sim.logs.filter(({ level }) => level === 'error').map(({ err }) => err?.message ?? err);

describe.each([
  [
    'throws',
    () => {
      throw new Error('oops');
    },
  ],
  ['rejects', () => Promise.reject(new Error('oops'))],
])('a function that %s is logged and counted, and the room plays on', (_, fail) => {
  const ROOMS = {
    'a timer that a field holds': class extends Base {
      timer = this.clock.setTimeout(fail, 500);
    },
    onDrop: class extends Base {
      onDrop = fail;
    },
    onDispose: class extends Base {
      onDispose = fail;
    },
  };

  it.each(Object.keys(ROOMS))('%s', async (name) => {
    const sim = await simulated(ROOMS[name], { quiet: true });
    const client = await sim.join();
    sim.link(client).drop(100);
    await sim.advance(1000);
    expect(client.status).toBe('connected');
    await sim.close();
    expect([faultsIn(sim), sim.room.stats.errors]).toEqual([['oops'], 1]);
  });
});

describe('an onDrop that awaits allowReconnection is no fault', () => {
  const ENDS = {
    'the grace runs out': () => {},
    'the player is kicked': (room, client) => room.kickClient(client.sessionId),
    'the room closes': (room) => void room.disconnect(),
  };

  it.each(Object.keys(ENDS))('when %s', async (end) => {
    let leaves = 0;
    const sim = await simulated(
      class extends Base {
        async onDrop(client) {
          await this.allowReconnection(client, 1);
        }
        onLeave() {
          leaves++;
        }
      },
    );
    const client = await sim.join();
    sim.link(client).drop(10_000);
    await sim.advance(200);
    ENDS[end](sim.room, client);
    await sim.advance(2000);
    expect([faultsIn(sim), leaves]).toEqual([[], 1]);
  });
});
