import { archetype, catalog, codec, command, field, input, MainCharacter, mixin, Refusal, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { indexIn, netId, onSocket, varUInt } from '../support/packets.ts';
import { simulatedGame } from '../support/simulation.ts';

const Door = archetype('Door', { replicated: 'reliable', propagates: 'ownershipBased', fields: { angle: codec.u8 } });
const Legs = mixin('Legs', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { x: codec.f32 },
});
const strict = { amount: codec.f32, mood: codec.enum(['calm', 'cross', 'glad']), text: codec.str(8) };
const messages = {
  Tell: command('Tell', { fields: strict }),
  Ask: rpc('Ask', { fields: strict }),
  Walk: input('Walk', { fields: strict, predicts: [Legs.field.x], step: (state) => void state.x++ }),
  Bulk: rpc('Bulk', { fields: { items: codec.list(codec.u8, 0, 255), note: codec.str(30_000) } }),
  Fire: rpc('Fire', { rate: 5, burst: 10 }),
  Wave: command('Wave', { rate: 10, burst: 1 }),
  Ban: command('Ban', { roles: ['admin'] }),
  Cheer: command('Cheer', { roles: ['player', 'spectator'] }),
  Aim: command('Aim', { fields: { at: codec.u8 }, coalesce: 'latest' }),
  Push: command('Push', { fields: { door: codec.entityRef }, owns: 'door', coalesce: 'latest' }),
  Lock: rpc('Lock', { fields: { door: codec.entityRef }, owns: 'door' }),
  Knock: rpc('Knock', { fields: { door: codec.entityRef }, reply: { door: codec.entityRef } }),
  Load: rpc('Load', { reply: { level: z.int().min(1).max(9), tags: z.string().transform((tags) => tags.split(',')) } }),
  Name: rpc('Name', {
    fields: {
      name: z.string().trim().min(2),
      age: mini.optional(mini.int().check(mini.gte(0), mini.lte(120))),
      hat: z.enum(['none', 'cap']).default('none'),
      size: field(codec.u8).check(mini.number().check(mini.multipleOf(2))),
    },
  }),
};
const { Tell, Ask, Walk, Bulk, Fire, Wave, Ban, Cheer, Aim, Push, Lock, Knock, Load, Name } = messages;
const game = catalog({ Door, Legs, ...messages });
const numberOf = ({ name }) => indexIn(game.description.messages, name);

async function scene(options = {}, conditions = {}) {
  const { sim, room, world } = await simulatedGame(game, options, { quiet: true });
  const [client, other] = [await sim.join(conditions), await sim.join()];
  const [ran, refused] = [[], []];
  client.onRefusal(({ code }, subject) => refused.push(`${subject} ${code}`.trim()));
  const note = (...handled) => {
    for (const message of handled) room.handle(message, (_, payload) => void ran.push(payload));
  };
  await sim.tick(5);
  return { sim, room, world, client, other, player: sim.playerOf(client), ran, refused, note };
}

const outcomeOf = (call) =>
  call.then(
    () => 'ok',
    ({ code }) => code,
  );

