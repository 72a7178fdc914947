import { archetype, catalog, codec, dictionaryOf, field, listOf } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const Boss = archetype('Boss', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    health: field(codec.u16).default(100),
    shield: codec.f32,
    at: codec.vec2(1, 8),
    plan: field(codec.str(8)).team(),
    loot: listOf(codec.u8),
    scars: dictionaryOf(codec.str(4), codec.u8),
  },
});

describe.each(['world', 'drawn'])('previous values in room.%s.onChange', (side) => {
  async function scene(previous, values = {}) {
    const { sim, world } = await simulatedGame(catalog({ Boss }));
    const boss = world.create(Boss, values);
    const client = await sim.join();
    await sim.tick(10);
    const heard = [];
    const stop = client[side].onChange(Boss, (_, fields, before) => heard.push([fields.join(), before]), { previous });
    return { sim, world, client, boss, heard, stop };
  }

  it('are those from before each change, also on ticks that follow each other', async () => {
    const { sim, boss, heard } = await scene(['health', 'shield', 'at']);
    for (const values of [
      { health: 90 },
      { health: 70, shield: 4 },
      { shield: 8, at: { x: 1, y: 2 } },
      { health: 0 },
    ]) {
      Object.assign(boss, values);
      await sim.tick();
    }
    await sim.tick(10);
    expect(heard).toEqual([
      ['health', { health: 100, shield: 0, at: { x: 0, y: 0 } }],
      ['health,shield', { health: 90, shield: 0, at: { x: 0, y: 0 } }],
      ['at,shield', { health: 70, shield: 4, at: { x: 0, y: 0 } }],
      ['health', { health: 70, shield: 8, at: { x: 1, y: 2 } }],
    ]);
  });

  it('start from what an entity entered with, and end with the listener', async () => {
    const { sim, world, heard, stop } = await scene(['health']);
    const late = world.create(Boss, { health: 5 });
    await sim.tick();
    late.health = 4;
    await sim.tick(10);
    stop();
    late.health = 3;
    await sim.tick(10);
    expect(heard).toEqual([['health', { health: 5 }]]);
  });

  it('hold copies of collections', async () => {
    const { sim, boss, heard } = await scene(['loot', 'scars'], { loot: [1], scars: [['arm', 1]] });
    boss.loot.add(2);
    await sim.tick();
    boss.scars.clear();
    await sim.tick(10);
    expect(heard.map(([, before]) => before)).toEqual([
      { loot: [1], scars: new Map([['arm', 1]]) },
      { loot: [1, 2], scars: new Map([['arm', 1]]) },
    ]);
  });

  it('are undefined for a field that was hidden', async () => {
    const { sim, world, client, boss, heard } = await scene(['plan'], { plan: 'hide' });
    const owner = sim.playerOf(await sim.join());
    world.transfer(boss, owner);
    for (const player of [owner, sim.playerOf(client)]) world.setTeam(player, 'red');
    await sim.tick(10);
    world.setTeam(owner, null);
    await sim.tick(10);
    expect(heard).toEqual([
      ['plan', { plan: undefined }],
      ['plan', { plan: 'hide' }],
    ]);
  });

  it('are empty for a listener that asks for none', async () => {
    const { sim, boss, heard } = await scene(undefined);
    boss.health--;
    await sim.tick(10);
    expect(heard).toEqual([['health', {}]]);
  });
});
