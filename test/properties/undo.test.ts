// One room runs random handlers that then fail. Its twin runs only their failure, and nobody can tell the two apart.
import { MainCharacter } from 'shapewire';
import { seededRandom } from 'shapewire/testing';
import { expect, it } from 'vitest';
import { diceFrom } from '../soak/dice.ts';
import { simulated } from '../support/simulation.ts';
import { doDeeds } from './undo/deeds.ts';
import { Act, Ask, Census, clientState, nameOf, Said, serverState, Thing, TwinRoom } from './undo/game.ts';

const SEEDS = Number(process.env.UNDO_SEEDS ?? 8);
const ROUNDS = 25;

/** `failing` runs in each handler that goes on to fail. */
async function start(seed: number, failing: (room, seed: number) => void) {
  const sim = await simulated(class extends TwinRoom {}, { seed, quiet: true });
  const { room } = sim;
  const { world } = room;
  const census = world.create(Census);
  const owners = new Map();
  const heard: string[] = [];
  let characters = 0;

  world.onCreate(MainCharacter, (character) => {
    character.name = `character ${characters++}`;
    character.position = { x: characters, y: 0 };
  });
  world.onCreate(Thing, (entity) => {
    census.alive++;
    if (owners.has(entity)) heard.push(`${entity.name} was created twice`);
    owners.set(entity, entity.owner);
  });
  world.onDelete(Thing, (entity) => {
    census.alive--;
    if (!owners.delete(entity)) heard.push(`${entity.name} was deleted twice`);
  });
  world.onTransfer(Thing, (entity, from) => {
    census.transfers++;
    if (owners.get(entity) !== from) heard.push(`${entity.name} came from an owner that it did not have`);
    owners.set(entity, entity.owner);
  });
  world.onChange(Thing, (entity, fields) => heard.push(`${entity.name} changed ${fields.toSorted()}`));

  const act = ({ seed, fails }) => (fails ? failing(room, seed) : doDeeds(room, seed));
  const orThrow = (_, plan) => {
    act(plan);
    if (plan.fails) throw new Error('planned');
  };
  const orMisfit = (_, plan) => {
    act(plan);
    return { answer: plan.fails ? 256 : 0 };
  };
  const isAsync = seed % 2 === 0;
  room.handle(Act, isAsync ? async (sender, plan) => orThrow(sender, plan) : orThrow);
  room.handle(Ask, isAsync ? async (sender, plan) => orMisfit(sender, plan) : orMisfit);

  const clients = [];
  for (const number of [0, 1, 2]) {
    const client = await sim.join();
    client.onRefusal(() => {});
    client.on(Said, (said) => heard.push(`${number} was told ${said.number} of ${nameOf(said.about)}`));
    client.world.onEnter(Thing, ({ name }) => heard.push(`${number} saw ${name} enter`));
    client.world.onLeave(Thing, ({ name }) => heard.push(`${number} saw ${name} leave`));
    clients.push(client);
  }

  const state = () => ({
    server: serverState(world),
    clients: clients.map(clientState),
    owners: [...owners].map(([entity, owner]) => `${nameOf(entity)} of ${nameOf(owner)}`).sort(),
    heard: heard.splice(0).sort(),
    errors: sim.room.stats.errors,
  });
  return { sim, clients, state };
}

it.each(Array.from({ length: SEEDS }, (_, i) => i + 1))('failed handlers leave no trace, seed %i', async (seed) => {
  const twins = [await start(seed, doDeeds), await start(seed, () => {})];
  const dice = diceFrom(seededRandom(seed));
  let failures = 0;
  for (let round = 0; round < ROUNDS; round++) {
    for (let count = 1 + dice.below(5); count > 0; count--) {
      const [plan, isCall] = [{ seed: dice.below(2 ** 30), fails: dice.chance(0.5) }, dice.chance(0.5)];
      failures += Number(plan.fails);
      for (const { clients } of twins) isCall ? clients[0].call(Ask, plan).catch(() => {}) : clients[0].send(Act, plan);
    }
    for (const { sim } of twins) await sim.tick(2);
    const [actual, expected] = twins.map(({ state }) => state());
    expect(actual).toEqual(expected);
    expect(actual.errors).toBe(failures);
  }
  for (const { sim } of twins) await sim.settle();

  // In a room at rest, failures cost not one byte of state.
  const [{ sim, clients }] = twins;
  const before = { ...sim.room.stats.bytesEncoded };
  for (let count = 0; count < 10; count++) clients[1].send(Act, { seed: dice.below(2 ** 30), fails: true });
  await sim.settle();
  expect([sim.room.stats.bytesEncoded, sim.room.stats.errors]).toEqual([before, failures + 10]);
});
