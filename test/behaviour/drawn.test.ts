import {
  archetype,
  catalog,
  codec,
  command,
  dictionaryOf,
  event,
  field,
  listOf,
  local,
  mixin,
  Player,
} from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { frames, GRID, stepsOf } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Bullet = archetype('Bullet', {
  ...server,
  fields: {
    position: field(codec.pos2).position(),
    hot: codec.bool,
    target: codec.entityRef,
    marks: listOf(codec.entityRef),
    notes: dictionaryOf(codec.u8, codec.u8),
    secret: field(codec.f32).owner(),
  },
});
const Look = mixin('Look', { extends: [Bullet], fields: { sprite: local(() => 'none') } });
const Ball = archetype('Ball', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  clientCreates: 4,
  fields: { x: codec.f32, lit: codec.bool },
});
const Door = archetype('Door', { replicated: 'reliable', propagates: 'toGameOnly', fields: { open: codec.bool } });
const Spark = archetype('Spark', { fields: { size: codec.u8 } });
const Exploded = event('Exploded', { fields: { bullet: codec.entityRef } });
const Aim = command('Aim', { fields: { at: codec.entityRef } });
const game = catalog({ Bullet, Look, Ball, Door, Spark, Exploded, Aim });

async function start(link = {}) {
  const { sim, room, world } = await simulatedGame(game, { grid: GRID });
  const client = await sim.join({ latency: 100, ...link });
  client.drawn.get(0);
  await sim.advance(1000);
  /** Runs until the newest state has what was just written, and the drawn world has not. */
  const untilNewest = async () => {
    const { tick } = world;
    await sim.until(() => client.tick >= tick);
  };
  return { sim, room, world, client, untilNewest };
}

/** Binds a shape, and keeps what an engine would have. */
function stage(client, shape) {
  const made = { live: new Set<{ netId: number; x?: number }>(), created: 0, destroyed: 0 };
  const unbind = client.drawn.bind(shape, {
    create({ netId }) {
      const object = { netId };
      made.created++;
      made.live.add(object);
      return object;
    },
    update(object, { position }) {
      object.x = position?.x;
    },
    destroy(object) {
      made.destroyed += Number(made.live.delete(object)) || NaN;
    },
  });
  return Object.assign(made, { unbind, netIds: () => [...made.live].map(({ netId }) => netId).sort() });
}
const netIdsOf = (query) => [...query].map(({ netId }) => netId).sort();

