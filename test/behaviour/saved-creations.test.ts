import { archetype, catalog, codec } from 'shapewire';
import { type Client, replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulated } from '../support/simulation.ts';
import { as } from '../support/town.ts';

const owned = { replicated: 'reliable', propagates: 'ownershipBased', fields: { heat: codec.u8 } } as const;
const Fire = archetype('Fire', { ...owned, saved: true, clientCreates: 2 });
const Spark = archetype('Spark', { ...owned, clientCreates: 2 });

class Camp extends replicatedRoom(catalog({ Fire, Spark })) {
  static worldOf({ world = 'camp' }: { world?: string | null }) {
    return world;
  }

  accountOf(_: Client, { as = null }: { as?: string | null }) {
    return as;
  }
}

/** How each of three requests ends. */
function light(sim, { world }, shape: object = Fire): Promise<string[]> {
  const outcome = () =>
    world.confirmed(world.create(shape, {})).then(
      () => 'made',
      ({ code }) => code,
    );
  return sim.until(Promise.all([outcome(), outcome(), outcome()]));
}

const ALLOWANCE = ['made', 'made', 'createLimit'];

describe('a saved entity that a client creates', () => {
  it.each([
    ['kept', false],
    ['kept', true],
    ['released', true],
    ['carried', false],
    ['carried', true],
  ])('counts against its account until it is deleted (%s, restart: %s)', async (fate, restarts) => {
    const sim = await simulated(Camp);
    const first = await sim.join(as('ann'));
    expect(await light(sim, first)).toEqual(ALLOWANCE);
    for (const fire of [...sim.room.world.query(Fire)]) {
      if (fate === 'released') sim.room.world.transfer(fire, null);
      if (fate === 'carried') sim.room.world.attach(fire, sim.playerOf(first));
    }
    await sim.until(first.leave());
    if (restarts) await sim.restart();

    expect(await light(sim, await sim.join(as('bob')))).toEqual(ALLOWANCE);
    const again = await sim.join(as('ann'));
    expect(await light(sim, again)).toEqual(['createLimit', 'createLimit', 'createLimit']);
    const { world } = sim.room;
    world.delete([...world.query(Fire)].find((fire) => world.accountOf(fire) !== 'bob'));
    expect(await light(sim, again)).toEqual(['made', 'createLimit', 'createLimit']);
  });

  it('is refused to a guest, who would have a new allowance with each join', async () => {
    const sim = await simulated(Camp);
    const guest = await sim.join();
    expect(await light(sim, guest)).toEqual(['denied', 'denied', 'denied']);
    expect(await light(sim, guest, Spark)).toEqual(ALLOWANCE);
  });

  it('is granted to a guest by a room that says so, or that stores no world', async () => {
    class Open extends Camp {
      onCreateRequest() {
        return true;
      }
    }
    const sim = await simulated(Open);
    expect(await light(sim, await sim.join())).toEqual(ALLOWANCE);
    const other = await simulated(Camp);
    expect(await light(other, await other.join({ options: { world: null } }))).toEqual(ALLOWANCE);
  });
});
