import { archetype, catalog, codec } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';

const tagged = (name: string, ownership) =>
  archetype(name, { replicated: 'reliable', propagates: 'ownershipBased', ownership, fields: { mood: codec.u8 } });
const kinds = {
  Npc: tagged('Npc', ['transferOnEnter', 'transferOnLeave']),
  Ball: tagged('Ball', ['transferOnLeave']),
  Pet: tagged('Pet', ['keepOwner', 'transferOnEnter', 'transferOnLeave']),
  Torch: tagged('Torch', []),
};
const game = catalog(kinds);

/** Players a, b and c in a cave, where `owner` has one entity of each kind. */
async function scene(owner = 0) {
  const { sim, world } = await simulatedGame(game);
  const scope = world.createArea('cave');
  const [clients, players] = [[], []];
  const arrive = async () => {
    clients.push(await sim.join({ latency: 40, datagrams: false }));
    players.push(sim.playerOf(clients.at(-1)));
    world.move(players.at(-1), scope);
    // So that their pings are out of step.
    await sim.advance(330);
  };
  for (let i = 0; i < 3; i++) await arrive();
  const entities = Object.values(kinds).map((kind) => world.create(kind, {}, { scope, owner: players[owner] }));
  const nameOf = (player) => 'abcd'[players.indexOf(player)];
  /** The master, and then who has the NPC, the ball, the pet and the torch. */
  const heldAfter = async (ms: number) => {
    await sim.advance(ms);
    return `${nameOf(scope.master)} ${entities.map((entity) => nameOf(entity.owner)).join('')}`;
  };
  return { sim, world, clients, players, arrive, heldAfter, links: clients.map((client) => sim.link(client)) };
}

describe('a master who is away', () => {
  it('hands on what the tags pass on, tells clients, and takes nothing back', async () => {
    const { sim, world, clients, players, links, heldAfter } = await scene();
    links[0].drop(5000);
    expect(await heldAfter(2200)).toBe('b bbaa');
    await sim.tick(2);
    expect(clients[2].area.master.sessionId).toBe(clients[1].sessionId);
    expect(await heldAfter(8000)).toBe('b bbaa');
    expect(clients[0].area.master.sessionId).toBe(clients[1].sessionId);
    sim.assertConverged();
    world.move(players[1], null);
    expect(await heldAfter(0)).toBe('a aaaa');
  });

  it('loses nothing in a blink, or while the server stalls', async () => {
    const { sim, links, heldAfter } = await scene();
    links[0].drop(1000);
    expect(await heldAfter(5000)).toBe('a aaaa');
    sim.stall(6000);
    expect(await heldAfter(10_000)).toBe('a aaaa');
  });

  it('is found out on a link that has gone silent and not closed', async () => {
    const { players, links, heldAfter } = await scene();
    links[0].set({ latency: 1e6 });
    expect(await heldAfter(2700)).toBe('b bbaa');
    expect(players[0].connected).toBe(true);
  });

  it('is not followed by a player who has dropped', async () => {
    const { links, heldAfter } = await scene();
    links[0].drop(1e6);
    await heldAfter(1500);
    links[1].drop(1e6);
    expect(await heldAfter(700)).toBe('c ccaa');
  });

  it('keeps everything while all links are dead', async () => {
    const { links, heldAfter } = await scene();
    for (const link of links) link.set({ latency: 1e6 });
    expect(await heldAfter(6000)).toBe('a aaaa');
    links[0].drop(1e6);
    links[1].drop(1e6);
    expect(await heldAfter(3000)).toBe('a aaaa');
  });

  it('hands on to the first who is back', async () => {
    const { links, heldAfter } = await scene();
    for (const [i, link] of links.entries()) link.drop(i === 2 ? 4000 : 1e6);
    expect(await heldAfter(4000)).toBe('a aaaa');
    expect(await heldAfter(2000)).toBe('c ccaa');
  });

  it('hands on to a player whose own blink made the room pass them over', async () => {
    const { sim, world, players, links } = await scene();
    const master = () => players.indexOf(world.area('cave').master);
    links[1].drop(1e6);
    await sim.advance(3000);
    links[2].drop(100);
    await sim.advance(50);
    world.move(players[0], null);
    expect(master()).toBe(1);
    await sim.advance(1000);
    expect(master()).toBe(2);
  });

  it('hands on to a new arrival', async () => {
    const { links, arrive, heldAfter } = await scene();
    for (const link of links) link.drop(1e6);
    expect(await heldAfter(5000)).toBe('a aaaa');
    await arrive();
    expect(await heldAfter(0)).toBe('d ddaa');
  });
});

it('passes on what any player who is away would leave to the master', async () => {
  const { links, heldAfter } = await scene(2);
  links[2].drop(1e6);
  expect(await heldAfter(2200)).toBe('a aacc');
});
