// The room's and the client's real bytes, held to those that docs/wire-format.md lists under each name.
import { readFileSync } from 'node:fs';
import {
  archetype,
  catalog,
  codec,
  command,
  dictionaryOf,
  event,
  field,
  input,
  listOf,
  MainCharacter,
  mixin,
  Refusal,
  rpc,
} from 'shapewire';
import { describe, expect, it } from 'vitest';
import { bindingOf } from '../../src/colyseus/room.ts';
import { Inspected } from '../../src/inspector/inspected.ts';
import { simulatedGame } from '../support/simulation.ts';

const byServer = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const byOwner = { replicated: 'reliable', propagates: 'ownershipBased' } as const;
const Crate = archetype('Crate', {
  ...byOwner,
  clientCreates: 1,
  fields: {
    code: field(codec.u8).owner(),
    heat: codec.unorm(16),
    items: listOf(codec.u8),
    label: codec.interned(16),
    notes: dictionaryOf(codec.str(8), codec.u8),
    open: codec.bool,
    weight: codec.u8,
  },
});
const Kite = archetype('Kite', { ...byOwner, replicated: 'unreliable', fields: { height: codec.u8 } });
const Legs = mixin('Legs', { ...byServer, extends: [MainCharacter], fields: { steps: codec.u8 } });
const Panel = archetype('Panel', {
  ...byServer,
  fields: Object.fromEntries(Array.from({ length: 28 }, (_, i) => [`lamp${10 + i}`, codec.bool])),
});
const Wolf = archetype('Wolf', {
  ...byServer,
  fields: { position: field(codec.pos2).motion({ tolerance: 0.1, teleport: 10 }) },
});
const Local = archetype('Local');
const Bell = event('Bell', { fields: { pitch: codec.u8 } });
const Buy = rpc('Buy', { fields: { item: codec.u8 }, reply: { left: codec.u8 } });
const Push = command('Push', { fields: { crate: codec.entityRef }, owns: 'crate' });
const Shoot = command('Shoot', { rewinds: [Wolf.field.position] });
const Spark = event('Spark', { fields: { size: codec.u8 }, delivery: 'unreliable' });
const Walk = input('Walk', {
  fields: { pace: codec.u8 },
  predicts: [Legs.field.steps],
  step: (state, { pace }) => void (state.steps += pace),
});
const game = catalog({ Crate, Kite, Legs, Panel, Wolf, Local, Bell, Buy, Push, Shoot, Spark, Walk });

