import { archetype, catalog, codec, command, field, input, mixin, physics } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { apart, BAD_LINK, frames, GRID, stepsOf } from '../support/netcode.ts';
import { puckGame } from '../support/pucks.ts';
import { simulated, simulatedGame } from '../support/simulation.ts';

const REST = { push: 0, hop: false };
const PUSH = { push: 1, hop: false };

/** The room's world is the first of `rinks`. */
async function rink(room = {}) {
  const parts = puckGame();
  const { sim, world, ...rest } = await simulatedGame(parts.game, { grid: GRID, ...room }, { quiet: true });
  const puck = world.create(parts.Puck, { position: { x: 1.2, y: 0 }, tag: 1 });
  await sim.tick();
  async function seat(link = { latency: 150 }, position = { x: 0, y: 0 }) {
    const mallet = world.create(parts.Mallet, { position });
    const client = await sim.join(link);
    world.control(sim.playerOf(client), mallet);
    const me = client.predict(parts.Push);
    const corrections: number[] = [];
    me.onCorrection((_, distance) => corrections.push(distance));
    const drawn = (entity) => client.drawn.get(entity.netId)?.position;
    const play = (ms: number, keys = REST, each = () => {}) =>
      frames(sim, ms, () => {
        me.update(keys);
        each();
      });
    await play(1500, REST, () => drawn(puck));
    return { mallet, client, me, corrections, drawn, play };
  }
  return { ...parts, ...rest, sim, world, puck, seat };
}

const errorsOf = (sim) => sim.room.stats.errors;

describe('a pushed body', () => {
  it('moves on the client before the room has heard of the push, and needs no correction', async () => {
    const { sim, puck, seat } = await rink();
    const { mallet, me, drawn, play, corrections } = await seat({ latency: 600 });
    await play(300, PUSH);
    expect(drawn(puck).x).toBeGreaterThan(1.21);
    expect([mallet.position.x, puck.position.x]).toEqual([0, 1.2]);
    expect(me.state.position.x).toBeCloseTo(drawn(mallet).x, 3);
    await play(1000, PUSH);
    await play(7500);
    expect(puck.position.x).toBeGreaterThan(5);
    expect(corrections.length).toBeGreaterThan(300);
    expect(Math.max(...corrections)).toBeLessThan(0.005);
    expect(apart(drawn(puck), puck.position)).toBeLessThan(0.01);
    expect(errorsOf(sim)).toBe(0);
  });

  it.for([25, 90])('needs none at %i ticks a second either', async (tickRate) => {
    const { seat } = await rink({ tickRate });
    const { play, corrections } = await seat();
    await play(2000, PUSH);
    expect(Math.max(...corrections)).toBeLessThan(0.005);
  });

  it.for([true, false])(
    'is never drawn inside its pusher, or backing up, on a bad link (datagrams: %s)',
    async (datagrams) => {
      const { puck, seat } = await rink();
      const { mallet, drawn, play } = await seat({ ...BAD_LINK, datagrams });
      const [gaps, places] = [[], []];
      await play(4000, PUSH, () => {
        gaps.push(apart(drawn(puck), drawn(mallet)));
        places.push(drawn(puck).x);
      });
      expect(places.at(-1)).toBeGreaterThan(8);
      expect(Math.min(...gaps)).toBeGreaterThan(0.85);
      expect(Math.min(...stepsOf(places))).toBeGreaterThan(-0.001);
    },
  );

  it("takes what the input's step writes to its fields", async () => {
    const { seat } = await rink();
    const { mallet, me, play, corrections } = await seat();
    me.update({ push: 0, hop: true });
    await play(60);
    expect([me.state.position.y > 0, mallet.position.y]).toEqual([true, 0]);
    await play(8000);
    expect(mallet.position.y).toBeCloseTo(1, 1);
    expect(Math.max(...corrections)).toBeLessThan(0.005);
  });

  it('is predicted for another player with what that one last held, and warns of nothing', async () => {
    const { sim, seat } = await rink();
    const [ann, bob] = [await seat(), await seat({ latency: 150 }, { x: 3, y: 0 })];
    const both = (ms, push) =>
      frames(sim, ms, (i) => {
        ann.me.update(PUSH);
        bob.me.update({ push: push(i), hop: false });
      });
    await both(1000, () => -1);
    expect(apart(ann.drawn(bob.mallet), bob.drawn(bob.mallet))).toBeLessThan(0.1);
    await both(5000, (i) => (Math.sin(i / 5) - 0.5 > 0 ? 1 : -1));
    expect(Math.max(...ann.corrections)).toBeGreaterThan(0.05);
    expect(JSON.stringify(sim.logs)).not.toContain('wrongly');
  });
});

