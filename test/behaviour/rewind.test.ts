import { archetype, catalog, codec, command, field, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { BAD_LINK, frames, GRID, stepsOf } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const Target = archetype('Target', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    position: field(codec.pos2).motion({ teleport: 30 }),
    facing: codec.angle(16),
    steps: codec.u16,
    odd: codec.bool,
    size: codec.f32,
  },
});
const { position, facing, steps, odd, size } = Target.field;
const Look = rpc('Look', {
  fields: { at: codec.entityRef },
  reply: { x: codec.f64 },
  rewinds: [position, facing, steps, odd],
});
const game = catalog({ Target, Look });

/** The target goes one unit each tick, so a distance is an age. */
async function start(limits = {}, options = {}) {
  const { sim, room, world } = await simulatedGame(game, { grid: GRID, limits }, options);
  const target = world.create(Target);
  room.onTick = () => {
    target.position.x++;
    target.facing += 1;
    target.odd = ++target.steps % 2 === 1;
  };
  const client = await sim.join({ latency: 200 });
  await sim.advance(1510);
  const look = (at, read) => {
    const stop = room.handle(Look, async ({ asSeen }, { at }) => ({ x: await read(asSeen, at) }));
    return sim.until(client.call(Look, { at }).finally(stop)).then(({ x }) => x);
  };
  return { sim, world, client, target, look, copy: client.world.get(target.netId) };
}

const NOTHING = -999;
/** To a tenth, since a segment is off by a little. */
const ageInTicks = (asSeen, target) => Math.round(Math.abs(target.position.x - asSeen(target, position).x) * 10) / 10;

describe('asSeen()', () => {
  it.each([1, 2 ** 31 - 35, 2 ** 32 - 35])('reads what the sender drew, from tick %d on', async (firstTick) => {
    const { sim, client, copy, look } = await start({}, { firstTick });
    client.smooth(copy).facing;
    for (let i = 0; i < 4; i++) {
      await sim.advance(213);
      const { x } = client.smooth(copy).position;
      expect(await look(copy, (asSeen, at) => asSeen(at, position).x)).toBeCloseTo(x, 1);
      const drawn = client.smooth(copy).facing;
      expect(await look(copy, (asSeen, at) => asSeen(at, facing))).toBeCloseTo(drawn, 1);
    }
  });

  it.each([
    [{}, 15],
    [{ rewindAge: 0.2 }, 4],
    [{ rewindAge: 0 }, 0],
  ])('gives a client that claims an old time no more than the cap of %o', async (limits, ticks) => {
    const { client, copy, look } = await start(limits);
    for (const renderTick of [client.tick - 20, 0, -1e6, client.tick + 2 ** 31 + 100]) {
      Object.defineProperty(client.clock, 'renderTick', { value: renderTick, configurable: true });
      expect(await look(copy, ageInTicks)).toBe(ticks);
    }
  });

  it('finds no fraction in an integer or a boolean', async () => {
    const { copy, look } = await start();
    await look(copy, (asSeen, at) => {
      const { x } = asSeen(at, position);
      expect(x % 1).toBeGreaterThan(0);
      expect([asSeen(at, steps), asSeen(at, odd)]).toEqual([Math.floor(x), Math.floor(x) % 2 === 1]);
      return 0;
    });
  });

  it('gives the present to a client that claims the future', async () => {
    const { client, copy, look } = await start();
    Object.defineProperty(client.clock, 'renderTick', { value: client.tick + 1000 });
    expect(await look(copy, ageInTicks)).toBe(0);
  });

  it('holds a handler that asks late to the cap', async () => {
    const { sim, copy, look } = await start({ rewindAge: 0.5 });
    const age = await look(copy, async (asSeen, at) => {
      await new Promise((resolve) => sim.room.clock.setTimeout(resolve, 2000));
      return ageInTicks(asSeen, at);
    });
    expect(age).toBe(10);
  });

  it('finds nothing of an entity that has moved faster than its teleport speed since', async () => {
    const { sim, client, target, copy, look } = await start();
    sim.room.onTick = undefined;
    const xOf = (asSeen, at) => asSeen(at, position)?.x ?? NOTHING;
    target.position.x = 1000;
    Object.defineProperty(client.clock, 'renderTick', { value: sim.room.world.tick - 0.5, configurable: true });
    expect(await look(copy, xOf)).toBe(NOTHING);
    Object.defineProperty(client.clock, 'renderTick', { value: client.tick + 1000 });
    expect(await look(copy, xOf)).toBe(1000);
    const justMoved = (asSeen, at) => {
      at.position.x = 0;
      return asSeen(at, steps) ?? NOTHING;
    };
    expect(await look(copy, justMoved)).toBe(NOTHING);
  });

  it('finds nothing of an entity before its creation, not even of the last one in its place', async () => {
    const { sim, world, target, look } = await start();
    sim.room.onTick = undefined;
    world.delete(target);
    await sim.tick(2);
    const next = world.create(Target, { position: { x: -7, y: 0 } });
    const xOfNext = (asSeen) => asSeen(next, position)?.x ?? NOTHING;
    expect(await look(null, xOfNext)).toBe(NOTHING);
    await sim.advance(100);
    expect(await look(null, xOfNext)).toBe(-7);
    expect(await look(null, (asSeen) => asSeen(world.create(Target), position)?.x ?? NOTHING)).toBe(NOTHING);
  });

  it('names the fix for a field that no message rewinds', async () => {
    const { copy, look } = await start();
    await look(copy, (asSeen, at) => {
      expect(() => asSeen(at, size)).toThrow(/Target\.size.*rewinds/);
      return 0;
    });
  });
});