describe('the drawn world', () => {
  it.each([
    ['reliable position()', 'reliable', field(codec.pos2).position()],
    ['unreliable position()', 'unreliable', field(codec.pos2).position()],
    ['motion()', 'reliable', field(codec.pos2).motion()],
  ] as const)('has a %s move from its first frame to its end', async (_, replicated, position) => {
    const Shot = archetype('Shot', { ...server, replicated, fields: { position } });
    const { sim, room, world } = await simulatedGame(catalog({ Shot }), { grid: GRID });
    const client = await sim.join({ latency: 100 });
    const shots = client.drawn.query(Shot);
    await frames(sim, 1000, () => shots.count);
    let shot = null;
    room.onTick = () => {
      if (!shot) shot = world.create(Shot);
      else if (shot.exists && ++shot.position.x === 10) world.delete(shot);
    };
    const xs = [];
    await frames(sim, 1000, () => xs.push(...[...shots].map(({ position }) => position.x)));
    expect(xs).toHaveLength(30);
    expect(xs[0]).toBeLessThan(0.34);
    expect(xs.at(-1)).toBeGreaterThan(9.65);
    for (const step of stepsOf(xs)) expect(step).toBeCloseTo(1 / 3, 1);
  });

  it('tells of enters, changes, events and leaves in order, each at its tick', async () => {
    const { sim, room, world, client } = await start();
    const heard = [];
    const hear = (what) => heard.push([what, Math.floor(client.clock.renderTick) - first]);
    client.drawn.onEnter(Bullet, () => hear('enter'));
    client.drawn.onChange(Bullet, (bullet, fields) => hear(`${fields} ${bullet.hot}`));
    client.drawn.on(Exploded, ({ bullet }) => hear(`exploded at ${bullet.is(Bullet) && bullet.position.x}`));
    client.drawn.onLeave(Bullet, (bullet, reason) => hear(`${reason} ${bullet.hot}`));
    const first = world.tick;
    let bullet = null;
    const script = [
      () => (bullet = world.create(Bullet, { position: { x: 4, y: 0 } })),
      () => (bullet.hot = true),
      () => {
        room.emit(Exploded, { bullet }, 'everyone');
        world.create(Bullet);
        world.delete(bullet);
      },
    ];
    room.onTick = () => script[world.tick - first]?.();
    await frames(sim, 600, () => client.update());
    expect(heard).toEqual([
      ['enter', 0],
      ['hot true', 1],
      ['enter', 2],
      ['exploded at 4', 2],
      ['deleted true', 2],
    ]);
  });

  it('tells listeners of a game that never reads it', async () => {
    const { sim, world, client } = await start();
    const entered = vi.fn();
    client.drawn.onEnter(Bullet, entered);
    world.create(Bullet);
    await sim.advance(200);
    expect(entered).toHaveBeenCalledOnce();
  });

  it('has references, collections, families and owners of the render time', async () => {
    const { sim, world, client, untilNewest } = await start();
    const [bullet, other] = [world.create(Bullet), world.create(Bullet)];
    await sim.advance(400);
    const [view, otherView] = [bullet, other].map(({ netId }) => client.smooth(client.world.get(netId)));
    const edits = [];
    view.notes.onChange((edit) => edits.push(edit));
    const read = () => [view.target, [...view.marks], [...view.notes], view.parent, otherView.children, view.secret];
    bullet.target = other;
    bullet.marks.add(other);
    bullet.notes.set(1, 2);
    bullet.secret = 7;
    world.attach(bullet, other);
    world.transfer(other, sim.playerOf(client));
    await untilNewest();
    expect(client.world.get(bullet.netId).isMine).toBe(true);
    expect([...read(), view.owner, view.isMine, edits]).toEqual([null, [], [], null, [], undefined, null, false, []]);
    await sim.advance(200);
    expect(read()).toEqual([otherView, [otherView], [[1, 2]], otherView, [view], 7]);
    expect(view.target).toBe(client.drawn.get(other.netId));
    expect(view.owner).toBe(client.smooth(client.player));
    expect(edits.at(-1)).toEqual({ op: 'set', key: 1, value: 2 });
    expect(view.toJSON()).toEqual(client.world.get(bullet.netId).toJSON());
  });

  it('keeps a deleted entity, its local fields and references to it, until its leave is drawn', async () => {
    const { sim, room, world, client, untilNewest } = await start();
    const target = world.create(Bullet, { hot: true });
    const { netId } = world.create(Bullet, { target });
    await sim.advance(400);
    const handle = client.world.get(target.netId);
    const [view, holder] = [client.smooth(handle), client.drawn.get(netId)];
    const changes = [];
    client.drawn.onChange(Bullet, (_, fields) => changes.push(fields));
    const aimed = vi.fn();
    room.handle(Aim, (_, { at }) => aimed(at));
    handle.sprite = 'flame';
    client.send(Aim, { at: view });
    await sim.advance(200);
    expect(aimed).toHaveBeenCalledWith(target);
    world.delete(target);
    await untilNewest();
    expect([handle.exists, view.exists, view.hot, view.sprite]).toEqual([false, true, true, 'flame']);
    expect(holder.target).toBe(client.smooth(handle));
    await sim.advance(200);
    expect([view.exists, holder.target, changes]).toEqual([false, null, [['sprite'], ['target']]]);
    expect(() => client.smooth(handle)).toThrow(ReferenceError);
    expect(() => view.sprite).toThrow(ReferenceError);
  });

  it('jumps over a teleport of any length, on its tick', async () => {
    const { sim, world, client } = await start();
    const bullet = world.create(Bullet);
    await sim.advance(400);
    const view = client.drawn.query(Bullet).first();
    const { tick } = world;
    world.teleport(bullet, { x: 1, y: 0 });
    await frames(sim, 400, () => expect(view.position.x).toBe(Number(client.clock.renderTick >= tick)));
    expect(view.position.x).toBe(1);
  });

  it('shows and hides team fields at the render time', async () => {
    const Unit = archetype('Unit', { ...server, fields: { ammo: field(codec.u8).team() } });
    const { sim, world } = await simulatedGame(catalog({ Unit }));
    const [client, mate] = [await sim.join({ latency: 100 }), await sim.join()];
    world.create(Unit, { ammo: 5 }, { owner: sim.playerOf(mate) });
    world.setTeam(sim.playerOf(mate), 'red');
    await sim.advance(400);
    const view = client.drawn.query(Unit).first();
    for (const [team, before, after] of [
      ['red', undefined, 5],
      ['blue', 5, undefined],
    ] as const) {
      await sim.advance(1000);
      const { tick } = world;
      world.setTeam(sim.playerOf(client), team);
      await frames(sim, 400, () => expect(view.ammo).toBe(client.clock.renderTick < tick ? before : after));
      expect(view.ammo).toBe(after);
    }
  });

  it('gives the first state of an entity that is not drawn yet', async () => {
    const { world, client, untilNewest } = await start();
    const { netId } = world.create(Bullet, { hot: true, position: { x: 3, y: 0 } });
    await untilNewest();
    expect(client.drawn.get(netId)).toBeUndefined();
    expect(client.smooth(client.world.get(netId))).toMatchObject({ hot: true, position: { x: 3 } });
  });

  it('keeps apart two holders of a slot, and two visits of one entity', async () => {
    const { sim, world, client } = await start({ latency: 100, jitter: 150 });
    const made = stage(client, Bullet);
    const kept = world.create(Bullet);
    const slots = new Set();
    for (let round = 0; round < 20; round++) {
      const bullet = world.create(Bullet);
      slots.add(bullet.netId % 2 ** 22);
      world.showTo(kept, round % 2 ? 'everyone' : 'owner');
      await sim.tick();
      world.delete(bullet);
      expect(made.netIds()).toEqual([...new Set(made.netIds())]);
    }
    await sim.advance(1000);
    expect(slots.size).toBeLessThan(20);
    expect(made).toMatchObject({ created: 30, destroyed: 29 });
    expect(made.netIds()).toEqual([kept.netId]);
  });
});