describe("the room's world", () => {
  it('steps once for all players, however many inputs they send, and with none', async () => {
    const { sim, rinks, seat } = await rink();
    const stepsIn = async (run) => {
      const before = rinks[0].steps;
      await run();
      return rinks[0].steps - before;
    };
    expect(await stepsIn(() => sim.tick(20))).toBe(60);
    const players = [await seat(BAD_LINK), await seat(BAD_LINK, { x: 0, y: 5 }), await seat(BAD_LINK, { x: 0, y: 9 })];
    const busy = () =>
      frames(sim, 1000, (i) => players.forEach(({ me }) => void me.update({ push: i % 2, hop: false })));
    expect(await stepsIn(busy)).toBe(60);
  });

  it('restores a body only when something else has written its fields', async () => {
    const { sim, rinks, puck } = await rink();
    puck.velocity.x = 3;
    await sim.tick(10);
    expect(puck.position.x).toBeGreaterThan(2);
    expect(rinks[0].restores).toBe(2);
  });

  it('is held still with the game, so that a simulation can settle', async () => {
    const { sim, puck, seat } = await rink();
    await seat();
    puck.velocity.y = 50;
    await sim.settle();
    expect([puck.position.y, puck.velocity.y]).toEqual([0, 50]);
    await sim.tick();
    expect(puck.position.y).toBeGreaterThan(2);
  });

  it('is saved as the engine left it, and carries on after a restart and a crash', async () => {
    const { game, Puck, live } = puckGame({ saved: true });
    class Rink extends replicatedRoom(game, { grid: GRID }) {
      static worldOf = () => 'rink';
      onCreate() {
        if (!this.restored) this.world.create(Puck, { velocity: { x: 20, y: 0 } });
      }
    }
    const sim = await simulated(Rink);
    const puck = () => sim.room.world.query(Puck).first();
    // Friction takes from its speed what it adds to its distance, so this holds only if the two are of one step.
    const reach = () => puck().position.x + (puck().velocity.x * 59) / 60;
    const first = reach();
    await sim.advance(1000);
    const { x } = puck().position;
    await sim.restart();
    expect([puck().position.x >= x, x > 10, live().length <= 1]).toEqual([true, true, true]);
    await sim.advance(1000);
    sim.crash();
    await sim.restart();
    expect(puck().velocity.x).toBeGreaterThan(2);
    await sim.advance(1000);
    expect(puck().position.x).toBeGreaterThan(17);
    expect(reach()).toBeCloseTo(first, 3);
  });

  it('keeps nothing of a handler that failed', async () => {
    const { Puck, Mallet, Push, rinks } = puckGame();
    const Cheat = command('Cheat');
    const { sim, room, world } = await simulatedGame(
      catalog({ Puck, Mallet, Push, Cheat }),
      { grid: GRID },
      { quiet: true },
    );
    const [kept, moved] = [0, 5].map((x) => world.create(Puck, { position: { x, y: 0 } }));
    room.handle(Cheat, () => {
      world.delete(kept);
      world.create(Puck);
      moved.velocity.x = 9;
      throw new Error('no');
    });
    const client = await sim.join();
    const refusals = [];
    client.onRefusal(({ code }) => refusals.push(code));
    client.send(Cheat);
    await sim.tick(5);
    expect([refusals.length, rinks[0].discs.size, moved.position.x]).toEqual([1, 2, 5]);
  });

  it('is one for each area, and goes with its last body', async () => {
    const { sim, world, puck, live, Puck, seat } = await rink();
    const cave = world.createArea('cave');
    const other = world.create(Puck, { position: { x: 1.3, y: 0 } }, { scope: world.createCell(cave, 'mouth') });
    const { mallet, client, play } = await seat();
    expect([puck.position.x, other.position.x]).toEqual([1.2, 1.3]);
    expect(live().map(({ area }) => area)).toEqual([null, 'cave', null]);

    world.move(sim.playerOf(client), cave);
    world.move(mallet, cave);
    await play(1000, PUSH);
    expect([puck.position.x, other.position.x > 1.5]).toEqual([1.2, true]);
    expect(live().map(({ area }) => area)).toEqual([null, 'cave', 'cave']);

    world.deleteScope(cave);
    await play(500);
    expect(live().map(({ area }) => area)).toEqual([null]);
    expect(errorsOf(sim)).toBe(0);
  });

  it('can be asked by the room, and knows its entities', async () => {
    const { sim, room, world, puck, Puck, hockey } = await rink();
    const cave = world.createArea('cave');
    const other = world.create(Puck, {}, { scope: cave });
    expect(room.physicsWorld(hockey, cave)).toBeUndefined();
    await sim.tick();
    const entitiesIn = (...area) => [...room.physicsWorld(hockey, ...area).discs].map(({ netId }) => world.get(netId));
    expect([entitiesIn(), entitiesIn(cave)]).toEqual([[puck], [other]]);
    expect(() => room.physicsWorld(puckGame().hockey)).toThrow('an input in the catalog');
  });

  it('leaves out an entity while it is inside another', async () => {
    const { sim, world, puck, Puck, rinks } = await rink();
    const carried = world.create(Puck, { position: { x: 1.3, y: 0 } }, { parent: puck });
    await sim.tick(5);
    expect([rinks[0].discs.size, carried.position.x]).toEqual([1, 1.3]);
    world.attach(carried, null);
    await sim.tick(5);
    expect(carried.position.x).toBeGreaterThan(1.5);
  });

  it("finds a mixin's fields under their prefix", async () => {
    const { Disc, Mallet, disc } = puckGame();
    const Stone = archetype('Stone', { replicated: 'reliable', includes: [[Disc, 'base']] });
    const sliding = physics({
      create: () => puckGame().hockey.hooks.create(null),
      step: (world, seconds) => world.step(seconds),
    }).body(Stone, {
      ...disc,
      fields: [Disc.field.position, Disc.field.velocity],
    });
    const Wait = input('Wait', {
      controls: Mallet,
      physics: sliding,
      fields: {},
      predicts: [Mallet.field.push],
      step() {},
    });
    const { sim, world } = await simulatedGame(catalog({ Stone, Mallet, Wait }), { grid: GRID });
    const stone = world.create(Stone, { baseVelocity: { x: 2, y: 0 } });
    const client = await sim.join({ latency: 200 });
    world.control(sim.playerOf(client), world.create(Mallet));
    await frames(sim, 1000, () => client.predict(Wait).update({}) && client.drawn.get(stone.netId));
    expect(stone.basePosition.x).toBeGreaterThan(1);
    // It is predicted even by a player who controls no body.
    expect(client.drawn.get(stone.netId).basePosition.x).toBeGreaterThan(stone.basePosition.x);
  });
});

