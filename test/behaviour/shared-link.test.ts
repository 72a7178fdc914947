import { archetype, catalog, codec, event, field, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { liveHeapBytes } from '../support/heap.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Unit = archetype('Unit', { ...server, fields: { at: codec.u32, a: codec.f64, b: codec.f64, c: codec.f64 } });
const Spark = archetype('Spark', { ...server, replicated: 'unreliable', fields: { at: codec.u32, a: codec.f64 } });
// A game with motion sends a frame on every tick, however little is in it.
const Bird = archetype('Bird', { ...server, fields: { position: field(codec.pos2).motion() } });
const fields = { at: codec.u32, data: codec.blob(30_000) };
const News = event('News', { fields });
const Puff = event('Puff', { delivery: 'unreliable', fields: { ...fields, data: codec.blob(1000) } });
const Ask = rpc('Ask', { reply: { data: codec.blob(300_000) } });
const game = catalog({ Unit, Spark, Bird, News, Puff, Ask });
const grid = { min: -512, max: 512 };
const SLOW = { bandwidth: 25_000, latency: 100, proxied: true };

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

/** Entities that are stamped with every tick. Ages are in seconds. */
async function stamped(count, link, shape = Unit) {
  const { sim, room, world } = await simulatedGame(game, { grid }, { quiet: true });
  const client = await sim.join(link);
  const units = times(count, () => world.create(shape));
  let eventAt = 0;
  for (const kind of [News, Puff]) client.on(kind, ({ at }) => (eventAt = at));
  const emit = (kind, bytes, route = 'everyone') =>
    room.emit(kind, { at: world.tick, data: new Uint8Array(bytes) }, route);
  const ageOf = (tick) => (world.tick - 1 - tick) / 20;
  /** Gives the worst of the second half. */
  const play = async (seconds, onTick = () => {}) => {
    room.onTick = () => {
      for (const unit of units) unit.at = world.tick;
      onTick();
    };
    await sim.advance(seconds * 500);
    const worst = { frame: 0, event: 0, state: 0, slow: 0 };
    for (let tick = 0; tick < seconds * 10; tick++) {
      await sim.tick();
      worst.frame = Math.max(worst.frame, ageOf(client.tick));
      worst.event = Math.max(worst.event, ageOf(eventAt));
      worst.slow += room.stats.slowClients / seconds / 10;
    }
    worst.state = Math.max(...units.map(({ netId }) => ageOf(client.world.get(netId)?.at ?? 0)));
    return worst;
  };
  return { sim, room, world, client, units, emit, play };
}

describe('on a link that is slower than the room', () => {
  it('small frames between the large ones do not make it look wide', async () => {
    const { play } = await stamped(1000, SLOW);
    const { frame, slow } = await play(16);
    expect(frame).toBeLessThan(1.5);
    expect(slow).toBeGreaterThan(0.9);
  });

  it('state makes way for events that the link could carry alone', async () => {
    const { play, emit } = await stamped(300, SLOW);
    const { event, state } = await play(20, () => emit(News, 900));
    expect(event).toBeLessThan(2);
    expect(state).toBeLessThan(4);
  });

  it('events that it cannot carry still leave room for state', async () => {
    const { play, emit } = await stamped(300, SLOW);
    expect((await play(14, () => times(30, () => emit(News, 50)))).state).toBeLessThan(4);
  });

  it('a crowd of its own entities leaves room for the others', async () => {
    const { sim, world, client, play } = await stamped(100, { ...SLOW, bandwidth: 5000 });
    const own = times(300, () => world.create(Unit, {}, { owner: sim.playerOf(client) }));
    const { state } = await play(30, () => {
      for (const unit of own) unit.at = world.tick;
    });
    expect(state).toBeLessThan(6);
  });

  it('unreliable events about entities are lost, and do not pile up', async () => {
    const { client, units, play, emit } = await stamped(300, { ...SLOW, datagrams: false });
    const { event } = await play(16, () => times(8, (i) => emit(Puff, 900, { seeing: units[i] })));
    expect(client.status).toBe('connected');
    expect(event).toBeLessThan(2.5);
  });

  it('unreliable events on the WebSocket are lost, and do not hold up the rest', async () => {
    const { play, emit } = await stamped(100, { ...SLOW, datagrams: false });
    const { frame, state } = await play(16, () => times(60, () => emit(Puff, 900)));
    expect(frame).toBeLessThan(2);
    expect(state).toBeLessThan(2);
  });

  it('the datagrams that are lost are not always about the same entities', async () => {
    const { client, play } = await stamped(200, SLOW, Spark);
    const { state } = await play(12);
    expect(client.channel).toBe('datagram');
    expect(state).toBeLessThan(2);
  });
});

describe('a reply that is paced', () => {
  const WIDE = { bandwidth: 200_000, latency: 50 };

  it('follows all the events that its handler emitted', async () => {
    const { room, client, emit } = await stamped(0, WIDE);
    let heard = 0;
    client.on(News, () => heard++);
    room.handle(Ask, () => {
      times(10, () => emit(News, 10_000));
      return { data: new Uint8Array(1) };
    });
    await client.call(Ask);
    expect(heard).toBe(10);
  });

  it('holds up no event while it waits for a new view', async () => {
    const { sim, room, world, client, emit } = await stamped(0, SLOW);
    const area = world.createArea('far');
    times(6000, () => world.create(Unit, {}, { scope: area }));
    room.onMoveRequest = () => true;
    const order = [];
    client.on(News, () => order.push('event'));
    const moved = client.requestArea('far').then(() => order.push('reply'));
    await sim.advance(1000);
    emit(News, 30_000);
    await sim.advance(3000);
    expect(order).toEqual(['event']);
    await sim.until(moved);
  });

  it('reaches a client that leaves when only a part of it has come', async () => {
    const { sim, room, client } = await stamped(0, WIDE);
    room.handle(Ask, () => ({ data: new Uint8Array(200_000) }));
    const reply = client.call(Ask).then(({ data }) => data.length);
    await sim.tick(3);
    await client.leave();
    expect(await reply).toBe(200_000);
  });
});

it('keeps nothing of entities that came and went while a client took nothing', async () => {
  const { sim, room, world } = await simulatedGame(game, { grid, limits: { stallTime: 100 } });
  const client = await sim.join({ ...SLOW, bandwidth: 300 });
  const visibleTo = () => true;
  let units = [];
  room.onTick = () => {
    for (const unit of units) world.delete(unit);
    units = times(50, () => world.create(Unit, {}, { visibleTo }));
  };
  await sim.advance(3000);
  const before = liveHeapBytes();
  await sim.advance(10_000);
  expect(client.status).toBe('connected');
  expect(liveHeapBytes() - before).toBeLessThan(3_000_000);
});
