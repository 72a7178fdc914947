import { archetype, catalog, codec, dictionaryOf, event, field, listOf, mixin, Player } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { statePackets } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const text = codec.interned(32);
const Hand = mixin('Hand', {
  ...server,
  extends: [Player],
  fields: {
    name: text,
    plan: field(text).owner(),
    debt: field(codec.varUInt).owner(),
    cards: listOf(text, 64).owner(),
  },
});
const Aim = mixin('Aim', {
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  extends: [Player],
  fields: { stance: codec.u8, target: field(codec.varUInt).owner() },
});
const Sign = archetype('Sign', {
  ...server,
  fields: {
    words: text,
    count: codec.varUInt,
    marks: listOf(codec.u8, 64),
    notes: dictionaryOf(text, text, 64),
    next: codec.entityRef,
  },
});
const Whisper = event('Whisper', { fields: { words: text } });
const game = catalog({ Hand, Aim, Sign, Whisper });

/** All that an onlooker receives while `secretly` runs each tick, and public texts are interned in between. */
async function onlookerBytes(prepare, secretly) {
  const { sim, room, world } = await simulatedGame(game);
  const [insider, onlooker] = [await sim.join(), await sim.join({ recording: true })];
  const player = sim.playerOf(insider);
  world.move(sim.playerOf(onlooker), world.createArea('street'));
  const parts = { room, world, insider, player };
  const secret = prepare(parts);
  let latecomer = null;
  for (let tick = 0; tick < 24; tick++) {
    secretly({ ...parts, secret, tick });
    player.name = `word ${tick % 7}`;
    if (tick % 5 === 0) insider.player.override(Aim.field.stance, tick);
    if (tick === 12) latecomer = await sim.join({ recording: true });
    await sim.tick();
  }
  await sim.settle();
  expect(onlooker.world.get(player.netId).name).toBe('word 2');
  // The first packet is Colyseus's own, with a random reconnection token.
  return [onlooker, latecomer].map((client) =>
    sim
      .link(client)
      .received.slice(1)
      .map(({ channel, time, bytes }) => `${channel} at ${time}: ${bytes}`),
  );
}

describe('the bytes that a client receives', () => {
  it('do not depend on another player’s owner-only values', async () => {
    const run = (secretly) => onlookerBytes(() => {}, secretly);
    const busy = await run(({ insider, player, tick }) => {
      player.plan = `word ${(tick + 3) % 11}`;
      player.debt = tick ** 5;
      player.cards.add(`card ${tick}`);
      insider.player.override(Aim.field.target, tick ** 4);
    });
    expect(await run(() => {})).toEqual(busy);
    expect(await run(({ player, tick }) => tick === 4 && Object.assign(player, { plan: 'x', debt: 1 }))).toEqual(busy);
    // The comparison can fail: a public value shows.
    expect(await run(({ player }) => Object.assign(player, { stance: 200 }))).not.toEqual(busy);
  });

  it.each([
    ['in another area', ({ world, player }) => ({ scope: moved(world, player) })],
    ['shown to its owner', ({ player }) => ({ owner: player, visibleTo: 'owner' })],
    ['shown to another team', ({ world, player }) => world.setTeam(player, 'red') ?? { visibleTo: { team: 'red' } }],
    ['hidden by a rule', ({ player }) => ({ visibleTo: (viewer) => viewer === player })],
  ])('do not depend on the values of an entity %s', async (_, hide) => {
    const run = (secretly) => onlookerBytes((parts) => parts.world.create(Sign, {}, hide(parts)), secretly);
    const busy = await run(({ room, insider, secret, tick }) => {
      if (tick > 0) expect(insider.world.get(secret.netId).words).toBe(secret.words);
      secret.words = `word ${(tick + 3) % 11}`;
      secret.count = tick ** 5;
      secret.marks.add(tick);
      secret.notes.set(`key ${tick}`, `word ${tick}`);
      room.emit(Whisper, { words: secret.words }, { seeing: secret });
    });
    expect(await run(() => {})).toEqual(busy);
  });
});

function moved(world, player) {
  const area = world.createArea('cellar');
  world.move(player, area);
  return area;
}

describe('visibility', () => {
  async function scene() {
    const { sim, world } = await simulatedGame(game);
    const client = await sim.join();
    return { sim, world, client, player: sim.playerOf(client), scope: world.createArea('cellar') };
  }

  it('brings a field that never changes with the next tick, once it may be seen', async () => {
    const { sim, world, client, player } = await scene();
    const sign = world.create(Sign, { count: 7 }, { visibleTo: { team: 'red' } });
    await sim.tick(20);
    expect(client.world.get(sign.netId)).toBeUndefined();
    world.setTeam(player, 'red');
    await sim.tick();
    expect(client.world.get(sign.netId).count).toBe(7);
  });

  it.each([
    ['the entity moves', ({ world, sign }) => world.move(sign, null)],
    ['the player moves', ({ world, player, scope }) => world.move(player, scope)],
    ['the player is given it', ({ world, player, sign }) => world.transfer(sign, player)],
  ])('gives one copy of an entry that is added as %s', async (_, reveal) => {
    const parts = await scene();
    const { sim, world, client, scope } = parts;
    const sign = world.create(Sign, { marks: [4] }, { scope });
    await sim.tick(2);
    sign.marks.add(7);
    reveal({ ...parts, sign });
    await sim.tick(2);
    expect([...client.world.get(sign.netId).marks]).toEqual([4, 7]);
  });

  it('sends no bytes about what is created and deleted out of view', async () => {
    const { sim, world, client, scope } = await scene();
    const link = Object.assign(sim.link(client), { recording: true });
    const sign = world.create(Sign, { words: 'keep out' }, { scope });
    await sim.tick(2);
    world.delete(sign);
    await sim.tick(2);
    expect(statePackets(link)).toEqual([]);
  });

  it.each([0, 3])('resolves a reference to an entity that is revealed %i ticks after its holder', async (wait) => {
    const { sim, world, client, scope } = await scene();
    const x = world.create(Sign, {}, { scope });
    const y = world.create(Sign, { count: 2 }, { scope });
    x.next = y;
    await sim.tick();
    let onArrival = 'not yet';
    client.world.onEnter(Sign, (sign) => {
      if (sign.netId === x.netId) onArrival = sign.next?.count ?? null;
    });
    world.move(x, null);
    if (wait > 0) await sim.tick(wait);
    world.move(y, null);
    await sim.tick();
    expect([onArrival, client.world.get(x.netId).next.count]).toEqual([wait ? null : 2, 2]);
  });

  it('follows showTo, always includes the owner, and hides when a rule throws', async () => {
    const { sim, world } = await simulatedGame(game, {}, { quiet: true });
    const clients = [await sim.join(), await sim.join(), await sim.join()];
    const [a, b, c] = clients.map((client) => sim.playerOf(client));
    world.setTeam(b, 1);
    const sign = world.create(Sign, {}, { owner: a });
    for (const [audience, seen] of [
      ['owner', [true, false, false]],
      [{ team: 1 }, [true, true, false]],
      [(player) => player === c, [true, false, true]],
      [() => JSON.parse('{'), [true, false, false]],
      ['everyone', [true, true, true]],
    ]) {
      world.showTo(sign, audience);
      await sim.tick();
      expect(clients.map((client) => client.world.get(sign.netId) !== undefined)).toEqual(seen);
    }
    for (const wrong of ['Owner', { team: undefined }, null])
      expect(() => world.showTo(sign, wrong)).toThrow(TypeError);
  });
});
