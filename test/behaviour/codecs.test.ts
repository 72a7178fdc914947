import { archetype, catalog, codec, dictionaryOf, event, field, listOf, rpc, ValueError } from 'shapewire';
import { decode, encode, seededRandom } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { codecSamples } from '../support/codec-samples.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const thing = (fields, options = {}) => archetype('Thing', { ...server, fields, ...options });
const grid = { min: -100, max: 100 };
const hex = (of, value) => Buffer.from(encode(of, value)).toString('hex');

const SAMPLES = codecSamples(seededRandom(5));
const each = (make) =>
  Object.fromEntries(Object.entries(SAMPLES).map(([name, sample]) => [name, make(...sample, name)]));

describe('every codec', () => {
  it('has a sample here, but for the velocities that only a motion sends', () => {
    expect(Object.keys(codec).filter((name) => !(name in SAMPLES))).toEqual(['vel2', 'vel3']);
  });

  it.for(['reliable', 'unreliable'])(
    'gives the same value in a %s field, a collection and each message',
    async (replicated) => {
      const fields = each((of) => of);
      const Thing = thing(fields, { replicated });
      const Lists = archetype('Lists', { ...server, fields: each((of) => listOf(of, 1)) });
      const Told = event('Told', { fields });
      const Echo = rpc('Echo', { fields, reply: fields });
      const { sim, room, world } = await simulatedGame(catalog({ Thing, Lists, Told, Echo }), { grid });
      const client = await sim.join({ latency: 20 });
      const [entity, lists] = [world.create(Thing), world.create(Lists)];
      let [told, heard] = [];
      client.on(Told, (payload) => (told = payload));
      for (let round = 0; round < 15; round++) {
        const values = each((_, draw) => draw());
        const setting = { grid, tick: world.tick };
        const expected = each((of, _, name) => decode(of, encode(of, values[name], setting), setting));
        Object.assign(entity, values);
        for (const name in values) {
          lists[name].clear();
          lists[name].add(values[name]);
        }
        room.emit(Told, values, 'everyone');
        const stop = room.handle(Echo, (_, payload) => {
          heard = payload;
          return values;
        });
        expect(await client.call(Echo, values)).toEqual(expected);
        stop();
        await sim.settle();
        const [seen, seenLists] = [client.world.get(entity.netId), client.world.get(lists.netId)];
        expect(each((_, __, name) => seen[name])).toEqual(expected);
        expect(each((_, __, name) => seenLists[name].get(0))).toEqual(expected);
        expect(told).toEqual(expected);
        expect(heard).toEqual(expected);
      }
      await sim.join();
      await sim.tick(2);
      sim.assertConverged();
    },
  );

  it('is frozen, and has a text that no other has', () => {
    const all = Object.values(SAMPLES).map(([of]) => of);
    expect(all.every(Object.isFrozen)).toBe(true);
    expect(new Set(all.map(String)).size).toBe(all.length);
  });
});

describe('canonical text', () => {
  it.for([
    [codec.u8, 'u8'],
    [codec.varUInt.saturate(), 'varUInt.saturate()'],
    [codec.quant(-1.5, 8, 24), 'quant(-1.5,8,24)'],
    [codec.enum(['a', 'b,c', 'd']), 'enum(["a","b,c","d"],2)'],
    [codec.list(codec.vector2(codec.f16), 0, 4), 'list(vector2(f16),0,4)'],
    [codec.struct({ b: codec.str(4), a: codec.nullable(codec.bool) }), 'struct({a:nullable(bool),b:str(4)})'],
  ])('of %s', ([of, expected]) => expect(String(of)).toBe(expected));

  it('decides equality', () => {
    expect(codec.quant(0, 1, 8).equals(codec.quant(0, 1, 8))).toBe(true);
    expect(codec.enum(['a', 'b']).equals(codec.enum(['a', 'b'], 1))).toBe(true);
    expect(codec.struct({ a: codec.u8, b: codec.i8 }).equals(codec.struct({ b: codec.i8, a: codec.u8 }))).toBe(true);
    expect(codec.quant(0, 1, 8).equals(codec.quantize(0, 1, 8))).toBe(false);
    expect(codec.enum(['a', 'b']).equals(codec.enum(['b', 'a']))).toBe(false);
    expect(codec.u8.equals(codec.u8.saturate())).toBe(false);
  });
});