describe('rates', () => {
  it('run 10 of 500 calls that arrive at once with a burst of 10, and spare other clients', async () => {
    const { sim, room, client, other, ran, note } = await scene();
    note(Fire);
    const outcomes = await Promise.all(Array.from({ length: 500 }, () => outcomeOf(client.call(Fire))));
    expect(outcomes).toEqual([...Array(10).fill('ok'), ...Array(490).fill('messageRate')]);
    expect([ran.length, room.stats.refusals]).toEqual([10, { messageRate: 490 }]);
    await other.call(Fire);
    await sim.advance(1000);
    await Promise.all(Array.from({ length: 20 }, () => outcomeOf(client.call(Fire))));
    expect(ran).toHaveLength(16);
  });

  it('let through a client that keeps exactly to the rate, and tell one that does not', async () => {
    const { sim, client, ran, refused, note } = await scene();
    note(Wave);
    for (let i = 0; i < 30; i++) {
      client.send(Wave);
      await sim.advance(100);
    }
    for (let i = 0; i < 2; i++) client.send(Wave);
    await sim.tick(2);
    expect([ran.length, refused]).toEqual([31, ['Wave messageRate']]);
  });

  it('are not reset by reconnecting', async () => {
    const { sim, client, ran, note } = await scene();
    note(Fire);
    const volley = () => Promise.all(Array.from({ length: 10 }, () => outcomeOf(client.call(Fire))));
    await volley();
    const start = sim.now;
    sim.link(client).drop();
    await sim.until(() => client.status === 'reconnecting');
    await sim.until(() => client.status === 'connected');
    await volley();
    expect(ran.length).toBeLessThanOrEqual(11 + ((sim.now - start) / 1000) * 5);
    expect(sim.now - start).toBeLessThan(1000);
  });
});

describe('roles', () => {
  it.each([
    [['player'], ['Wave', 'Cheer']],
    [['admin'], ['Wave', 'Ban']],
    [['spectator'], ['Cheer']],
    [
      ['spectator', 'admin'],
      ['Ban', 'Cheer'],
    ],
  ])('let %j send %j', async (roles, allowed) => {
    const { sim, room } = await scene();
    room.rolesOf = () => roles;
    const client = await sim.join({ options: { roles: ['admin'] } });
    client.onRefusal(() => {});
    const ran = [];
    for (const message of [Wave, Ban, Cheer]) {
      room.handle(message, ({ character }) => ran.push([message.name, character === null]));
      client.send(message);
    }
    await sim.tick(2);
    expect(ran).toEqual(allowed.map((name) => [name, roles.includes('spectator')]));
    expect([client.roles, room.stats.refusals]).toEqual([roles, { role: 3 - allowed.length }]);
  });
});

describe('coalescing', () => {
  it('runs each client’s latest, once a tick', async () => {
    const { sim, client, other, ran, note } = await scene();
    note(Aim);
    for (const at of [1, 2, 3]) client.send(Aim, { at });
    other.send(Aim, { at: 9 });
    await sim.tick();
    client.send(Aim, { at: 4 });
    await sim.tick(3);
    expect(ran.map(({ at }) => at)).toEqual([3, 9, 4]);
  });

  it('checks ownership again when the command runs', async () => {
    const { sim, world, client, player, ran, refused, note } = await scene();
    note(Push);
    const door = world.create(Door, {}, { owner: player });
    await sim.tick();
    client.send(Push, { door: client.world.get(door.netId) });
    await sim.advance(1);
    world.transfer(door, null);
    await sim.tick(2);
    expect([ran, refused]).toEqual([[], ['Push notOwner']]);
  });
});

describe('entities in a message', () => {
  it('must be the sender’s, in this epoch, where it says `owns`', async () => {
    const { sim, world, client, player, ran, note } = await scene({}, { latency: 200 });
    note(Lock);
    const doors = [world.create(Door, {}, { owner: player }), world.create(Door)];
    await sim.tick(4);
    const [mine, foreign] = doors.map((door) => client.world.get(door.netId));
    const lock = (door) => outcomeOf(client.call(Lock, { door }));
    expect([await lock(mine), await lock(foreign), await lock(null)]).toEqual(['ok', 'notOwner', 'notOwner']);
    const inFlight = lock(mine);
    world.transfer(doors[0], null);
    world.transfer(doors[0], player);
    expect([await inFlight, await lock(mine), ran.length]).toEqual(['staleEpoch', 'ok', 2]);
  });

  it('must have been shown to the sender', async () => {
    const { sim, room, world, client, ran, note } = await scene();
    note(Knock);
    const door = world.create(Door, {}, { visibleTo: 'owner' });
    await sim.tick();
    sim.link(client).inject(onSocket(2, 1, numberOf(Knock), ...netId(door.netId)));
    await sim.tick();
    expect([ran, room.stats.refusals]).toEqual([[], { unknownEntity: 1 }]);
  });

  it('have what the sender wrote before it, and a reply comes after what the handler wrote', async () => {
    const { sim, room, world, client, player } = await scene({}, { latency: 80, jitter: 30, loss: 0.2 });
    room.handle(Knock, (_, { door }) => ({ door: world.create(Door, { angle: door.angle + 1 }) }));
    const { netId } = world.create(Door, {}, { owner: player });
    await sim.settle();
    const mine = client.world.get(netId);
    mine.override(Door.field.angle, 30);
    expect((await client.call(Knock, { door: mine })).door.angle).toBe(31);
  });
});