describe('a body', () => {
  it('that is created and deleted on the move is drawn without a jump, and leaves both engines', async () => {
    const { world, Puck, live, seat } = await rink();
    const { drawn, play } = await seat();
    const shot = world.create(Puck, { position: { x: 0, y: 5 }, velocity: { x: 10, y: 0 } });
    const places = [];
    const note = () => drawn(shot) && places.push(drawn(shot).x);
    await play(700, REST, note);
    expect(live().map(({ discs }) => discs.size)).toEqual([3, 3]);
    expect(drawn(shot).x).toBeGreaterThan(shot.position.x);
    world.delete(shot);
    await play(700, REST, note);
    expect(drawn(shot)).toBeUndefined();
    expect(live().map(({ discs }) => discs.size)).toEqual([2, 2]);
    expect(Math.min(...stepsOf(places))).toBeGreaterThan(-0.001);
    expect(Math.max(...stepsOf(places))).toBeLessThan(0.7);
  });

  it('that is teleported jumps, which is no correction; one that is only written glides', async () => {
    const { world, puck, seat } = await rink();
    const { drawn, play, corrections } = await seat(BAD_LINK);
    const places = new Set();
    const note = () => places.add(drawn(puck).x.toFixed(2));
    world.teleport(puck, { x: 3, y: 0 });
    await play(1000, REST, note);
    expect([...places]).toEqual(['1.20', '3.00']);
    expect(Math.max(...corrections)).toBeLessThan(0.005);
    puck.position.x = 5;
    await play(1000, REST, note);
    expect(places.size).toBeGreaterThan(10);
    expect(Math.max(...corrections)).toBeCloseTo(2, 2);
  });

  it('whose field the game has made NaN stands aside until it is mended, and costs the world no step', async () => {
    const { sim, puck, rinks } = await rink();
    const { steps } = rinks[0];
    puck.velocity.x = NaN;
    await sim.tick(20);
    expect([rinks.length, rinks[0].steps - steps, rinks[0].discs.size, errorsOf(sim) > 0]).toEqual([1, 60, 0, true]);
    puck.velocity.x = 2;
    await sim.tick(40);
    expect(puck.position.x).toBeGreaterThan(2);
  });

  it('carries what it contains', async () => {
    const { sim, world, puck, Puck, seat } = await rink();
    const flag = world.create(Puck, {}, { parent: puck });
    sim.room.onTick = () => (flag.position = { x: puck.position.x, y: 2 });
    const { drawn, play } = await seat();
    await play(1500, PUSH, () => expect(drawn(flag).x).toBeCloseTo(drawn(puck).x, 2));
    expect(drawn(flag).x).toBeGreaterThan(puck.position.x);
  });

  it('that a player may not see is in none of their bytes', async () => {
    const { sim, world, Puck, seat } = await rink();
    const { client, play } = await seat();
    const secret = world.create(Puck, { position: { x: 0, y: 9 }, velocity: { x: 0, y: 0 } }, { visibleTo: 'owner' });
    const link = sim.link(client);
    const velocity = Buffer.from(Float32Array.of(1234.5678).buffer);
    const leaks = async () => {
      link.received.length = 0;
      link.recording = true;
      await play(500);
      return link.received.some(({ bytes }) => Buffer.from(bytes).includes(velocity));
    };
    sim.room.onTick = () => Object.assign(secret, { position: { x: 0, y: 9 }, velocity: { x: 1234.5678, y: 0 } });
    expect(await leaks()).toBe(false);
    world.showTo(secret, 'everyone');
    expect(await leaks()).toBe(true);
  });

  it('is predicted if it is among the nearest that fit in a datagram, and else drawn at the render time', async () => {
    const { sim, world, Puck, live, seat } = await rink();
    const pucks = Array.from({ length: 120 }, (_, i) => world.create(Puck, { position: { x: 0, y: 400 - i * 3 } }));
    const { client, drawn, play } = await seat();
    sim.link(client).recording = true;
    for (const each of pucks) each.velocity.x = 10;
    await play(700);
    expect(live()[1].discs.size).toBeGreaterThan(50);
    expect(live()[1].discs.size).toBeLessThan(80);
    expect(drawn(pucks.at(-1)).x).toBeGreaterThan(pucks[0].position.x);
    expect(drawn(pucks[0]).x).toBeLessThan(pucks[0].position.x);
    const datagrams = sim.link(client).received.filter(({ channel }) => channel === 'datagram');
    expect(Math.max(...datagrams.map(({ bytes }) => bytes.length))).toBeLessThanOrEqual(1156);
  });
});