describe('a factory', () => {
  it.for([
    ['bits', 0],
    ['bits', 25],
    ['bits', 1.5],
    ['enum', []],
    ['enum', ['a', 'a']],
    ['enum', [1]],
    ['enum', ['a'], 25],
    ['quant', 1, 1, 8],
    ['quant', 0, Infinity, 8],
    ['quant', NaN, 1, 8],
    ['quant', 0, 1, 12],
    ['quant', '0', 1, 8],
    ['quantize', 0, 1, 32],
    ['unorm'],
    ['snorm', 7],
    ['angle', 64],
    ['quantizeAngle', 24],
    ['vec2', 0, 8],
    ['vec3', 1, 9],
    ['vector2', codec.bool],
    ['vector3', codec.pos2],
    ['vector2', 'f32'],
    ['str', 0],
    ['str'],
    ['interned', -1],
    ['blob', 2 ** 25],
    ['bytes', 0.5],
    ['list', codec.u8, 0, 256],
    ['list', codec.u8, 3, 2],
    ['list', codec.u8],
    ['list', 'u8', 0, 1],
    ['struct', {}],
    ['struct', { a: 1 }],
    ['struct', { 'a b': codec.u8 }],
    ['optional'],
    ['nullable', {}],
  ])('refuses the arguments of case %#: %s', ([name, ...args]) => {
    expect(() => codec[name](...args)).toThrow(new RegExp(`^codec\\.${name}: .*\\[badCodecArgument\\]$`));
  });
});

describe('bits', () => {
  it('share one pack, least significant first, ahead of whole bytes', () => {
    const of = codec.struct({ a: codec.u8, b: codec.bool, c: codec.enum(['x', 'y', 'z']), d: codec.bits(7) });
    expect(hex(of, { a: 9, b: true, c: 'z', d: 0b1100001 })).toBe('0d0309');
  });

  it('read an enum code that has no name as its number', () => {
    expect(decode(codec.enum(['a', 'b'], 4), Uint8Array.of(9))).toBe(9);
  });
});

describe('a write that does not fit', () => {
  it.for([
    [codec.u8, 7, [256, -1, 1.5, NaN, '1', null, undefined, 1n]],
    [codec.varInt, 7, [2 ** 31, -(2 ** 31) - 1, Infinity]],
    [codec.u8.saturate(), 7, [0.5, NaN, Infinity]],
    [codec.bits(2), 3, [4]],
    [codec.f32, 7, ['1', undefined]],
    [codec.bool, true, [1, null]],
    [codec.enum(['a', 'b']), 'b', ['c', 0]],
    [codec.str(4), 'abcd', ['abcde', '龍龍', '\ud800', 5]],
    [codec.interned(4), 'abcd', ['abcde']],
    [codec.blob(2), Uint8Array.of(1), [new Uint8Array(3), [1]]],
    [codec.bytes(1), Uint8Array.of(1), [new Uint8Array(0)]],
    [codec.vector2(codec.u8), { x: 1, y: 2 }, [{ x: 9, y: 256 }, { x: 9 }, null, 3]],
    [codec.list(codec.u8, 1, 2), [1], [[], [1, 2, 3], [1, 256], new Array(2)]],
    [codec.struct({ a: codec.u8 }), { a: 1 }, [{}, { a: -1 }, null]],
    [codec.entityRef, null, [1, { netId: 1 }, undefined]],
    [codec.tickLo, 0, [1e6, 0.5]],
  ])('%s throws, names the field and changes nothing', async ([of, good, misfits]) => {
    const Thing = thing({ value: of });
    const { sim, world } = await simulatedGame(catalog({ Thing }));
    const client = await sim.join();
    const entity = world.create(Thing, { value: good });
    for (const value of misfits) {
      expect(() => (entity.value = value)).toThrow(ValueError);
      expect(() => (entity.value = value)).toThrow(/^Thing\.value/);
      if (value !== undefined) expect(() => world.create(Thing, { value })).toThrow(/^Thing\.value/);
    }
    await sim.tick();
    expect([...client.world.query(Thing)].map((seen) => seen.value)).toEqual([good]);
    expect(entity.value).toEqual(good);
  });

  it('must fit the codec that it is sent in, too', async () => {
    const Thing = thing({ value: field(codec.i32).owner(codec.u8) });
    const { world } = await simulatedGame(catalog({ Thing }));
    expect(() => (world.create(Thing).value = -1)).toThrow('Thing.value takes an integer from 0 to 255, not -1');
  });

  it('cannot be slipped in by changing a value after it was written', async () => {
    const Thing = thing({ list: codec.list(codec.vec2(1, 8), 0, 2), blob: codec.blob(2) });
    const { world } = await simulatedGame(catalog({ Thing }));
    const given = { list: [{ x: 1, y: 1 }], blob: Uint8Array.of(1) };
    const entity = world.create(Thing, given);
    given.list[0].x = given.blob[0] = entity.blob[0] = 9;
    expect(() => (entity.list[0].x = 9)).toThrow(TypeError);
    expect([entity.list, entity.blob]).toEqual([[{ x: 1, y: 1 }], Uint8Array.of(1)]);
  });
});