describe("a client's own", () => {
  it('entities are drawn at once, and once', async () => {
    const { sim, client } = await start();
    const [balls, sparks] = [stage(client, Ball), stage(client, Spark)];
    const [ball, spark] = [client.world.create(Ball, { x: 5 }), client.world.create(Spark, { size: 2 })];
    const view = client.drawn.query(Ball).first();
    expect([view.x, client.drawn.query(Spark).first().size]).toEqual([5, 2]);
    await frames(sim, 500, () => expect(view.x).toBe(5));
    await client.world.confirmed(ball);
    expect(client.drawn.get(ball.netId)).toBe(view);
    client.world.delete(spark);
    expect([balls, sparks]).toMatchObject([
      { created: 1, destroyed: 0 },
      { created: 1, destroyed: 1 },
    ]);
  });

  it('value is not drawn going back when the server agrees, or takes the entity', async () => {
    const { sim, world, client } = await start();
    const [door, ball] = [world.create(Door), world.create(Ball, {}, { owner: sim.playerOf(client) })];
    await sim.advance(400);
    const [doorView, ballView] = [client.drawn.query(Door).first(), client.drawn.query(Ball).first()];
    doorView.override(Door.field.open, true);
    ballView.override(Ball.field.x, 9);
    ballView.override(Ball.field.lit, true);
    await sim.advance(300);
    door.open = true;
    world.transfer(ball, null);
    await frames(sim, 500, () => expect([doorView.open, ballView.x, ballView.lit]).toEqual([true, 9, true]));
    door.open = ball.lit = false;
    await sim.advance(400);
    expect([doorView.open, ballView.lit]).toEqual([false, false]);
  });
});