describe('handlers', () => {
  const gated = () => {
    const gate = { handler: () => promise };
    const promise = new Promise((resolve, reject) => Object.assign(gate, { resolve, reject }));
    return gate;
  };

  it('may be async, and calls then settle in any order', async () => {
    const { sim, room, world, client, note } = await scene();
    const { handler, resolve } = gated();
    note(Fire);
    room.handle(Knock, async () => {
      await handler();
      return { door: world.create(Door, { angle: 5 }) };
    });
    const slow = client.call(Knock, { door: null });
    await client.call(Fire);
    await sim.tick(5);
    resolve();
    expect((await slow).door.angle).toBe(5);
  });

  it.each(['resolve', 'reject'])('time out, and a late %s goes nowhere', async (late) => {
    const { sim, room, client, refused } = await scene({ limits: { callTimeout: 1, callsInFlight: 2 } });
    const gate = gated();
    room.handle(Fire, gate.handler);
    const start = sim.now;
    expect(await Promise.all([1, 2, 3].map(() => outcomeOf(client.call(Fire))))).toEqual([
      'timeout',
      'timeout',
      'tooManyCalls',
    ]);
    expect(sim.now - start).toBeLessThan(1200);
    gate[late](late === 'reject' ? new Refusal('late') : undefined);
    await sim.tick(2);
    expect([refused, room.stats.errors]).toEqual([[], 0]);
    expect(await outcomeOf(client.call(Fire))).toBe(late === 'reject' ? 'late' : 'ok');
  });

  it.each([
    ['throws', () => JSON.parse('{ the password')],
    ['rejects', async () => JSON.parse('{ the password')],
    ['throws what is no error', () => Promise.reject(null)],
    ['gives a reply that fails its schema', () => ({ level: 10, tags: '' })],
    ['gives no reply', async () => {}],
  ])('log one that %s, and the caller learns only that it failed', async (_, handler) => {
    const { sim, room, client, other, note } = await scene();
    room.handle(Load, handler);
    note(Fire);
    const { code, message } = await client.call(Load).catch((error) => error);
    expect([code, message, room.stats.refusals]).toEqual(['failed', 'the server could not handle this', { failed: 1 }]);
    expect(sim.logs.filter(({ level }) => level === 'error')).toMatchObject([
      { subject: 'Load', sessionId: client.sessionId },
    ]);
    await other.call(Fire);
  });

  it('report a command’s refusal or failure to its sender', async () => {
    const { sim, room, client, refused } = await scene();
    room.handle(Cheer, () => Promise.reject(new Refusal('hush', 'not now')));
    room.handle(Aim, () => JSON.parse('{'));
    for (const message of [Wave, Cheer, Aim]) client.send(message, message === Aim ? { at: 1 } : {});
    await sim.tick(2);
    expect(refused).toEqual(['Wave unhandled', 'Cheer hush', 'Aim failed']);
  });

  it('have their codes counted up to a cap, which the engine’s own do not share', async () => {
    const { room, client } = await scene({ limits: { messageBurst: 400 } });
    let count = 0;
    room.handle(Load, () => {
      throw new Refusal(`code ${count++}`);
    });
    await Promise.all(Array.from({ length: 300 }, () => outcomeOf(client.call(Load))));
    await outcomeOf(client.call(Fire));
    expect(room.stats.refusals).toMatchObject({ 'code 255': 1, other: 44, unhandled: 1 });
  });

  it('may finish after their caller has left', async () => {
    const { sim, room, client } = await scene();
    const { handler, resolve } = gated();
    room.handle(Fire, handler);
    const outcome = outcomeOf(client.call(Fire));
    await client.leave();
    resolve();
    await sim.tick(2);
    expect([await outcome, room.stats.errors]).toEqual(['outcomeUnknown', 0]);
  });
});

