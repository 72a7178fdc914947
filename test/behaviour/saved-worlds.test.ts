import { archetype, catalog, codec, mixin, Player, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import type { Store } from '../../src/testing/store.ts';
import { simulated } from '../support/simulation.ts';
import { as, Cart, Chest, game, Item, server, Town } from '../support/town.ts';

const KEY = { kind: 'world', name: 'town' } as const;
const storedIn = (sim: { store: unknown }) => (sim.store as Store).memory.read(KEY);
const kinds = (entities: Iterable<{ toJSON(): Record<string, unknown> }>) =>
  Array.from(entities, (each) => each.toJSON().kind);

describe('a saved world', () => {
  it('is made once, and comes back with what is saved and no more', async () => {
    const sim = await simulated(Town);
    expect(sim.room.restored).toBe(false);
    Object.assign(sim.room.chest, { gold: 7, opens: 3, glow: 'red' });
    sim.room.world.create(Cart);
    await sim.tick(5);
    const { tick } = sim.room.world;
    await sim.restart();
    expect(sim.room.restored).toBe(true);
    expect(sim.room.chests().count).toBe(1);
    expect(sim.room.chest).toMatchObject({ gold: 7, opens: 0, glow: null });
    expect(sim.room.world.query(Cart).count).toBe(0);
    expect(sim.room.world.tick).toBeGreaterThanOrEqual(tick);
  });

  it('turns a join away while its room is full, as a server does, and takes one when a seat is free', async () => {
    const sim = await simulated(Town);
    sim.room.maxClients = 2;
    const [first] = [await sim.join(), await sim.join()];
    await expect(sim.join()).rejects.toMatchObject({ code: 503, message: expect.stringMatching(/full.*\[held]/) });
    await sim.until(first.leave());
    expect((await sim.join()).roomId).toBe(sim.room.roomId);
  });

  it('loses less than a second in a crash, and its tick too', async () => {
    const sim = await simulated(Town);
    for (let ticks = 1; ticks < 24; ticks += 3) {
      for (let i = 0; i < ticks; i++) {
        sim.room.chest.gold = sim.room.world.tick;
        await sim.tick();
      }
      const { tick } = sim.room.world;
      sim.crash();
      await sim.restart();
      expect(tick - sim.room.world.tick).toBeLessThan(20);
      if (ticks > 12) expect(tick - sim.room.chest.gold).toBeLessThan(20);
    }
  });

  it('is committed at once by save()', async () => {
    const sim = await simulated(Town);
    sim.room.chest.gold = 1;
    await sim.room.save();
    sim.room.chest.gold = 2;
    sim.crash();
    await sim.restart();
    expect(sim.room.chest.gold).toBe(1);
  });

  it('keeps the order of queries and of children', async () => {
    const sim = await simulated(Town);
    const { world, chest } = sim.room;
    world.delete(world.create(Item));
    const loose = [1, 2, 3].map((kind) => world.create(Item, { kind }));
    const inside = [4, 5, 6].map((kind) => world.create(Item, { kind }, { parent: chest }));
    await sim.room.save();
    world.delete(loose[0]);
    world.create(Item, { kind: 7 });
    world.attach(inside[0], null);
    world.attach(inside[0], chest);
    await sim.restart();
    expect(kinds(sim.room.chest.children)).toEqual([5, 6, 4]);
    expect(kinds([...sim.room.world.query(Item)].filter((item) => !item.parent))).toEqual([2, 3, 7]);
  });

  it('gives an onCreate that makes its areas and cells the stored ones, once each', async () => {
    class Mapped extends Town {
      onCreate() {
        const { world } = this;
        const pit = world.createCell(world.createArea('cave'), 'pit');
        if (!this.restored) world.create(Item, { kind: 1 }, { scope: pit });
        expect(() => world.createArea('cave')).toThrow('exists already');
      }
    }
    const sim = await simulated(Mapped);
    sim.room.world.createArea('dungeon');
    await sim.restart();
    const { world } = sim.room;
    expect(world.query(Item).first()?.scope).toBe(world.area('cave')?.cell('pit'));
    expect(() => world.createArea('dungeon')).toThrow('exists already');
  });

  it('keeps areas, cells and audiences, and hides what a rule or an unsaved parent hid', async () => {
    const sim = await simulated(Town);
    const { world } = sim.room;
    const cave = world.createArea('cave');
    world.createArea('empty');
    world.deleteScope(world.createArea('gone'));
    world.create(Item, { kind: 1 }, { scope: world.createCell(cave, 'pit') });
    world.create(Item, { kind: 2 }, { visibleTo: { team: 'red' } });
    world.create(Item, { kind: 3 }, { visibleTo: () => true });
    world.create(Item, { kind: 4 }, { parent: world.create(Cart) });
    world.create(Item, { kind: 5 });
    await sim.restart();
    const after = sim.room.world;
    expect(['cave', 'empty', 'gone'].map((name) => after.area(name)?.name)).toEqual(['cave', 'empty', undefined]);
    expect(Array.from(after.query(Item), (item) => item.scope?.name)).toEqual(['pit', ...Array(4).fill(undefined)]);
    const ann = await sim.join();
    expect(kinds(ann.world.query(Item))).toEqual([5]);
    after.setTeam(sim.playerOf(ann), 'red');
    await sim.settle();
    expect(kinds(ann.world.query(Item)).sort()).toEqual([2, 5]);
  });

  it('tells a listener that onCreate adds of what was loaded, once', async () => {
    class Lit extends Town {
      heard = 0;
      early = 0;
      readonly stop = this.world.onCreate(Chest, () => void this.early++);
      onCreate() {
        this.world.onCreate(Chest, (chest) => {
          chest.glow = `lit ${++this.heard}`;
        });
        super.onCreate();
      }
    }
    const sim = await simulated(Lit);
    await sim.restart();
    sim.room.world.onCreate(Chest, () => expect.unreachable());
    expect([sim.room.chest.glow, sim.room.heard, sim.room.early]).toEqual(['lit 1', 1, 1]);
    expect(sim.room.stats.errors).toBe(0);
  });

  it('is not stored half made', async () => {
    class Failing extends Town {
      async onCreate() {
        super.onCreate();
        await new Promise((resolve) => this.clock.setTimeout(resolve, 3000));
        throw new Error('no map');
      }
    }
    const sim = await simulate({ town: Failing }, { quiet: true, patience: 1 });
    await expect(sim.open('town')).rejects.toThrow('no map');
    expect(await sim.store.names('world')).toEqual([]);
    await sim.close();
  });

  it('stays in proportion to what it holds, across restarts, and a commit to what changed', async () => {
    const sim = await simulated(Town);
    const size = async () => (await storedIn(sim)).segments.reduce((sum, { bytes }) => sum + bytes.length, 0);
    for (let kind = 0; kind < 2000; kind++) sim.room.world.create(Item, { kind });
    await sim.room.save();
    const whole = await size();
    let [largest, costliest] = [0, 0];
    for (let round = 0; round < 400; round++) {
      if (round % 50 === 49) await sim.restart();
      const items = [...sim.room.world.query(Item)];
      for (let i = 0; i < 20; i++) items[Math.floor(sim.random() * items.length)].kind = round;
      sim.room.world.delete(items[round]);
      sim.room.world.create(Item);
      const before = sim.room.stats.commits.bytes;
      await sim.tick();
      await sim.room.save();
      costliest = Math.max(costliest, sim.room.stats.commits.bytes - before);
      largest = Math.max(largest, await size());
    }
    expect(largest).toBeLessThan(6 * whole);
    expect(costliest).toBeLessThan(whole / 20);
    const last = kinds(sim.room.world.query(Item));
    await sim.restart();
    expect(kinds(sim.room.world.query(Item))).toEqual(last);
    for (const item of sim.room.world.query(Item)) sim.room.world.delete(item);
    await sim.room.save();
    expect(await size()).toBeLessThan(whole);
  });
});

describe('a room whose catalog saves', () => {
  it('does not start without the hooks that apply', async () => {
    class NoAccounts extends replicatedRoom(game) {
      static worldOf = () => 'town';
    }
    await expect(simulate(replicatedRoom(game))).rejects.toThrow('give the room a static worldOf');
    await expect(simulate(NoAccounts)).rejects.toThrow('give the room accountOf');
  });

  it.each([undefined, '', 'a\0b', 'x'.repeat(257), '\ud800', {}, 1.5])('refuses the world name %j', async (name) => {
    class Named extends Town {
      static worldOf = () => name as string;
    }
    await expect(simulate(Named)).rejects.toThrow('worldOf() gives null or a name');
  });

  it('refuses a saved entity that is made before the world is loaded', async () => {
    class Eager extends Town {
      readonly first = this.world.create(Item);
    }
    await expect(simulate(Eager, { quiet: true })).rejects.toThrow('Item was made before the world was loaded');
  });

  it('refuses a promise to save that nothing keeps', () => {
    const Kept = mixin('Kept', { saved: true, fields: { n: codec.u8 } });
    const Rock = archetype('Rock', { ...server, includes: [Kept], fields: { size: codec.u8 } });
    expect(() => replicatedRoom(catalog({ Rock }))).toThrow('Kept: no archetype that has this mixin is saved');
    expect(() => replicatedRoom(catalog({ Player, Pay: rpc('Pay', { durable: true }) }))).toThrow('Pay: it is durable');
  });
});

describe('a database that fails', () => {
  it('lets play go on, and catches up', async () => {
    const sim = await simulated(Town);
    const [ann, bob] = [await sim.join(as('ann')), await sim.join(as('bob'))];
    sim.store.down = true;
    sim.playerOf(bob).gold = 3;
    sim.room.chest.gold = 107;
    await bob.leave();
    await sim.advance(25_000);
    expect(ann.status).toBe('connected');
    expect(sim.room.stats.commits.ageMilliseconds).toBeGreaterThan(25_000);
    sim.store.down = false;
    await sim.advance(1000);
    expect(sim.room.stats.commits.ageMilliseconds).toBeLessThan(1000);
    sim.crash();
    await sim.restart();
    expect(sim.room.chest.gold).toBe(107);
    expect(sim.playerOf(await sim.join(as('bob'))).gold).toBe(3);
  });

  it('closes the room after limits.storageOutage, with the cause in the log', async () => {
    const sim = await simulated(Town, { quiet: true });
    const ann = await sim.join(as('ann'));
    const { room } = sim;
    sim.store.down = true;
    const saved = room.save().catch((error) => error.code);
    await sim.advance(31_000);
    expect(await saved).toBe('unavailable');
    expect(room.clients.length).toBe(0);
    expect(ann.status).not.toBe('connected');
    expect(JSON.stringify(sim.logs)).toContain('limits.storageOutage');
  });

  it('makes each commit once, however many answers are lost', async () => {
    const sim = await simulated(Town);
    sim.store.lostAcknowledgements = 0.5;
    for (let kind = 0; kind < 30; kind++) {
      sim.room.world.create(Item, { kind });
      await sim.until(sim.room.save());
    }
    sim.crash();
    await sim.restart();
    expect(kinds(sim.room.world.query(Item))).toEqual([...Array(30).keys()]);
  });

  it('takes nothing from a paused room whose world was taken over', async () => {
    const sim = await simulate({ town: Town }, { quiet: true });
    const old = await sim.open('town');
    const resume = sim.pause(old);
    const next = await sim.create('town');
    next.chest.gold = 1;
    old.chest.gold = 2;
    await next.save();
    resume();
    await sim.advance(2000);
    expect(JSON.stringify(sim.logs)).toContain('[fenced]');
    sim.crash(next);
    expect((await sim.open('town')).chest.gold).toBe(1);
    await sim.close();
  });

  it('gives a world to no second room', async () => {
    const sim = await simulate({ town: Town });
    await sim.open('town');
    await expect(sim.create('town')).rejects.toThrow('The world "town" is open in another room');
    await sim.close();
  });

  it.each([
    ['a changed byte', (segments: { bytes: Uint8Array }[]) => void (segments[0].bytes[20] ^= 1), 'fails its checksum'],
    ['a missing segment', (segments: unknown[]) => void segments.pop(), 'should have segments'],
  ])('is refused by name with %s, and is not written', async (_, damage, text) => {
    const sim = await simulate({ town: Town }, { quiet: true });
    sim.crash(await sim.open('town'));
    damage((await storedIn(sim)).segments as never);
    const before = structuredClone(await storedIn(sim));
    await expect(sim.open('town')).rejects.toThrow(new RegExp(`The world "town" is damaged: .*${text}`));
    await sim.advance(2000);
    expect(structuredClone(await storedIn(sim))).toEqual(before);
    await sim.close();
  });
});