describe("a client's world", () => {
  it('is made only once it predicts, and is freed when it loses control or leaves', async () => {
    const { sim, world, Mallet, live, seat } = await rink();
    const watcher = await sim.join();
    world.control(sim.playerOf(watcher), world.create(Mallet, { position: { x: 0, y: 9 } }));
    await sim.tick(10);
    expect(live()).toHaveLength(1);

    const { mallet, client, play } = await seat();
    expect(live()).toHaveLength(2);
    world.control(sim.playerOf(client), null);
    await play(500);
    expect(live()).toHaveLength(1);
    world.control(sim.playerOf(client), mallet);
    await play(500);
    expect(live()).toHaveLength(2);
    await sim.until(client.leave());
    expect(live()).toHaveLength(1);
    await sim.close();
    expect(live()).toHaveLength(0);
  });

  it('is replayed once for each frame, however many reports have come', async () => {
    const { sim, rinks, seat } = await rink({ tickRate: 60 });
    const { me } = await seat();
    const before = rinks[1].steps;
    await frames(sim, 2000, () => me.update(PUSH), 200);
    // Ten replays of under half a second, and 120 new steps. One for each report would take over a thousand.
    expect(rinks[1].steps - before).toBeLessThan(420);
    expect(me.state.position.x).toBeGreaterThan(3);
  });

  it('is freed when it travels', async () => {
    const { game, Mallet, Push, live } = puckGame();
    class Hall extends replicatedRoom(game, { grid: GRID }) {
      onJoin(client) {
        this.world.control(this.playerOf(client), this.world.create(Mallet));
      }
    }
    const sim = await simulate({ first: Hall, second: class extends Hall {} });
    onTestFinished(() => sim.close());
    const client = await sim.join('first', { latency: 100 });
    const me = client.predict(Push);
    await frames(sim, 500, () => me.update(PUSH));
    const before = live();
    const journey = sim.rooms.first.travel(sim.playerOf(client), 'second');
    await frames(sim, 2000, () => me.update(PUSH));
    await journey;
    expect(before.map(({ isFreed }) => isFreed)).toEqual([false, true]);
    expect(live()).toHaveLength(3);
    expect(me.state.position.x).toBeGreaterThan(1);
  });

  it('goes from one body to another without a jump of either', async () => {
    const { sim, world, Mallet, seat } = await rink();
    const { mallet, client, drawn, play } = await seat();
    const next = world.create(Mallet, { position: { x: 0, y: 5 }, push: 1 });
    await play(1500, PUSH);
    const places = [[], []];
    world.control(sim.playerOf(client), next);
    await play(1500, PUSH, () => [mallet, next].forEach((each, i) => void places[i].push(drawn(each).x)));
    for (const steps of places.map(stepsOf)) {
      expect(Math.min(...steps)).toBeGreaterThan(-0.02);
      expect(Math.max(...steps)).toBeLessThan(0.3);
    }
  });

  it('carries on after a reconnection, and the body of a dropped player is let go', async () => {
    const { sim, puck, live, seat } = await rink();
    const { mallet, client, drawn, play, corrections } = await seat();
    await play(500, PUSH);
    sim.link(client).drop(1500);
    await play(1000, PUSH);
    expect([client.status, mallet.push]).toEqual(['reconnecting', 0]);
    await play(6000);
    corrections.length = 0;
    await play(1000, PUSH);
    expect(corrections.length).toBeGreaterThan(20);
    expect(Math.max(...corrections)).toBeLessThan(0.005);
    await play(7500);
    expect(apart(drawn(puck), puck.position)).toBeLessThan(0.01);
    expect(live()).toHaveLength(2);
  });

  it('gives way to the render time while the game does not update it, and takes over again', async () => {
    const { sim, puck, seat } = await rink();
    const { drawn, play } = await seat();
    sim.room.onTick = () => (puck.velocity.x = 5);
    await play(1000);
    expect(drawn(puck).x).toBeGreaterThan(puck.position.x);
    await frames(sim, 3000, () => drawn(puck));
    expect(puck.position.x - drawn(puck).x).toBeGreaterThan(0.3);
    expect(puck.position.x - drawn(puck).x).toBeLessThan(1.5);
    const places = [];
    await play(1500, REST, () => places.push(drawn(puck).x));
    expect(drawn(puck).x).toBeGreaterThan(puck.position.x);
    expect(Math.min(...stepsOf(places))).toBeGreaterThan(-0.01);
    expect(Math.max(...stepsOf(places))).toBeLessThan(0.4);
  });
});

