import { archetype, catalog, codec, MainCharacter, Player } from 'shapewire';
import { type Client, replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { simulated } from '../support/simulation.ts';
import { as, Cart, Chest, Item, server, Town } from '../support/town.ts';

const kinds = (entities: Iterable<{ toJSON(): Record<string, unknown> }> = []) =>
  Array.from(entities, (each) => each.toJSON().kind);

async function twoTowns(Room = Town) {
  const sim = await simulate({ town: Room }, { quiet: true, patience: 1 });
  onTestFinished(() => sim.close());
  return sim;
}

describe('an account', () => {
  it('keeps saved mixins and all that its player contains, and is loaded before onJoin', async () => {
    const seen: unknown[] = [];
    class Looking extends Town {
      onJoin(client: Client) {
        super.onJoin(client);
        seen.push([this.playerOf(client).gold, this.playerOf(client).children.length]);
      }
    }
    const sim = await simulated(Looking);
    const { world } = sim.room;
    const ann = await sim.join(as('ann'));
    const player = Object.assign(sim.playerOf(ann), { gold: 5, combo: 2, mood: 9 });
    const character = Object.assign(player.character ?? expect.unreachable(), { health: 42 });
    world.create(Item, { kind: 2 }, { parent: world.create(Item, { kind: 1 }, { parent: player }) });
    world.create(Item, { kind: 3 }, { parent: world.create(Cart, {}, { parent: character }) });
    await ann.leave();
    await sim.tick();
    expect(world.query(Item).count).toBe(0);
    const back = sim.playerOf(await sim.join(as('ann')));
    expect(back).toMatchObject({ gold: 5, combo: 0, mood: 0, character: { health: 42 } });
    expect([back.children, back.children[0].children, back.character?.children].map(kinds)).toEqual([[1], [2], [3]]);
    expect(seen).toEqual([
      [10, 0],
      [5, 1],
    ]);
    await sim.settle();
  });

  it('stores nothing of a guest', async () => {
    const sim = await simulated(Town);
    const guest = await sim.join();
    sim.room.world.create(Item, {}, { parent: sim.playerOf(guest) });
    sim.room.chest.keeper = sim.playerOf(guest);
    await sim.room.save();
    sim.crash();
    await sim.restart();
    expect([sim.room.world.query(Item).count, sim.room.chest.keeper]).toEqual([0, null]);
    expect(await sim.store.names('account')).toEqual([]);
  });

  it('keeps its character while it only watches', async () => {
    const sim = await simulated(Town);
    const ann = await sim.join(as('ann'));
    sim.room.world.create(Item, { kind: 8 }, { parent: sim.playerOf(ann).character });
    const watcher = await sim.join(as('ann', { watch: true }));
    for (let gold = 0; gold < 20; gold++) {
      sim.playerOf(watcher).gold = gold;
      await sim.room.save();
    }
    expect(kinds(sim.playerOf(await sim.join(as('ann'))).character?.children)).toEqual([8]);
  });

  it('is stored as its delete listeners leave it', async () => {
    const sim = await simulated(Town);
    const { world, chest } = sim.room;
    world.onDelete(MainCharacter, ({ children }) => world.attach(children[0], chest));
    world.onDelete(Player, (player) => {
      chest.gold += 4;
      player.gold -= 4;
    });
    const ann = await sim.join(as('ann'));
    for (const kind of [1, 2]) world.create(Item, { kind }, { parent: sim.playerOf(ann).character });
    await ann.leave();
    await sim.restart();
    const back = sim.playerOf(await sim.join(as('ann')));
    expect([back.gold, sim.room.chest.gold]).toEqual([6, 104]);
    expect([kinds(sim.room.chest.children), kinds(back.character?.children)]).toEqual([[1], [2]]);
  });

  it('lets a delete listener tell its leaving from the end of an item', async () => {
    const sim = await simulated(Town);
    const { world } = sim.room;
    const ann = await sim.join(as('ann'));
    const player = sim.playerOf(ann);
    const heard: unknown[] = [];
    world.onDelete(Item, ({ kind, owner }) => heard.push([kind, world.stateOf(owner)]));
    world.delete(world.create(Item, { kind: 1 }, { parent: player }));
    world.create(Item, { kind: 2 }, { parent: player.character });
    world.create(Item, { kind: 3 }, { parent: player });
    await ann.leave();
    await sim.tick();
    expect(heard).toEqual([
      [1, 'playing'],
      [2, 'left'],
      [3, 'left'],
    ]);
  });

  it('has its team, area and cells in the world where it had them, and in no other', async () => {
    const sim = await twoTowns();
    const ann = await sim.join(as('ann'));
    const { world } = sim.roomOf(ann);
    const cave = world.createArea('cave');
    world.create(Item, { kind: 1 }, { scope: world.createCell(cave, 'pit'), visibleTo: { team: 7 } });
    world.move(sim.playerOf(ann), cave);
    world.activate(sim.playerOf(ann), cave.cell('pit') ?? expect.unreachable());
    world.setTeam(sim.playerOf(ann), 7);
    const wild = await sim.open('town', { world: 'wild' });
    wild.world.create(Item, { kind: 2 }, { visibleTo: { team: 7 } });
    expect(kinds((await sim.join(as('ann', { world: 'wild' }))).world.query(Item))).toEqual([]);
    expect(kinds((await sim.join(as('ann'))).world.query(Item))).toEqual([1]);
  });

  it('keeps the age of a tick in a younger world', async () => {
    const sim = await twoTowns();
    const ann = await sim.join(as('ann'));
    await sim.tick(200);
    sim.playerOf(ann).paidAt = sim.roomOf(ann).world.tick - 100;
    const there = await sim.join(as('ann', { world: 'wild' }));
    const age = sim.roomOf(there).world.tick - sim.playerOf(there).paidAt;
    expect(age).toBeGreaterThanOrEqual(100);
    expect(age).toBeLessThan(130);
  });
});

describe('a saved entity whose owner leaves', () => {
  it.each([false, true])('is held, and given back (restart: %s)', async (restarts) => {
    const sim = await simulated(Town);
    const ann = await sim.join(as('ann'));
    const [owner, { world }] = [sim.playerOf(ann), sim.room];
    world.create(Item, { kind: 1 }, { owner });
    world.create(Item, { kind: 2 }, { scope: owner });
    world.create(Item, { kind: 3 }, { parent: world.create(Cart, {}, { owner }) });
    const taken = world.create(Item, { kind: 4 }, { owner });
    await ann.leave();
    await sim.tick();
    expect([taken.owner, world.accountOf(taken), world.query(Cart).count]).toEqual([null, 'ann', 0]);
    world.transfer(taken, null);
    if (restarts) await sim.restart();
    await sim.join(as('bob'));
    const back = sim.playerOf(await sim.join(as('ann')));
    const items = Array.from(sim.room.world.query(Item), (item) => [item.kind, item.owner === back, item.scope?.kind]);
    expect(items).toEqual([
      [1, true, undefined],
      [2, false, 'player'],
      [3, true, undefined],
      [4, false, undefined],
    ]);
    await sim.settle();
  });

  it.each([false, true])('goes to no master if it says keepOwner (restart: %s)', async (restarts) => {
    const pet = { ...server, saved: true, fields: { age: codec.u8 } } as const;
    const Dog = archetype('Dog', { ...pet, ownership: ['transferOnEnter', 'keepOwner'] });
    const Cat = archetype('Cat', { ...pet, ownership: ['transferOnEnter'] });
    class Farm extends replicatedRoom(catalog({ Dog, Cat })) {
      static worldOf = Town.worldOf;
      accountOf = Town.prototype.accountOf;
    }
    const sim = await simulated(Farm);
    const ann = await sim.join(as('ann'));
    for (const shape of [Dog, Cat]) sim.room.world.create(shape, {}, { owner: sim.playerOf(ann) });
    await ann.leave();
    await sim.tick();
    if (restarts) await sim.restart();
    await sim.join(as('bob'));
    const { world } = sim.room;
    expect([Dog, Cat].map((shape) => world.accountOf(world.query(shape).first()))).toEqual(['ann', 'bob']);
  });

  it('is kept when its owner is a guest, or only leaves its area', async () => {
    const sim = await simulated(Town);
    const { world } = sim.room;
    const guest = await sim.join();
    const cave = world.createArea('cave');
    world.move(sim.playerOf(guest), cave);
    const item = world.create(Item, {}, { owner: sim.playerOf(guest), scope: cave });
    world.move(sim.playerOf(guest), null);
    expect(item.owner).toBe(sim.playerOf(guest));
    await guest.leave();
    await sim.tick();
    expect(item.owner).toBe(null);
  });
});

describe('a stored reference', () => {
  it.each([false, true])('reads null while its player is away, and then the player (restart: %s)', async (restarts) => {
    const sim = await simulated(Town);
    const [ann, bob] = [await sim.join(as('ann')), await sim.join(as('bob'))];
    sim.room.chest.keeper = sim.playerOf(ann);
    sim.room.chest.members.add(sim.room.world.create(Item, { kind: 5 }, { parent: sim.playerOf(ann) }));
    sim.playerOf(ann).home = sim.room.chest;
    await ann.leave();
    await sim.settle();
    expect([sim.room.chest.keeper, bob.world.query(Chest).first()?.keeper]).toEqual([null, null]);
    sim.room.chest.members.add(sim.playerOf(bob));
    await bob.leave();
    if (restarts) await sim.restart();
    expect([...sim.room.chest.members]).toEqual([null, null]);
    const back = await sim.join(as('ann'));
    const player = sim.playerOf(back);
    expect([sim.room.chest.keeper, player.home]).toEqual([player, sim.room.chest]);
    expect([...sim.room.chest.members].map((each) => each?.netId)).toEqual([player.children[0].netId, undefined]);
    await sim.settle();
  });

  it('to another world lasts through a stay elsewhere, unless it is overwritten', async () => {
    const sim = await twoTowns();
    const ann = await sim.join(as('ann'));
    const town = sim.roomOf(ann);
    sim.playerOf(ann).home = town.chest;
    town.chest.keeper = sim.playerOf(ann);
    const there = sim.playerOf(await sim.join(as('ann', { world: 'wild' })));
    expect(there.home).toBe(null);
    town.chest.keeper = null;
    expect(sim.playerOf(await sim.join(as('ann'))).home?.netId).toBe(town.chest.netId);
    expect(town.chest.keeper).toBe(null);
  });
});

describe('a second sign-in', () => {
  it.each(['town', 'wild'])('to %s ends the first by name, and gets all that it had', async (world) => {
    class Slow extends Town {
      async onLeave(client: Client) {
        await new Promise((resolve) => this.clock.setTimeout(resolve, 700));
        this.playerOf(client).gold += 1;
      }
    }
    const sim = await twoTowns(Slow);
    sim.store.latency = 80;
    const first = await sim.join(as('ann'));
    const closures: string[] = [];
    first.onClose(({ reason }) => closures.push(reason));
    sim.playerOf(first).gold = 50;
    const second = await sim.join(as('ann', { world }));
    await sim.advance(3000);
    expect(closures).toEqual(['signedInElsewhere']);
    expect([second.status, sim.playerOf(second).gold]).toEqual(['connected', 51]);
    await second.leave();
    await sim.advance(1000);
  });

  it('leaves one of many that come at once', async () => {
    const sim = await twoTowns();
    await Promise.all(['town', 'wild'].map((world) => sim.open('town', { world })));
    sim.store.latency = 10;
    const joins = ['town', 'wild', 'town', 'wild'].map((world) =>
      sim.join(as('ann', { world })).catch(() => undefined),
    );
    const clients = await Promise.all(joins);
    await sim.advance(3000);
    expect(clients.filter((client) => client?.status === 'connected')).toHaveLength(1);
  });

  it('does not wait for ever for a hook that hangs', async () => {
    class Stuck extends Town {
      hangs = true;
      onLeave() {
        return this.hangs ? new Promise(() => {}) : undefined;
      }
    }
    const sim = await simulated(Stuck, { patience: 1 });
    sim.playerOf(await sim.join(as('ann'))).gold = 77;
    expect(sim.playerOf(await sim.join(as('ann'))).gold).toBe(77);
    sim.room.hangs = false;
  });
});

describe('a join that fails', () => {
  class Picky extends Town {
    fails = false;
    async onJoin(client: Client) {
      super.onJoin(client);
      if (!this.fails) return;
      this.world.create(Item, { kind: 9 }, { parent: this.playerOf(client) });
      await new Promise((resolve) => this.clock.setTimeout(resolve, 1500));
      throw new Error('not today');
    }
  }

  it('stores no half-made account', async () => {
    const sim = await simulated(Picky, { quiet: true, patience: 1 });
    sim.room.fails = true;
    await expect(sim.join(as('ann'))).rejects.toThrow('not today');
    await sim.advance(1000);
    expect(await sim.store.names('account')).toEqual([]);
    sim.room.fails = false;
    const player = sim.playerOf(await sim.join(as('ann')));
    expect([player.gold, player.children]).toEqual([10, []]);
  });

  it('takes nothing from an account that was stored', async () => {
    const sim = await simulated(Picky, { quiet: true, patience: 1 });
    const ann = await sim.join(as('ann'));
    sim.room.world.create(Item, { kind: 1 }, { parent: sim.playerOf(ann) });
    const house = sim.room.world.create(Item, { kind: 2 }, { owner: sim.playerOf(ann) });
    await ann.leave();
    sim.room.fails = true;
    await expect(sim.join(as('ann'))).rejects.toThrow('not today');
    sim.room.fails = false;
    const player = sim.playerOf(await sim.join(as('ann')));
    expect([kinds(player.children)[0], house.owner === player]).toEqual([1, true]);
  });

  it('leaves a stored account and the world as they were, if onJoin throws before it waits', async () => {
    class Hasty extends Town {
      async onJoin(client: Client) {
        super.onJoin(client);
        if (!this.isRestored(this.playerOf(client))) return;
        this.chest.gold += this.playerOf(client).gold;
        this.playerOf(client).gold = 0;
        throw new Error('banned');
      }
    }
    const sim = await simulated(Hasty, { quiet: true });
    await (await sim.join(as('ann'))).leave();
    await expect(sim.join(as('ann'))).rejects.toThrow('banned');
    const next = await sim.deploy(Town);
    expect([next.playerOf(await next.join(as('ann'))).gold, next.room.chest.gold]).toEqual([10, 100]);
  });

  it('is refused if accountOf gives no name', async () => {
    const sim = await simulated(Town, { quiet: true });
    await expect(sim.join(as(''))).rejects.toThrow('accountOf() gives null or a name');
    expect(sim.room.world.query(Player).count).toBe(0);
  });
});
