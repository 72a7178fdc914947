import { archetype, catalog, codec, command, dictionaryOf, field, Refusal } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { statePackets } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const SPEED = 10;
const Honk = command('Honk');

describe.each(['reliable', 'unreliable'])('an owner’s %s writes', (replicated) => {
  const Kart = archetype('Kart', {
    replicated,
    propagates: 'ownershipBased',
    fields: {
      position: field(codec.pos2).position({ teleport: SPEED }),
      gear: field(codec.u8).check(z.number().max(100)),
      boost: codec.u8,
      parts: dictionaryOf(codec.str(8), codec.u8, 4),
    },
  });
  const game = catalog({ Kart, Honk });

  async function scene(conditions = { latency: 200 }) {
    const { sim, room, world } = await simulatedGame(game, { grid: { min: -1024, max: 1024 } }, { quiet: true });
    const [owner, other] = [await sim.join(conditions), await sim.join()];
    const kart = world.create(Kart, { gear: 1 }, { owner: sim.playerOf(owner) });
    const refusals = [];
    owner.onRefusal(({ code }) => refusals.push(code));
    await sim.tick(20);
    const [mine, theirs] = [owner, other].map((client) => client.world.get(kart.netId));
    const gears = () => [kart.gear, mine.gear, theirs.gear];
    return { sim, room, world, owner, other, kart, mine, theirs, gears, refusals };
  }

  it('are not echoed', async () => {
    const { sim, owner, other, mine, theirs } = await scene();
    const links = [owner, other].map((client) => Object.assign(sim.link(client), { recording: true }));
    for (let gear = 2; gear <= 20; gear++) {
      mine.override(Kart.field.gear, gear);
      await sim.tick();
    }
    await sim.tick(20);
    const [toOwner, toOther] = links.map((link) => statePackets(link).length);
    expect([theirs.gear, toOwner]).toEqual([20, 0]);
    expect(toOther).toBeGreaterThan(10);
  });

  it.each([50, 1])('do not undo a server’s write of %i while they are in flight', async (gear) => {
    const { sim, room, kart, mine, gears } = await scene();
    mine.override(Kart.field.gear, 2);
    mine.override(Kart.field.boost, 3);
    await sim.tick();
    kart.gear = gear;
    await sim.tick();
    mine.override(Kart.field.gear, 4);
    for (let i = 0; i < 20; i++) {
      await sim.tick();
      expect(kart.gear).toBe(gear);
    }
    expect([gears(), kart.boost, room.stats.refusals]).toEqual([[gear, gear, gear], 3, {}]);
    mine.override(Kart.field.gear, 5);
    await sim.tick(6);
    expect(gears()).toEqual([5, 5, 5]);
  });

  it('are accepted, clamped or refused by the room’s check, and the owner is corrected', async () => {
    const { sim, room, owner, kart, mine, gears, refusals } = await scene();
    const asked = [];
    room.checkWrite(Kart.field.gear, ({ player, entity, value }) => {
      asked.push([player === sim.playerOf(owner) && entity === kart, entity.gear, value]);
      if (value === 13) throw new Refusal('unlucky');
      return value > 6 ? 6 : undefined;
    });
    for (const [gear, held] of [
      [3, 3],
      [9, 6],
      [8, 6],
      [13, 6],
    ]) {
      mine.override(Kart.field.gear, gear);
      await sim.tick(15);
      expect(gears()).toEqual([held, held, held]);
    }
    expect(asked[0]).toEqual([true, 1, 3]);
    expect([refusals, room.stats.refusals]).toEqual([['unlucky'], { unlucky: 1 }]);
  });

  it('stand or fall together for one entity, and pass the field’s schema', async () => {
    const { sim, kart, mine, gears, refusals } = await scene();
    mine.override(Kart.field.boost, 1);
    mine.override(Kart.field.gear, 101);
    await sim.tick(15);
    expect([gears(), kart.boost, mine.boost, refusals]).toEqual([[1, 1, 1], 0, 0, ['invalid']]);
  });

  it.each([
    ['throws', () => JSON.parse('{')],
    ['is async', () => Promise.reject(new Error('late'))],
    ['returns what does not fit', () => 300],
  ])('are refused when the check %s', async (_, check) => {
    const { sim, room, mine, gears, refusals } = await scene();
    room.checkWrite(Kart.field.gear, check);
    mine.override(Kart.field.gear, 2);
    await sim.tick(15);
    expect([gears(), refusals, room.stats.errors]).toEqual([[1, 1, 1], ['failed'], 1]);
  });

  it.each([
    ['deletes the entity', ({ world, kart }) => world.delete(kart)],
    ['hands it on', ({ world, kart }) => world.transfer(kart, null)],
    ['writes the field itself', ({ kart }) => Object.assign(kart, { gear: 1 })],
  ])('give way to a check that %s', async (_, act) => {
    const parts = await scene();
    const { sim, room, kart, mine } = parts;
    room.checkWrite(Kart.field.boost, () => void act(parts));
    mine.override(Kart.field.boost, 2);
    mine.override(Kart.field.gear, 2);
    mine.override(Kart.field.position, { x: 1, y: 0 });
    await sim.settle();
    expect([kart.exists ? kart.gear : 1, room.stats.errors]).toEqual([1, 0]);
  });

  it('are each refused for their own reason, though they share a packet', async () => {
    const { sim, room, world, owner, mine, refusals } = await scene();
    const wrecks = [1, 2].map(() => world.create(Kart, {}, { owner: sim.playerOf(owner) }));
    await sim.tick(10);
    room.checkWrite(Kart.field.boost, () => {
      throw new Refusal('wrecked');
    });
    for (const wreck of wrecks) owner.world.get(wreck.netId).override(Kart.field.boost, 2);
    mine.override(Kart.field.gear, 101);
    await sim.tick(10);
    expect(refusals).toEqual(['wrecked', 'invalid']);
  });

  it('are checked entry by entry in a collection', async () => {
    const { sim, room, owner, kart, mine } = await scene();
    room.checkWrite(Kart.field.parts, ({ key, value }) => (key === 'turbo' ? Math.min(value, 1) : value));
    const queued = [
      ['turbo', 9],
      ['wheel', 4],
    ];
    owner.map(Kart.field.parts, {
      pull(_, parts) {
        for (const entry of queued.splice(0)) parts.set(...entry);
      },
    });
    await sim.tick(10);
    for (const { parts } of [kart, mine]) expect(Object.fromEntries(parts)).toEqual({ turbo: 1, wheel: 4 });
  });

  it('are left alone at the teleport speed, on a jittery link', async () => {
    const { sim, room, kart, mine } = await scene({ latency: 150, jitter: 60 });
    for (let frame = 1; frame <= 200; frame++) {
      mine.override(Kart.field.position, { x: (frame * SPEED) / 50, y: 0 });
      await sim.advance(20);
    }
    await sim.settle();
    expect(kart.position.x).toBeCloseTo(4 * SPEED, 2);
    expect(room.stats.refusals).toEqual({});
  });

  it.each([1, 20])('are held to the teleport speed at %i a tick', async (perTick) => {
    const { sim, room, owner, kart, mine } = await scene({ latency: 0 });
    room.handle(Honk, () => {});
    for (let write = 0; write < 40 * perTick; write++) {
      mine.override(Kart.field.position, { x: mine.position.x + 2, y: 0 });
      // A message takes the waiting writes with it.
      if (perTick > 1) owner.send(Honk);
      await sim.advance(50 / perTick);
    }
    await sim.settle();
    expect(kart.position.x).toBeGreaterThan(SPEED * 1.5);
    expect(kart.position.x).toBeLessThan(SPEED * 2.4);
    expect(room.stats.refusals.tooFast).toBeGreaterThan(0);
  });

  it('gain no speed from waiting, or from passing the entity around', async () => {
    const { sim, room, owner, kart, mine } = await scene({ latency: 0 });
    room.onOwnershipRequest = () => true;
    await sim.advance(10_000);
    const start = sim.now;
    for (let i = 0; i < 10; i++) {
      mine.override(Kart.field.position, { x: 900, y: 0 });
      await owner.release(mine);
      await owner.requestOwnership(mine);
    }
    expect(kart.position.x).toBeGreaterThan(0);
    expect(kart.position.x).toBeLessThan(SPEED * ((sim.now - start) / 1000 + 0.31));
  });

  it('show the room’s check the position that would be stored, and leave the server free to teleport', async () => {
    const { sim, room, kart, mine } = await scene();
    const asked = [];
    room.checkWrite(Kart.field.position, ({ value }) => void asked.push(value.x));
    mine.override(Kart.field.position, { x: 900, y: 0 });
    await sim.tick(15);
    expect(asked).toEqual([kart.position.x]);
    kart.position = { x: -500, y: 0 };
    await sim.tick(5);
    mine.override(Kart.field.position, { x: mine.position.x + 1, y: 0 });
    await sim.settle();
    expect(kart.position.x).toBeCloseTo(-499, 2);
  });
});