describe('zod and zod/mini', () => {
  it('give the handler their output, and refuse what fails', async () => {
    const { client, ran, note } = await scene();
    note(Name);
    await client.call(Name, { name: ' Ada ', size: 2 });
    for (const wrong of [{ name: ' A ' }, { age: 121 }, { size: 3 }]) {
      const { code, message } = await client.call(Name, { name: 'Ada', size: 2, ...wrong }).catch((error) => error);
      expect([code, message.split(':')[0]]).toEqual(['invalid', Object.keys(wrong)[0]]);
    }
    expect(ran).toEqual([{ name: 'Ada', hat: 'none', size: 2 }]);
  });

  it('give the caller their output too', async () => {
    const { room, client } = await scene();
    room.handle(Load, () => ({ level: 2, tags: 'ice,dark' }));
    expect(await client.call(Load)).toEqual({ level: 2, tags: ['ice', 'dark'] });
  });
});

describe.each([
  ['a command', (payload) => onSocket(1, numberOf(Tell), ...payload)],
  ['a call', (payload) => onSocket(2, 99, numberOf(Ask), ...payload)],
  ['an input', (payload) => onSocket(5, numberOf(Walk), 0, 1, 1, ...payload)],
  ['an input in a datagram', (payload) => Uint8Array.of(5, numberOf(Walk), 0, 1, 1, ...payload), 'datagram'],
])('the payload of %s', (_, packet, channel) => {
  const [mood, amount, text] = [[1], [0, 0, 128, 63], [2, 104, 105]];

  it('reaches its handler only when it is whole and valid', async () => {
    const { sim, room, client, other, ran, note } = await scene();
    note(Tell, Ask, Walk, Fire);
    const wrong = [
      [...mood, 0, 0, 192, 127, ...text],
      [...mood, 0, 0, 128, 127, ...text],
      [3, ...amount, ...text],
      [...mood, ...amount, 2, 0xc3, 0x28],
      [...mood, ...amount, ...text, 0],
      [...mood, ...amount, 2, 104],
    ];
    for (const payload of wrong) sim.link(client).inject(packet(payload), channel);
    await sim.tick(2);
    expect([ran, room.stats.refusals]).toEqual([[], { malformed: wrong.length }]);
    sim.link(client).inject(packet([...mood, ...amount, ...text]), channel);
    await sim.tick(3);
    await other.call(Fire);
    expect(ran).toEqual([{ amount: 1, mood: 'cross', text: 'hi' }, {}]);
  });
});

describe('size', () => {
  it('refuses a ten-byte call that declares a billion items', async () => {
    const { sim, room, client, ran, note } = await scene();
    note(Bulk);
    const packet = onSocket(2, 1, numberOf(Bulk), ...varUInt(1e9));
    sim.link(client).inject(packet);
    await sim.tick();
    expect([packet.length, ran, room.stats.refusals]).toEqual([10, [], { malformed: 1 }]);
  });

  it('is checked before a message leaves the client, as its values are', async () => {
    const { room, client } = await scene();
    expect(await outcomeOf(client.call(Bulk, { items: [], note: 'x'.repeat(20_000) }))).toBe('messageTooLarge');
    expect(() => client.send(Aim, { at: 256 })).toThrow(/Aim\.at/);
    expect(room.stats.refusals).toEqual({});
  });
});