describe('what a sender has seen', () => {
  const server = { replicated: 'reliable', propagates: 'serverAuthoritative' };
  const Ghost = archetype('Ghost', {
    ...server,
    fields: { at: field(codec.pos2).position(), hidden: field(codec.f64).notSent(), friend: codec.entityRef },
  });
  const Rock = archetype('Rock', { ...server, fields: { size: codec.u8 } });
  const Kite = archetype('Kite', {
    replicated: 'reliable',
    propagates: 'ownershipBased',
    fields: { at: field(codec.pos2).position({ teleport: 10 }) },
  });
  const rewinds = [Ghost.field.at, Ghost.field.hidden, Ghost.field.friend, Kite.field.at];
  const Peek = command('Peek', { fields: { tick: codec.u32 }, rewinds });
  const haunted = catalog({ Ghost, Rock, Kite, Peek });

  it.each([1, 2, 3])('is what its client had on that tick, however views change (seed %d)', async (seed) => {
    const { sim, room, world } = await simulatedGame(haunted, { grid: GRID, viewRadius: 40 }, { seed });
    const [client, other] = [await sim.join({ latency: 200 }), await sim.join()];
    const player = sim.playerOf(client);
    const pick = (items) => items[Math.floor(sim.random() * items.length)];
    const spot = () => ({ x: sim.random() * 160, y: sim.random() * 20 });
    const area = world.createArea('cellar');
    const changes = [
      () => world.create(Ghost, { at: spot() }),
      () => world.setView(player, { centre: spot() }),
      () => world.setTeam(player, pick([1, 2, null])),
      () => world.move(player, pick([area, null])),
      (ghost) => world.delete(ghost),
      (ghost) => (ghost.at = spot()),
      (ghost) => (ghost.at = spot()),
      (ghost) => world.move(ghost, pick([area, null])),
      (ghost) => world.transfer(ghost, pick([player, sim.playerOf(other), null, null])),
      (ghost) => world.showTo(ghost, pick(['everyone', 'everyone', 'owner', { team: 1 }, () => world.tick % 7 < 3])),
    ];
    for (let i = 0; i < 40; i++) changes[0]();
    room.onTick = () => {
      for (let i = 0; i < 4; i++) pick(changes)(pick([...world.query(Ghost)]));
    };
    const had = new Map<number, number[]>();
    const counts = { checks: 0, seen: 0, unseen: 0 };
    room.handle(Peek, ({ seen, asSeen }, { tick }) => {
      const expected = [...world.query(Ghost)].filter(({ netId }) => had.get(tick).includes(netId));
      const ids = (entities) => [...entities].map(({ netId }) => netId);
      expect(ids(seen(Ghost))).toEqual(ids(expected));
      expect(ids([...world.query(Ghost)].filter((ghost) => asSeen(ghost, Ghost.field.at)))).toEqual(ids(expected));
      counts.checks++;
      counts.seen += expected.length;
      counts.unseen += world.query(Ghost).count - expected.length;
    });
    await sim.advance(500);
    for (let i = 0; i < 150; i++) {
      await sim.tick();
      const { tick } = client;
      had.set(
        tick,
        Array.from(client.world.query(Ghost), ({ netId }) => netId),
      );
      Object.defineProperty(client.clock, 'renderTick', { value: tick + 0.5, configurable: true });
      client.send(Peek, { tick });
    }
    await sim.advance(500);
    expect(counts.checks).toBe(150);
    expect(Math.min(counts.seen, counts.unseen)).toBeGreaterThan(500);
  });

  it('has no entity in it that they were not shown, and has a field that is not sent as the room had it', async () => {
    const { sim, room, world } = await simulatedGame(haunted, { grid: GRID });
    const client = await sim.join({ latency: 200 });
    const [rock, secret] = [world.create(Rock), world.create(Rock, {}, { visibleTo: 'owner' })];
    const ghosts = [rock, secret].map((friend) => world.create(Ghost, { friend }));
    room.onTick = () => (ghosts[0].hidden = world.tick);
    await sim.advance(1000);
    let got: unknown[];
    room.handle(Peek, ({ seen, asSeen }) => {
      const friends = ghosts.map((ghost) => asSeen(ghost, Ghost.field.friend)?.netId);
      got = [[...seen(Rock)].map(({ netId }) => netId), friends, asSeen(ghosts[0], Ghost.field.hidden)];
    });
    const { renderTick } = client.clock;
    client.send(Peek, { tick: 0 });
    await sim.advance(300);
    expect(got).toEqual([[rock.netId], [rock.netId, undefined], expect.closeTo(renderTick, 2)]);
  });

  it("has an owner's steps in it though they arrive in bunches, and the sender's own at once", async () => {
    const { sim, room, world } = await simulatedGame(haunted, { grid: GRID });
    const [owner, watcher] = [await sim.join(BAD_LINK), await sim.join()];
    const kite = world.create(Kite, {}, { owner: sim.playerOf(owner) });
    await sim.advance(1000);
    const ages = new Map([owner, watcher].map((client) => [sim.playerOf(client), []]));
    room.handle(Peek, ({ player, asSeen }) => void ages.get(player).push(kite.at.x - asSeen(kite, Kite.field.at).x));
    await frames(sim, 5000, (frame) => {
      owner.world.get(kite.netId).override(Kite.field.at, { x: (frame * 9) / 60, y: 0 });
      if (frame % 10 === 0) for (const client of [owner, watcher]) client.send(Peek, { tick: 0 });
    });
    await sim.advance(1000);
    const [own, watched] = ages.values();
    expect([own, watched.length]).toEqual([new Array(30).fill(0), 30]);
    expect(Math.max(...watched)).toBeGreaterThan(0.4);
  });

  it("glides across the gaps between an owner's writes, as a watcher does", async () => {
    const { sim, room, world } = await simulatedGame(haunted, { grid: GRID });
    const [owner, watcher] = [await sim.join({ jitter: 60 }), await sim.join({ latency: 100, jitter: 150 })];
    const kite = world.create(Kite, {}, { owner: sim.playerOf(owner) });
    const [own, copy] = await sim.advance(3000).then(() => [owner, watcher].map(({ world }) => world.get(kite.netId)));
    const [drawn, seen, newest] = [[], [], []];
    room.handle(Peek, ({ asSeen }) => void seen.push(asSeen(kite, Kite.field.at).x));
    room.onTick = () => void newest.push(kite.at.x);
    await frames(sim, 4000, (frame) => {
      own.override(Kite.field.at, { x: frame / 10, y: 0 });
      const { x } = watcher.smooth(copy).at;
      if (frame < 30 || frame % 4 !== 0) return;
      drawn.push(x);
      watcher.send(Peek, { tick: 0 });
    });
    expect(stepsOf(newest).filter((step) => step === 0).length).toBeGreaterThan(5);
    await sim.advance(1000);
    expect(seen).toEqual(drawn.map((x) => expect.closeTo(x, 9)));
  });

  it('waits in a gap that is longer than the render delay, as that watcher does', async () => {
    const { sim, room, world } = await simulatedGame(haunted, { grid: GRID });
    const [owner, watcher] = [await sim.join(), await sim.join({ latency: 60 })];
    const kite = world.create(Kite, {}, { owner: sim.playerOf(owner) });
    const [own, copy] = await sim.advance(1000).then(() => [owner, watcher].map(({ world }) => world.get(kite.netId)));
    const [xs, drawn, errors] = [[], [], []];
    room.handle(Peek, ({ asSeen }) => void errors.push(Math.abs(asSeen(kite, Kite.field.at).x - drawn[errors.length])));
    await frames(sim, 3000, (frame) => {
      // A step of 1 on every fourth tick.
      if (frame % 12 === 0) own.override(Kite.field.at, { x: frame / 12, y: 0 });
      const { x } = watcher.smooth(copy).at;
      xs.push(x);
      if (frame < 30 || frame % 5 !== 0) return;
      drawn.push(x);
      watcher.send(Peek, { tick: 0 });
    });
    await sim.advance(500);
    expect(errors).toHaveLength(30);
    expect(Math.max(...errors)).toBeLessThan(0.01);
    // Nothing else is sent, so the clock skips each silence, and must not take the kite with it.
    expect(Math.max(...stepsOf(xs.slice(30)))).toBeLessThan(0.25);
  });
});