const page = readFileSync(new URL('../../docs/wire-format.md', import.meta.url), 'utf8');
const rows = page.slice(page.indexOf('## Examples')).matchAll(/^\| ([^|`]+) \| `([0-9a-f? ]+)` \|/gm);
const golden = new Map([...rows].map(([, name, bytes]) => [name, bytes]));
const checked = new Set();

const hex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, '0')).join(' ');

/** `??` stands for a byte of a tick or a time. */
function expectGolden(name, ...candidates) {
  checked.add(name);
  expect(golden.has(name), `the page has no "${name}"`).toBe(true);
  const pattern = new RegExp(`^${golden.get(name).replaceAll('?', '.')}$`);
  expect(candidates.map(hex), name).toContainEqual(expect.stringMatching(pattern));
}

async function scene({ datagrams = true, limits = {} } = {}) {
  const options = { grid: { min: 0, max: 256, bits: 16 }, limits } as const;
  const { sim, room, world } = await simulatedGame(game, options, { firstTick: 1000 });
  room.onMoveRequest = room.onOwnershipRequest = () => true;
  const client = await sim.join({ recording: true, datagrams });
  client.onRefusal(() => {});
  const link = sim.link(client);
  await sim.tick(15);
  const [firstSent, firstReceived] = [[...link.sent], [...link.received]];
  const during = async (act, direction, channel) => {
    link[direction].length = 0;
    void Promise.resolve(act()).catch(() => {});
    await sim.tick(2);
    return link[direction].filter((packet) => packet.channel === channel).map(({ bytes }) => bytes);
  };
  return {
    ...{ sim, room, world, client, link, firstSent, firstReceived, player: sim.playerOf(client) },
    /** What the next frame that is not empty holds after its two-byte header. */
    async records(name, act) {
      const frame = (await during(act, 'received', 'websocket')).find((bytes) => bytes[0] === 15 && bytes.length > 2);
      expectGolden(name, frame.subarray(2));
      sim.assertConverged();
    },
    datagram: async (name, act) => expectGolden(name, ...(await during(act, 'received', 'datagram'))),
    sent: async (name, act, channel = 'websocket') => expectGolden(name, ...(await during(act, 'sent', channel))),
  };
}

const onChannel = (packets, name) => packets.filter(({ channel }) => channel === name).map(({ bytes }) => bytes);

describe('the bytes of', () => {
  it('flow control', async () => {
    const { sim, world, link, player } = await scene({ limits: { queuedBytes: 4096 } });
    const create = (count) => Array.from({ length: count }, () => world.create(Crate, { items: [1, 2, 3] }));
    const starts = (length) => onChannel(link.received, 'websocket').map((bytes) => bytes.subarray(0, length));
    create(130);
    await sim.tick();
    create(130);
    await sim.tick();
    create(130);
    await sim.tick();
    create(130);
    await sim.tick(2);
    expectGolden('start of a frame that asks', ...starts(3));
    expectGolden('ack', ...onChannel(link.sent, 'websocket'));
    for (const crate of create(300)) world.transfer(crate, player);
    await sim.settle();
    expectGolden('start of a first part', ...starts(4));
  });

  it('joining', async () => {
    const { firstSent, firstReceived } = await scene();
    const [sent, received] = [firstSent, firstReceived].map((packets) => onChannel(packets, 'websocket'));
    const frames = received.filter(([kind]) => kind === 15);
    expectGolden('first frame', frames[0]);
    expectGolden('empty frame', frames[1]);
    for (const name of ['ping', 'offer', 'channel']) expectGolden(name, ...sent);
    expectGolden('ping by datagram', ...onChannel(firstSent, 'datagram'));
    expectGolden('pong by datagram', ...onChannel(firstReceived, 'datagram'));
    expect(sent.map(hex)).toContain(`11 7f 00 10 ${hex(Buffer.from(game.hash))} 00`);
    const welcome = received.find((bytes) => bytes[0] === 14 && bytes.length > 1);
    const [, documented] = page.match(/```json\n(\{\s+"type": "welcome"[^`]+)```/);
    expect(JSON.parse(Buffer.from(welcome.subarray(1)).toString())).toEqual(JSON.parse(documented));
  });

  it('a hello that asks for the catalog, and the catalog', async () => {
    const { sim } = await scene();
    const dynamic = await sim.join({ catalog: null, recording: true });
    expectGolden('hello', ...onChannel(sim.link(dynamic).sent, 'websocket'));
    const [, documented] = page.match(/```json\n(\{\s+"protocol"[^`]+)```/);
    const { protocol, archetypes, messages } = dynamic.catalog;
    expect({ protocol, archetypes: archetypes.slice(-1), messages: messages.slice(1, 2) }).toEqual(
      JSON.parse(documented),
    );
  });

  it('records', async () => {
    const { sim, world, player, records } = await scene();
    const values = { code: 7, heat: 0.5, items: [4, 5], label: 'hi', notes: [['a', 1]], open: true, weight: 9 };
    let crate = null;
    await records('enter', () => (crate = world.create(Crate, values)));
    await records('change', () => Object.assign(crate, { weight: 10, open: false, heat: 0.499 }));
    await records('list edits', () => [crate.items.insert(1, 6), crate.items.set(0, 3), crate.items.removeAt(2)]);
    await records('dictionary edits', () => [crate.notes.set('b', 2), crate.notes.remove('a')]);
    await records('clear', () => crate.items.clear());
    await records('enter as owner', () => world.transfer(crate, player));
    await records('set', () => (crate.code = 8));
    await records('leave', () => [world.transfer(crate, null), world.showTo(crate, 'owner')]);
    world.delete(crate);
    await sim.tick();

    const panels = Array.from({ length: 5 }, () => world.create(Panel));
    await sim.tick();
    await records('run and near slot', () => [0, 1, 2, 4].map((i) => (panels[i].lamp10 = true)));
    await records('change of another section', () => (panels[0].lamp37 = true));
    await records('delete', () => world.delete(panels[4]));
    const other = sim.playerOf(await sim.join());
    await sim.tick();
    await records('owner', () => world.transfer(panels[0], other));
    for (let i = 0; i < 40_000; i++) world.create(Local);
    await records('long slot', () => world.create(Kite, { height: 3 }, { owner: other }));
  });

  it('segments', async () => {
    const { sim, room, world, records } = await scene();
    let wolf = null;
    await records('segment', () => (wolf = world.create(Wolf, { position: { x: 16, y: 32 } })));
    await records('teleport', () => (wolf.position = { x: 48, y: 32 }));
    await sim.tick(5);
    await records('new segment', () => (room.onTick = () => void (wolf.position.x += 0.25)));
    world.showTo(wolf, 'owner');
    await sim.tick(3);
    await records('moving segment', () => world.showTo(wolf, 'everyone'));
    let pace = 0.25;
    room.onTick = () => void (wolf.position.x += pace += 0.0625);
    await sim.tick(2);
    await records('curve', () => {});
  });

  it('notes', async () => {
    const { sim, room, world, client, player, records } = await scene({ limits: { internedTexts: 1 } });
    room.handle(Buy, (_, { item }) => {
      if (item === 0) throw new Refusal('no', 'sold');
      return { left: 4 };
    });
    room.handle(Shoot, () => {
      throw new Refusal('no');
    });
    await records('event', () => room.emit(Bell, { pitch: 5 }, 'everyone'));
    await records('reply', () => client.call(Buy, { item: 1 }));
    await records('refused call', () => client.call(Buy, { item: 0 }));
    await records('refused', () => client.send(Shoot));
    await records('reply to a request', () => client.requestArea(null));
    const area = world.createArea('inn');
    await records('place', () => world.move(player, area));
    await records('text in another table', () => world.create(Crate, { label: 'a' }, { scope: area }));
    world.deleteScope(area);
    await sim.tick(2);
    const [, crate] = ['b', 'c'].map((label) => world.create(Crate, { label }));
    await sim.tick();
    await records('forget texts', () => (crate.label = 'b'));
  });

  it('containment', async () => {
    const { sim, world, player, records } = await scene();
    const crate = world.create(Crate, {}, { owner: player });
    await sim.tick();
    await records('parent', () => world.attach(crate, player));
    await records('no parent', () => world.attach(crate, null));
  });

  it('a teleport', async () => {
    const { sim, world, records } = await scene();
    const wolf = world.create(Wolf, { position: { x: 16, y: 32 } });
    await sim.tick();
    await records('short teleport', () => world.teleport(wolf, { x: 16.125, y: 32 }));
  });

  it('a halt', async () => {
    const { sim, world, player, link } = await scene();
    const wolf = world.create(Wolf);
    await sim.tick();
    world.setView(player, { bytesPerSecond: 1 });
    await sim.tick();
    link.received.length = 0;
    wolf.position.x++;
    await sim.tick(12);
    expectGolden('halt', ...onChannel(link.received, 'websocket').map((bytes) => bytes.subarray(2)));
  });

  it('datagrams', async () => {
    const { sim, room, world, link, datagram, records } = await scene();
    const kite = world.create(Kite);
    await sim.tick();
    await datagram('state', () => (kite.height = 9));
    await sim.tick(2);
    await records('settling', () => {});
    await datagram('unreliable event', () => room.emit(Spark, { size: 2 }, 'everyone'));
    await datagram('acknowledgement', () => link.inject(Uint8Array.of(5, 5, 0, 1, 2, 3, 4), 'datagram'));
  });

  it('entries with no datagram channel', async () => {
    const { sim, world, records } = await scene({ datagrams: false });
    const kite = world.create(Kite);
    await sim.tick();
    await records('unreliable', () => (kite.height = 9));
  });

  it("a client's packets", async () => {
    const { sim, world, client, player, sent } = await scene();
    world.createCell(world.createArea('inn'), 'bar');
    const made = [world.create(Crate), world.create(Kite, {}, { owner: player })];
    await sim.tick();
    const [crate, kite] = made.map(({ netId }) => client.world.get(netId));
    await sent('call', () => client.call(Buy, { item: 2 }));
    await sent('own', () => client.requestOwnership(crate));
    await sent('command', () => client.send(Push, { crate }));
    await sent('timed command', () => client.send(Shoot));
    await sent('writes', () => [crate.override('weight', 9), crate.override('open', true)]);
    await sent('writes by datagram', () => kite.override('height', 4), 'datagram');
    await sent('release', () => client.release(crate));
    let created = null;
    await sent('create', () => (created = client.world.create(Crate, { items: [4], weight: 9 })));
    await sent('delete request', () => client.world.delete(created));
    await sent('area', () => client.requestArea('inn'));
    await sent('activate', () => client.requestCell('bar'));
    await sent('deactivate', () => client.requestCell('bar', false));
    await sent('inputs', () => client.predict(Walk).update({ pace: 3 }), 'datagram');
  });

  it('a report of a wrong prediction, which only a room with an inspector is sent', async () => {
    const { sim, room, client } = await scene();
    new Inspected(bindingOf(room));
    const clients = [client, await sim.join({ recording: true })];
    for (let i = 0; i < 20; i++) {
      for (const each of clients) {
        each.predict(Walk).update({ pace: 0 });
        if (i === 10) sim.playerOf(each).character.steps = 9;
      }
      await sim.tick();
    }
    const [unasked, asked] = clients.map((each) =>
      onChannel(sim.link(each).sent, 'websocket').filter((bytes) => bytes[2] === 11),
    );
    expect([unasked.length, asked.length]).toEqual([0, 1]);
    expectGolden('mismatch', ...asked);
  });

  it('a replay, and the counts that it rests on', async () => {
    const { sim, room, client, link } = await scene();
    room.handle(Shoot, () => {
      throw new Refusal('no');
    });
    client.send(Shoot);
    await sim.advance(1500);
    link.drop(16_000);
    void client.call(Buy, { item: 1 }).catch(() => {});
    await sim.advance(20_000);
    room.kickClient(client.sessionId);
    await sim.until(() => client.status === 'closed');
    for (const name of ['begin of a replay', 'gap', 'end of a replay'])
      expectGolden(name, ...onChannel(link.sent, 'websocket'));
    const controls = onChannel(link.received, 'websocket')
      .filter((bytes) => bytes[0] === 14 && bytes.length > 1)
      .map((bytes) => JSON.parse(Buffer.from(bytes.subarray(1)).toString()));
    const refusals = [['Shoot', 'no', 'no']];
    expect(controls).toContainEqual({ type: 'pong', id: expect.any(Number), taken: 1, refused: 1 });
    expect(controls.findLast(({ type }) => type === 'welcome')).toMatchObject({ taken: 1, refused: 1, refusals });
    expect(controls.at(-1)).toEqual({ type: 'goodbye', taken: 4, refused: 1, refusals: [] });
  });

  it('every example on the page are among those above', () => {
    expect([...checked].sort()).toEqual([...golden.keys()].sort());
  });
});