describe('a hook that throws', () => {
  const boom = () => {
    throw new Error('boom');
  };

  it.for(['create', 'step', 'add', 'restore', 'push', 'save', 'remove', 'free'])(
    'once in %s is reported, leaks nothing, and costs at most a step',
    async (hook) => {
      const { game, Puck, Mallet, faults, live } = puckGame();
      const { sim, world } = await simulatedGame(game, { grid: GRID }, { quiet: true });
      faults[hook] = () => {
        delete faults[hook];
        boom();
      };
      const puck = world.create(Puck, { velocity: { x: 6, y: 0 } });
      const mallet = world.create(Mallet, { position: { x: 0, y: 5 } });
      await sim.tick(10);
      world.delete(mallet);
      await sim.tick(10);
      expect(live().map(({ discs }) => discs.size)).toEqual([1]);
      const reach = (steps) => (6 * (59 / 60) * (1 - (59 / 60) ** steps)).toFixed(4);
      expect([reach(59), reach(60)]).toContain(puck.position.x.toFixed(4));
      await sim.close();
      expect([errorsOf(sim), live().length]).toEqual([1, 0]);
    },
  );

  it('always for one body stops that one alone, until it is mended', async () => {
    const { sim, world, puck, Puck, faults, live } = await rink();
    const sound = world.create(Puck, { position: { x: 0, y: 5 } });
    faults.save = ({ tag }) => tag === 1 && boom();
    sim.room.onTick = () => (puck.velocity.x = sound.velocity.x = 1);
    await sim.advance(10_000);
    expect(puck.position.x).toBe(1.2);
    expect(sound.position.x).toBeGreaterThan(9);
    expect(errorsOf(sim)).toBeLessThan(20);
    expect(live().length).toBeLessThan(2);
    delete faults.save;
    await sim.advance(2000);
    expect(puck.position.x).toBeGreaterThan(2);
  });

  it('or leaves a number that is not finite writes no field', async () => {
    const { sim, puck, faults } = await rink();
    faults.save = (state) => Object.assign(state, { position: { x: 7, y: 7 }, velocity: { x: NaN, y: 0 } });
    await sim.tick(3);
    expect([{ ...puck.position }, puck.velocity.x]).toEqual([{ x: 1.2, y: 0 }, 0]);
    expect(JSON.stringify(sim.logs, (_, value) => (value instanceof Error ? value.message : value))).toContain(
      'Puck.velocity is not finite',
    );
  });

  it('is what reading a field that is not listed does', async () => {
    const { sim, world, Mallet, faults } = await rink();
    const messages = [];
    faults.push = (state) => {
      try {
        messages.push(state.fuel);
      } catch ({ message }) {
        messages.push(message);
      }
    };
    world.create(Mallet);
    await sim.tick();
    expect(messages[0]).toMatch(/Mallet.*"fuel".*fields/);
  });

  it('on a client is reported, and its prediction goes on', async () => {
    const { sim, puck, rinks, faults, live, seat } = await rink();
    const { drawn, play } = await seat();
    faults.step = (each) => each === rinks[1] && boom();
    await expect(play(100, PUSH)).rejects.toThrow('boom');
    await play(300, PUSH);
    await play(7500);
    expect([errorsOf(sim), live().length]).toEqual([0, 2]);
    expect(puck.position.x).toBeGreaterThan(2);
    expect(apart(drawn(puck), puck.position)).toBeLessThan(0.01);
  });

  it('is what an async create amounts to', async () => {
    const { Puck, Mallet, Disc, disc } = puckGame();
    const slow = physics({ create: async () => ({}), step() {} }).body(Puck, {
      ...disc,
      fields: [Disc.field.position],
    });
    const Wait = input('Wait', {
      controls: Mallet,
      physics: slow,
      fields: {},
      predicts: [Mallet.field.push],
      step() {},
    });
    const { sim, world } = await simulatedGame(catalog({ Puck, Mallet, Wait }), { grid: GRID }, { quiet: true });
    world.create(Puck);
    await sim.tick();
    expect(JSON.stringify(sim.logs, (_, value) => (value instanceof Error ? value.message : value))).toContain(
      'load the engine first',
    );
  });
});