describe('saturate', () => {
  it('clamps on the wire, keeps the true value and counts each clamp once, however many see it', async () => {
    const small = codec.u8.saturate();
    const Thing = thing({ value: small, values: listOf(small) });
    const Told = event('Told', { fields: { value: small } });
    const { sim, room, world } = await simulatedGame(catalog({ Thing, Told }));
    const [client] = [await sim.join(), await sim.join()];
    const entity = world.create(Thing, { value: 255 });
    const clampsOf = async (write) => {
      const before = room.stats.clamps;
      write();
      await sim.tick(3);
      return room.stats.clamps - before;
    };
    expect(await clampsOf(() => {})).toBe(0);
    expect(await clampsOf(() => (entity.value = 300))).toBe(1);
    expect([entity.value, client.world.get(entity.netId).value]).toEqual([300, 255]);
    expect(await clampsOf(() => (entity.value = -4))).toBe(1);
    expect([entity.value, client.world.get(entity.netId).value]).toEqual([-4, 0]);
    expect(await clampsOf(() => (entity.value = 0))).toBe(0);
    expect(await clampsOf(() => entity.values.add(999))).toBe(1);
    expect(await clampsOf(() => room.emit(Told, { value: 256 }, 'everyone'))).toBe(1);
    sim.assertConverged();
  });

  it('narrows a bigint, which the server keeps whole', async () => {
    const Thing = thing({ gold: field(codec.u32.saturate()).bigint().default(5n) });
    const { sim, room, world } = await simulatedGame(catalog({ Thing }));
    const client = await sim.join();
    const entity = world.create(Thing);
    await sim.tick();
    expect(client.world.get(entity.netId).gold).toBe(5);
    entity.gold = 2n ** 63n + 1n;
    await sim.tick();
    expect([entity.gold, client.world.get(entity.netId).gold]).toEqual([2n ** 63n + 1n, 2 ** 32 - 1]);
    expect(room.stats.clamps).toBe(1);
    expect(() => (entity.gold = 1)).toThrow('Thing.gold takes a bigint, not 1');
  });
});

describe('tickLo', () => {
  it('is rebuilt across the wrap of its 16 bits', async () => {
    const Thing = thing({ at: codec.tickLo });
    const { sim, world } = await simulatedGame(catalog({ Thing }), {}, { firstTick: 3 * 65536 - 10 });
    const client = await sim.join({ latency: 200 });
    const entity = world.create(Thing);
    for (let i = 0; i < 4; i++) {
      entity.at = world.tick - i * 1000;
      await sim.tick(6);
      expect(client.world.get(entity.netId).at).toBe(entity.at);
    }
  });

  it('never reads a tick that is too old as a recent one', async () => {
    const Thing = thing({ at: codec.tickLo });
    const { sim, world } = await simulatedGame(catalog({ Thing }), {}, { firstTick: 200_000 });
    for (const age of [60_001, 65_535, 65_536, 65_540, 131_072]) world.create(Thing, { at: world.tick - age });
    const client = await sim.join();
    const ages = [...client.world.query(Thing)].map(({ at }) => client.tick - at);
    expect(ages).toHaveLength(5);
    expect(Math.min(...ages)).toBeGreaterThanOrEqual(60_000);
  });
});

describe('a dictionary key', () => {
  it.for([codec.f32, codec.u8.saturate(), codec.vec2(1, 8), codec.entityRef])('cannot be %s', (key) => {
    expect(() => dictionaryOf(key, codec.u8)).toThrow('[codecMismatch]');
  });
});
