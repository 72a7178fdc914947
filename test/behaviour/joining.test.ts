import { archetype, catalog, codec, listOf, mixin, Player, Refusal, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Wallet = mixin('Wallet', { ...server, extends: [Player], fields: { balance: codec.varUInt } });
const Rock = archetype('Rock', {
  ...server,
  fields: { weight: codec.varUInt, label: codec.interned(16), marks: listOf(codec.u8, 8) },
});
const Buy = rpc('Buy', { fields: { item: z.enum(['potion', 'sword']) }, reply: { balance: codec.varUInt } });
const game = catalog({ Wallet, Rock, Buy });

const weights = (client) => [...client.world.query(Rock)].map((rock) => rock.weight).sort((a, b) => a - b);

describe('joining', () => {
  it('gives each client exactly its own view when a shared value changed in between', async () => {
    const { sim, room, world } = await simulatedGame(game);
    const areas = [world.createArea('north'), world.createArea('south')];
    room.onMoveRequest = () => true;
    const shared = world.create(Rock, { weight: 1 });
    world.create(Rock, { weight: 10 }, { scope: areas[0] });
    world.create(Rock, { weight: 20 }, { scope: areas[1] });
    const a = await sim.join({ latency: 80 });
    await a.requestArea('north');
    shared.weight = 2;
    const b = await sim.join({ latency: 30 });
    await b.requestArea('south');
    await sim.tick(2);
    expect([weights(a), weights(b)]).toEqual([
      [2, 10],
      [2, 20],
    ]);
    sim.assertConverged();
  });

  it('gives a write to those who were there and to one admitted before it was sent', async () => {
    const { sim, world } = await simulatedGame(game);
    const rock = world.create(Rock, { weight: 1, marks: [4] });
    const a = await sim.join();
    const tick = world.tick;
    rock.weight = 7;
    rock.marks.add(7);
    const b = await sim.join();
    expect(b.tick).toBe(tick);
    for (const client of [a, b])
      expect(client.world.get(rock.netId)?.toJSON()).toMatchObject({ weight: 7, marks: [4, 7] });
  });

  it('replicates a world far larger than any buffer, over several ticks', async () => {
    const { sim, world } = await simulatedGame(game);
    for (let i = 0; i < 40_000; i++) world.create(Rock, { weight: i, label: `rock ${i % 500}`, marks: [i % 256] });
    const client = await sim.join();
    expect(client.synced).toBe(false);
    await client.whenSynced();
    expect(client.world.query(Rock).count).toBe(40_000);
    sim.assertConverged();
  });

  it('lets a client call, drop, resume and leave', async () => {
    const { sim, room, world } = await simulatedGame(game);
    room.handle(Buy, ({ player }) => {
      if (player.balance < 10) throw new Refusal('tooPoor');
      player.balance -= 10;
      return { balance: player.balance };
    });
    const client = await sim.join({ latency: 80, jitter: 20, loss: 0.2 });
    sim.playerOf(client).balance = 15;
    expect(await client.call(Buy, { item: 'potion' })).toEqual({ balance: 5 });
    expect(client.player.balance).toBe(5);
    sim.link(client).drop(1000);
    sim.playerOf(client).balance = 9;
    await expect(client.call(Buy, { item: 'sword' })).rejects.toMatchObject({ code: 'tooPoor' });
    expect(client.player.balance).toBe(9);
    await client.leave();
    await sim.tick();
    expect(world.query(Player).count).toBe(0);
  });

  it('refuses a client built on a conflicting catalog, names what differs, and makes no player for it', async () => {
    const { sim, world } = await simulatedGame(game);
    let players = 0;
    world.onCreate(Player, () => players++);
    const OldWallet = mixin('Wallet', { ...server, extends: [Player], fields: { balance: codec.str(8) } });
    const refusal = await sim.join({ catalog: catalog({ OldWallet, Rock }) }).catch((error) => error);
    expect(refusal.code).toBe('catalogMismatch');
    expect(refusal.message).toContain('Player.balance is str(8) on the client and varUInt on the server');
    expect(players).toBe(0);
  });
});