describe('a declaration', () => {
  const { Disc, Puck, Mallet, Push, hockey, disc } = puckGame();
  const empty = physics({ create() {}, step() {} });
  const body = (shape, ...fields) => empty.body(shape, { ...disc, fields });
  const steer = (given, options = {}) =>
    input('Steer', {
      controls: Mallet,
      physics: given,
      fields: {},
      predicts: [Mallet.field.push],
      step() {},
      ...options,
    });
  const serve = (entries) => replicatedRoom(catalog({ Puck, Mallet, ...entries }), { grid: GRID });
  const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
  const Spy = archetype('Spy', {
    ...server,
    fields: { plan: field(codec.u8).owner(), squad: field(codec.u8).team(), notes: codec.str(2000) },
  });
  const Dust = archetype('Dust', { fields: { size: codec.u8 } });
  const { position } = Disc.field;
  const ofSpy = { controls: Spy, predicts: [Spy.field.plan] };

  it.for([
    [/step must be a function/, () => physics({ create() {} })],
    [/destroy/, () => physics({ create() {}, step() {}, destroy() {} })],
    [/remove must be a function/, () => empty.body(Puck, { ...disc, remove: undefined, fields: [position] })],
    [/by their tokens/, () => body(Puck, 'position')],
    [/different names/, () => body(Puck, position, position)],
    [/an archetype or a mixin/, () => body('Puck', position)],
    [/what physics\(\) returns/, () => steer({})],
    [/no bodies/, () => serve({ Steer: steer(empty) })],
    [/Spy.*add it/, () => serve({ Steer: steer(body(Spy, Spy.field.plan)) })],
    [/Puck has no such field/, () => serve({ Steer: steer(body(Puck, Mallet.field.push)) })],
    [/more than one body/, () => serve({ Steer: steer(hockey.body(Disc, { ...disc, fields: [position] })) })],
    [/Dust.*replicate it/, () => serve({ Dust, Steer: steer(body(Dust, Dust.field.size)) })],
    [/Spy.plan.*private/, () => serve({ Spy, Steer: steer(body(Spy, Spy.field.plan)) })],
    [/Spy.squad.*private/, () => serve({ Spy, Steer: steer(body(Spy, Spy.field.squad)) })],
    [/datagramTooLarge/, () => serve({ Spy, Steer: steer(body(Spy, Spy.field.notes)) })],
    [/one rate/, () => serve({ Spy, Push, Steer: steer(hockey, { ...ofSpy, rate: 30 }) })],
    [/make them one input/, () => serve({ Push, Steer: steer(hockey) })],
    [/give both the same one/, () => serve({ Spy, Push, Steer: steer(body(Puck, position), ofSpy) })],
  ])('is refused with %s', ([message, declare]) => {
    expect(declare).toThrow(message);
  });

  it('lets an older client play if the bodies are the same, and names the cause if not', async () => {
    const Hat = mixin('Hat', { ...server, extends: [Puck], fields: { hat: codec.u8 } });
    const { sim, world } = await simulatedGame(catalog({ Puck, Mallet, Push, Hat }), { grid: GRID });
    await expect(sim.join({ catalog: puckGame({ extraField: true }).game })).rejects.toThrow(/physics of Push.*fuel/);

    const older = puckGame();
    const [client, tool] = [await sim.join({ catalog: older.game, latency: 100 }), await sim.join({ catalog: null })];
    const mallet = world.create(Mallet);
    world.control(sim.playerOf(client), mallet);
    world.control(sim.playerOf(tool), world.create(Mallet, { position: { x: 0, y: 5 } }));
    const me = client.predict(older.Push);
    await frames(sim, 1000, () => me.update(PUSH));
    expect(me.state.position.x).toBeGreaterThan(mallet.position.x);
    expect([mallet.position.x > 1, tool.status]).toEqual([true, 'connected']);
  });
});
