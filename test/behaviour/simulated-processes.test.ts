import { catalog, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { bindingOf } from '../../src/colyseus/room.ts';
import { LEASE_MS } from '../../src/storage/database.ts';
import { simulated } from '../support/simulation.ts';

const Knock = rpc('Knock');
const KEY = { kind: 'world', name: 'vault' } as const;

class Town extends replicatedRoom(catalog({ Knock })) {
  readonly happened: string[] = [];

  static worldOf({ world }: { world?: string }): string | null {
    return world ?? null;
  }
  onCreate() {
    this.clock.setTimeout(() => this.happened.push('timer'), 1000);
    this.handle(Knock, () => void this.happened.push('knock'));
  }
  onLeave() {
    this.happened.push('leave');
  }
  onDispose() {
    this.happened.push('dispose');
  }
}
class Wild extends Town {}

const environmentOf = (room: object) => (bindingOf(room) ?? expect.unreachable()).environment;

async function twoRooms() {
  const sim = await simulate({ town: Town, wild: Wild });
  onTestFinished(() => sim.close());
  return { sim, ann: await sim.join('town'), bob: await sim.join('wild') };
}

it('waits for a restart during which no room has a timer', async () => {
  const sim = await simulate({ town: Town });
  onTestFinished(() => sim.close());
  const first = await sim.open('town');
  first.onBeforeShutdown = () => first.disconnect();
  await sim.until(sim.restart());
  expect(sim.rooms.town).not.toBe(first);
});

async function claim(room: object, holder: string) {
  const database = await environmentOf(room).database();
  await database.enrol(holder);
  return (await database.claim(holder, KEY, { takeOver: true })).state;
}

describe('several rooms', () => {
  it('makes one room for each name and world, when it is first asked for', async () => {
    const sim = await simulate({ town: Town, wild: Wild });
    onTestFinished(() => sim.close());
    expect(() => sim.rooms.town).toThrow('No room named "town" has been made yet');
    const join = (world: string) => sim.join('town', { options: { world } });
    const [ann, bob, cat] = await Promise.all([join('a'), join('b'), join('a')]);
    expect(sim.roomOf(ann)).toBe(sim.rooms.town);
    expect(sim.roomOf(cat)).toBe(sim.rooms.town);
    expect(sim.roomOf(bob)).not.toBe(sim.rooms.town);
    expect(await sim.open('town', { world: 'b' })).toBe(sim.roomOf(bob));
    await sim.settle();
  });

  it('crashes one with no hook or timer run, and the other plays on', async () => {
    const { sim, ann, bob } = await twoRooms();
    const { town } = sim.rooms;
    sim.crash(town);
    expect(ann.status).toBe('reconnecting');
    await sim.advance(2000);
    await bob.call(Knock);
    expect([town.happened, ann.status]).toEqual([[], 'closed']);
    expect(sim.rooms.wild.happened).toEqual(['timer', 'knock']);
    await sim.restart(town);
    expect(sim.rooms.town).not.toBe(town);
  });

  it('pauses one, whose ticks and packets wait, and makes another in its place for a join', async () => {
    const { sim, ann } = await twoRooms();
    const { town } = sim.rooms;
    const resume = sim.pause(town);
    const knocked = ann.call(Knock);
    expect(sim.roomOf(await sim.join('town'))).not.toBe(town);
    expect(town.happened).toEqual([]);
    resume();
    await knocked;
    expect(town.happened).toContain('knock');
  });

  it('deploys another class under one name', async () => {
    const { sim, bob } = await twoRooms();
    const { town } = sim.rooms;
    class Second extends Town {
      readonly version = 2;
    }
    const next = await sim.deploy({ town: Second });
    expect([next.rooms.town.version, town.happened, bob.status]).toEqual([2, ['leave', 'dispose'], 'connected']);
  });
});

describe('the simulated store', () => {
  it.each([false, true])('frees what a crashed room held (by lease: %s)', async (keepsLease) => {
    const { sim } = await twoRooms();
    await claim(sim.rooms.town, 'first');
    sim.crash(sim.rooms.town, { keepsLease });
    expect(await claim(sim.rooms.wild, 'second')).toBe(keepsLease ? 'held' : 'claimed');
    await sim.advance(LEASE_MS);
    expect(await claim(sim.rooms.wild, 'second')).toBe('claimed');
  });

  it('loses the call of a room that crashes while it is on its way', async () => {
    const { sim } = await twoRooms();
    const database = await environmentOf(sim.rooms.town).database();
    await database.enrol('first');
    sim.store.latency = 100;
    void database.claim('first', KEY);
    sim.crash(sim.rooms.town, { keepsLease: true });
    expect(await sim.until(claim(sim.rooms.wild, 'second'))).toBe('claimed');
  });

  it('changes nothing while down, and takes effect when only the answer is lost', async () => {
    const sim = await simulated(Town);
    const database = await environmentOf(sim.room).database();
    await database.enrol('first');
    for (const [fault, after] of [
      [{ down: true }, 'claimed'],
      [{ lostAcknowledgements: 1 }, 'held'],
    ] as const) {
      Object.assign(sim.store, fault);
      await expect(database.claim('first', KEY)).rejects.toMatchObject({ code: 'unavailable' });
      Object.assign(sim.store, { down: false, lostAcknowledgements: 0 });
      expect(await claim(sim.room, 'second')).toBe(after);
      await database.retire('second');
    }
  });

  it('lets a hook wait for its latency whatever the patience, and passes to the next simulation', async () => {
    const first = await simulated(Town);
    await claim(first.room, 'first');
    first.crash(first.room, { keepsLease: true });
    first.store.latency = 200;
    class Loading extends Town {
      found = '';
      override async onCreate() {
        this.found = await claim(this, 'second');
      }
    }
    const next = await simulated(Loading, { store: first.store, patience: 1e9 });
    expect([next.room.found, next.now]).toEqual(['held', 400]);
    expect(environmentOf(next.room).random()).not.toBe(environmentOf(first.room).random());
  });
});