describe('a binding', () => {
  it('is updated once for each update of the game, or else by itself, and destroys what remains as it ends', async () => {
    const { sim, world, client } = await start();
    const bullet = world.create(Bullet);
    await sim.advance(400);
    const made = stage(client, Bullet);
    const update = vi.fn();
    client.drawn.bind(Bullet, { create() {}, update });
    await frames(sim, 1000, () => client.update());
    expect(update).toHaveBeenCalledTimes(60);
    bullet.position.x = 2;
    await sim.advance(400);
    expect([...made.live]).toEqual([{ netId: bullet.netId, x: 2 }]);
    made.unbind();
    world.delete(bullet);
    await sim.advance(400);
    expect(made).toMatchObject({ created: 1, destroyed: 1 });
  });

  it('that throws disturbs no other, and is not asked to destroy what it did not create', async () => {
    const error = vi.fn();
    const { sim, world, client } = await start({ log: { error, warn() {} } });
    const fail = () => {
      throw new Error('broken');
    };
    const destroy = vi.fn();
    client.drawn.bind(Bullet, { create: fail, destroy });
    client.drawn.bind(Bullet, { create() {}, update: fail, destroy: fail });
    const made = stage(client, Bullet);
    const bullets = [world.create(Bullet), world.create(Bullet)];
    await sim.advance(400);
    expect([...made.live].map(({ x }) => x)).toEqual([0, 0]);
    for (const bullet of bullets) world.delete(bullet);
    await sim.advance(400);
    expect(made).toMatchObject({ created: 2, destroyed: 2 });
    expect(destroy).not.toHaveBeenCalled();
    expect(error).toHaveBeenCalled();
  });

  it('loses and doubles nothing in a hidden tab, where timers do not run', async () => {
    const { sim, room, world, client } = await start();
    const made = stage(client, Bullet);
    client.runtime.loop.stop();
    room.onTick = () => {
      const bullets = world.query(Bullet);
      for (const bullet of bullets) bullet.position.x++;
      if (bullets.count === 5) world.delete(bullets.first());
      world.create(Bullet);
    };
    for (let second = 0; second < 20; second++) {
      await sim.advance(1000);
      expect(made.created).toBeGreaterThan(second * 20);
    }
    room.onTick = undefined;
    await sim.advance(400);
    client.update();
    expect(made).toMatchObject({ created: 400, destroyed: 395 });
    expect(made.netIds()).toEqual(netIdsOf(world.query(Bullet)));
  });

  it('keeps its objects over a dropped connection', async () => {
    const { sim, world, client } = await start();
    const made = stage(client, Bullet);
    const [kept, lost] = [world.create(Bullet), world.create(Bullet)];
    await sim.advance(400);
    sim.link(client).drop(1500);
    world.delete(lost);
    world.create(Bullet);
    kept.position.x = 50;
    await frames(sim, 5000, () => {
      client.update();
      expect([0, 50]).toContain([...made.live][0].x);
    });
    expect(made).toMatchObject({ created: 3, destroyed: 1 });
    expect([...made.live].map(({ x }) => x)).toEqual([50, 0]);
  });

  it('hears of all that had arrived when the client leaves', async () => {
    const { sim, world, client, untilNewest } = await start({ latency: 0 });
    const made = stage(client, Bullet);
    world.create(Bullet);
    await untilNewest();
    client.session.leave();
    await sim.until(() => client.status === 'closed');
    expect(made.created).toBe(1);
    expect(client.drawn.query(Bullet).first().position.x).toBe(0);
  });

  it('goes with its client to another room, and back into one after a deploy', async () => {
    const Chest = archetype('Chest', { ...server, saved: true, fields: { gold: codec.u8 } });
    class Place extends replicatedRoom(catalog({ Bullet, Spark, Exploded, Chest }), { grid: GRID }) {
      static worldOf = () => this.name;
      onCreate() {
        this.world.create(Bullet, { position: { x: this.roomName === 'town' ? 1 : 2, y: 0 } });
      }
      onJoin(client) {
        this.emit(Exploded, { bullet: this.world.query(Bullet).first() }, { player: this.playerOf(client) });
      }
    }
    const rooms = {
      town: Place,
      wild: class extends Place {
        static worldOf = () => 'wild';
      },
    };
    const sim = await simulate(rooms);
    onTestFinished(() => sim.close());
    const client = await sim.join('town', { latency: 100 });
    const [bullets, sparks] = [stage(client, Bullet), stage(client, Spark)];
    const blasts = [];
    client.drawn.on(Exploded, ({ bullet }) => blasts.push(bullet.is(Bullet) && bullet.position.x));
    const players = client.drawn.query(Player);
    client.world.create(Spark);
    await sim.advance(500);
    await sim.until(sim.roomOf(client).travel(sim.playerOf(client), 'wild'));
    await frames(sim, 1500, () => expect([players.count, bullets.live.size, sparks.live.size]).toEqual([1, 1, 1]));
    expect([...bullets.live]).toMatchObject([{ x: 2 }]);
    await sim.deploy({ wild: rooms.wild });
    await frames(sim, 5000, () => expect([players.count, bullets.live.size, sparks.live.size]).toEqual([1, 1, 1]));
    expect(bullets).toMatchObject({ created: 3, destroyed: 2 });
    expect(blasts).toEqual([1, 2, 2]);
  });
});
