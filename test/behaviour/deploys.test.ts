import { archetype, catalog, codec, mixin, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { internalsOf } from '../../src/colyseus/internals.ts';
import { simulated } from '../support/simulation.ts';
import { as, Body, Cart, Chest, Deposit, Item, Mood, server, Town, Wallet } from '../support/town.ts';

function watched(client) {
  const heard = [];
  client.onStatus((status) => status !== 'closed' && heard.push(status));
  client.onReenter(() => heard.push('reenter'));
  client.onDraining(() => heard.push('draining'));
  client.onClose(({ reason }) => heard.push(reason));
  return heard;
}

const CAME_BACK = ['reconnecting', 'connected', 'reenter'];
const settled = (sim, ...clients) => sim.until(() => clients.every(({ status }) => status !== 'reconnecting'));

describe('a saved world whose process is told to stop', () => {
  it('takes its clients through a deploy and a roll-back, each within half a second', async () => {
    const Fame = mixin('Fame', { ...server, extends: [Player], saved: true, fields: { fame: codec.u8 } });
    const Well = archetype('Well', { ...server, saved: true, fields: { depth: codec.u8 } });
    class Second extends replicatedRoom(catalog({ Fame, Well, Item, Chest, Cart, Wallet, Mood, Body, Deposit })) {
      static worldOf = Town.worldOf;
      accountOf = Town.prototype.accountOf;
    }
    const sim = await simulated(Town);
    sim.store.latency = 10;
    const [ann, guest] = [await sim.join({ ...as('ann'), latency: 40 }), await sim.join()];
    const heard = [ann, guest].map(watched);
    const chests = ann.world.query(Chest);
    for (const [round, Next] of [Second, Town].entries()) {
      sim.playerOf(ann).gold++;
      [...sim.room.world.query(Chest)][0].gold++;
      const start = sim.now;
      await sim.deploy(Next);
      await settled(sim, ann, guest);
      expect(sim.now - start).toBeLessThan(500);
      expect([ann.player.gold, chests.first().gold, sim.roomOf(guest)]).toEqual([11 + round, 101 + round, sim.room]);
    }
    expect(heard).toEqual([0, 1].map(() => [...CAME_BACK, ...CAME_BACK]));
    await sim.settle();
  });

  it('does not wait for a dropped player or an unused seat, and the dropped one follows', async () => {
    // Colyseus waits for both on real timers, which virtual time then outruns.
    const sim = await simulated(Town, { patience: 0 });
    const [ann, bob] = [await sim.join(as('ann')), await sim.join(as('bob'))];
    sim.link(bob).drop(5000);
    await sim.tick();
    await internalsOf(sim.room)._reserveSeat('unused', {}, undefined);
    await sim.restart();
    await settled(sim, ann, bob);
    expect(sim.room.clients).toHaveLength(2);
  });

  it('moves only after the hook of the game, and also if that calls its default', async () => {
    class Careful extends Town {
      onBeforeShutdown() {
        this.chest.gold = 7;
        super.onBeforeShutdown();
      }
    }
    const sim = await simulated(Careful);
    const ann = await sim.join(as('ann'));
    await sim.restart();
    await settled(sim, ann);
    expect([ann.status, ann.world.query(Chest).first().gold]).toEqual(['connected', 7]);
  });

  it('tells its clients only the options that name the world, and signs each in again', async () => {
    const seen = [];
    class Private extends Town {
      static async onAuth(token) {
        return { token };
      }
      static worldOf({ world, ...rest }) {
        return Object.hasOwn(rest, 'floor') ? `${world}-${rest.floor}` : world;
      }
      onJoin(client, options) {
        seen.push([client.auth.token, options]);
      }
    }
    const sim = await simulate({ town: Private });
    onTestFinished(() => sim.close());
    const ann = await sim.join('town', { token: 'a', options: { world: 'keep', password: 'hush' } });
    const bob = await sim.join('town', { token: 'b', options: { world: 'keep', hat: 1 }, recording: true });
    sim.crash();
    await settled(sim, ann, bob);
    expect(seen.slice(2).sort()).toEqual(seen.slice(0, 2));
    expect(Buffer.concat(sim.link(bob).received.map(({ bytes }) => bytes)).toString()).toMatch(
      /"options":\{"world":"keep"\},"without":\[\]/,
    );
  });

  it('leads a client that came by a seat back to that world, whatever its own options name', async () => {
    const sim = await simulate({ town: Town });
    onTestFinished(() => sim.close());
    const ann = await sim.join('town', as('ann', { world: 'wild' }));
    const town = await sim.open('town');
    town.chest.gold = 5;
    void sim.roomOf(ann).travel(sim.playerOf(ann), 'town');
    await sim.until(new Promise((arrived) => ann.onTravel(arrived)));
    await sim.restart();
    await settled(sim, ann);
    expect([ann.status, ann.world.query(Chest).first().gold]).toEqual(['connected', 5]);
  });

  it('closes a room that stores only accounts as any other', async () => {
    const sim = await simulated(Town, { options: { world: null } });
    const ann = await sim.join(as('ann'));
    const heard = watched(ann);
    sim.playerOf(ann).gold = 3;
    await sim.restart();
    await sim.advance(1000);
    expect(heard).toEqual(['draining', 'shutdown']);
    expect((await sim.join(as('ann'))).player.gold).toBe(3);
  });
});

describe('after a crash', () => {
  it.each([
    ['at once', {}, 1000],
    ['when its lease has run out', { keepsLease: true }, 8000],
    ['when the server is back', { downFor: 60_000 }, 63_000],
  ])('clients come back %s', async (_, how, withinMs) => {
    const sim = await simulated(Town);
    const ann = await sim.join(as('ann'));
    const heard = watched(ann);
    await ann.call(Deposit, { gold: 4 });
    sim.crash(sim.room, how);
    await sim.until(() => ann.status === 'connected', withinMs);
    expect([heard, ann.player.gold]).toEqual([CAME_BACK, 6]);
  });

  it('they leave a process that has fallen silent', async () => {
    const sim = await simulated(Town);
    const ann = await sim.join(as('ann'));
    const { room } = sim;
    sim.pause();
    await sim.until(() => sim.roomOf(ann) !== room && ann.status === 'connected', 20_000);
  });

  it('they follow their world from a room that wakes to find it taken over', async () => {
    const sim = await simulated(Town, { quiet: true });
    const ann = await sim.join(as('ann'));
    const heard = watched(ann);
    const resume = sim.pause(sim.room);
    const heir = await sim.create();
    resume();
    await sim.until(() => heard.length > 0 && ann.status !== 'reconnecting');
    expect([heard, sim.roomOf(ann) === heir]).toEqual([CAME_BACK, true]);
    expect(sim.logs.some(({ msg }) => msg.includes('can save no more'))).toBe(true);
  });

  it('they wait for a store that is down, and give up after 90 s', async () => {
    const sim = await simulated(Town, { quiet: true });
    const ann = await sim.join(as('ann'));
    const heard = watched(ann);
    for (const downMs of [30_000, 110_000]) {
      sim.crash();
      sim.store.down = true;
      await sim.advance(downMs);
      sim.store.down = false;
      await settled(sim, ann);
    }
    expect(heard).toEqual([...CAME_BACK, 'reconnecting', 'connectionLost']);
  });

  it.each([1, 2, 3])('or a restart, each call ran once or is told truthfully (seed %d)', async (seed) => {
    class Ledger extends Town {
      onCreate() {
        this.handle(Deposit, (_, { gold: kind }) => void this.world.create(Item, { kind }));
      }
    }
    const sim = await simulated(Ledger, { seed });
    sim.store.latency = 30;
    const client = await sim.join({ ...as('ann'), latency: 80, jitter: 40, loss: 0.05 });
    const outcomes = [];
    for (let step = 0; step < 200; step++) {
      client.call(Deposit, { gold: step }).then(
        () => (outcomes[step] = 'answered'),
        ({ code }) => (outcomes[step] = code),
      );
      if (step % 40 === 10 + seed) await (step % 80 < 40 ? sim.crash() : sim.restart());
      await sim.advance(60 * sim.random() + 30);
    }
    await sim.settle();
    await sim.advance(2000);
    const runs = Array.from(outcomes, () => 0);
    for (const { kind } of sim.room.world.query(Item)) runs[kind]++;
    const allowed = { answered: [1], offline: [0], outcomeUnknown: [0, 1] };
    expect(runs.flatMap((count, step) => (allowed[outcomes[step]]?.includes(count) ? [] : step))).toEqual([]);
    expect([outcomes.length, new Set(outcomes)]).toEqual([200, new Set(Object.keys(allowed))]);
  });
});

describe.each(['connected', 'offline'])('a client that was %s', (state) => {
  async function start(who = as('ann')) {
    const sim = await simulated(Town);
    const ann = await sim.join(who);
    const heard = watched(ann);
    if (state === 'offline') sim.link(ann).drop(10_000);
    await sim.tick();
    const outcome = async () => {
      await sim.advance(1000);
      await sim.restart();
      await sim.advance(30_000);
      return [ann.status, heard.at(-1), heard.includes('reenter')];
    };
    return { sim, ann, outcome };
  }

  it('stays out after a kick', async () => {
    const { sim, ann, outcome } = await start({});
    sim.room.kickClient(ann.sessionId, undefined, 'rude');
    expect(await outcome()).toEqual(['closed', 'rude', false]);
  });

  it("stays out after the game's own disconnect(), which keeps no later client from coming back", async () => {
    const { sim, outcome } = await start({});
    await sim.until(sim.room.disconnect());
    const bob = await sim.join();
    expect(await outcome()).toEqual(['closed', 'closed', false]);
    expect(bob.status).toBe('connected');
  });

  it('stays out after a second sign-in', async () => {
    const { sim, outcome } = await start();
    const second = await sim.join(as('ann'));
    expect(await outcome()).toEqual(['closed', 'signedInElsewhere', false]);
    expect(second.status).toBe('connected');
  });
});

describe('a tab that was offline as its room crashed', () => {
  it.each(['town', 'wild'])('does not take its account back from a sign-in to %s', async (world) => {
    const sim = await simulated(Town);
    const stale = await sim.join(as('ann'));
    await sim.advance(1000);
    sim.link(stale).drop(5000);
    sim.crash();
    const newer = await sim.join(as('ann', { world }));
    const heard = [stale, newer].map(watched);
    await sim.advance(20_000);
    expect(heard).toEqual([['signedInElsewhere'], []]);
  });

  it('nor by being back first after another crash', async () => {
    const sim = await simulated(Town);
    const stale = await sim.join(as('ann'));
    await sim.advance(1000);
    sim.link(stale).drop(3000);
    sim.crash();
    const newer = await sim.join(as('ann'));
    await sim.advance(1000);
    sim.link(newer).drop(10_000);
    sim.crash();
    await settled(sim, stale, newer);
    expect([stale.status, newer.status]).toEqual(['closed', 'connected']);
  });
});

describe('a client on its way back', () => {
  it('stops at once if its sign-in is refused, or its catalog', async () => {
    class Guarded extends Town {
      static async onAuth(token) {
        return token === 'good';
      }
    }
    const Other = archetype('Chest', { ...server, fields: { gold: codec.str(8) } });
    class Changed extends replicatedRoom(catalog({ Other })) {
      static worldOf = Town.worldOf;
    }
    for (const [Next, reason] of [
      [Guarded, 'onAuth failed'],
      [Changed, 'catalogMismatch'],
    ]) {
      const sim = await simulated(Town);
      const heard = watched(await sim.join({ token: 'expired' }));
      await sim.deploy(Next);
      await sim.advance(500);
      expect(heard).toEqual(['reconnecting', reason]);
    }
  });

  it.each([0, 30, 60, 90, 120, 150, 180, 210, 240])('gets there if its link is cut after %d ms', async (ms) => {
    const sim = await simulated(Town);
    sim.store.latency = 20;
    const ann = await sim.join({ ...as('ann'), latency: 60 });
    const heard = watched(ann);
    await sim.restart();
    await sim.advance(ms);
    sim.link(ann).drop(300);
    await sim.settle();
    expect([ann.status, ann.player.gold, sim.room.world.query(Player).count]).toEqual(['connected', 10, 1]);
    expect(heard.filter((each) => each === 'reenter')).toHaveLength(1);
  });
});

it.each([
  ['does not take the loss of its room for a crash', 'crash', ['reconnecting', 'connectionLost']],
  ['follows a room that says it is moving', 'restart', CAME_BACK],
])('a tab whose timers stood still for an hour %s', async (_, how, expected) => {
  const sim = await simulated(Town);
  const ann = await sim.join(as('ann'));
  const heard = watched(ann);
  await sim.advance(1500);
  ann.session.dialer.date = () => sim.now + 3_600_000;
  await sim[how]();
  await settled(sim, ann);
  expect(heard).toEqual(expected);
});
