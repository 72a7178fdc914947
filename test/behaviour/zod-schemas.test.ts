import { catalog, codec, command, event, field, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';

/** Sends a value up as a call, and back as its reply and as an event. Resolves with what each receiver got. */
async function carrier(declared) {
  const fields = { value: declared };
  const Echo = rpc('Echo', { fields, reply: fields });
  const Echoed = event('Echoed', { fields });
  const sim = await simulate(replicatedRoom(catalog({ Echo, Echoed })));
  onTestFinished(() => sim.close());
  const got = [];
  sim.room.handle(Echo, (_, payload) => {
    got.push(payload.value);
    sim.room.emit(Echoed, payload, 'everyone');
    return payload;
  });
  const client = await sim.join();
  client.on(Echoed, ({ value }) => got.push(value));
  return async (value) => {
    got.push((await sim.until(client.call(Echo, { value }))).value);
    return got.splice(0);
  };
}

const note = z.object({ id: z.int32(), text: z.string().exactOptional() });
const partial = z.object({ id: z.int32(), tag: z.enum(['a', 'b']) }).partial();
const item = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('empty') }),
  note.extend({ kind: z.enum(['scroll', 'book']) }),
  z.discriminatedUnion('kind', [z.object({ kind: z.literal('sword'), damage: z.int().min(1).max(9) })]),
]);

describe('a zod schema', () => {
  it.each([
    ['exactOptional()', note, [{ id: 1 }, { id: 1, text: 'a' }]],
    ['exactOptional() as a whole field', z.string().exactOptional(), [undefined, 'a']],
    ['exactOptional() deep inside', z.object({ notes: z.array(note.nullable()) }), [{ notes: [{ id: 1 }, null] }]],
    ['exactOptional() of zod/mini', mini.object({ on: mini.exactOptional(mini.boolean()) }), [{}, { on: false }]],
    [
      'exactOptional() on a codec',
      field(codec.struct({ id: codec.u8, text: codec.optional(codec.str(8)) })).check(note),
      [{ id: 1 }],
    ],
    ['optional()', partial, [{}, { tag: 'b' }]],
    ['required()', partial.required(), [{ id: 1, tag: 'a' }]],
    ['required() of exactOptional()', note.required(), [{ id: 1, text: 'a' }]],
    ['discriminatedUnion()', item, [{ kind: 'empty' }, { kind: 'book', id: 1 }, { kind: 'sword', damage: 9 }]],
    ['discriminatedUnion() inside', z.array(item), [[{ kind: 'scroll', id: 1, text: 'a' }, { kind: 'empty' }]]],
    [
      'discriminatedUnion() of zod/mini',
      mini.discriminatedUnion('is', [mini.object({ is: mini.literal('lamp'), on: mini.boolean() })]),
      [{ is: 'lamp', on: true }],
    ],
    ['strictObject()', z.strictObject({ id: z.int32() }), [{ id: 1 }]],
  ])('with %s gives each receiver what was sent', async (_, declared, values) => {
    const carry = await carrier(declared);
    for (const value of values) expect(await carry(value)).toStrictEqual([value, value, value]);
  });

  it('with discriminatedUnion() holds each variant to its own checks', async () => {
    await expect((await carrier(item))({ kind: 'sword', damage: 10 })).rejects.toThrow(/Too big/);
  });

  it.each([
    ['a number', z.object({ kind: z.literal(1) })],
    ['optional', z.object({ kind: z.literal('a').optional() })],
    [
      'shared',
      z.discriminatedUnion(
        'by',
        ['x', 'y'].map((by) => z.object({ kind: z.literal('a'), by: z.literal(by) })),
      ),
    ],
  ])('with a discriminatedUnion() whose tag is %s is refused where it is declared', (_, option) => {
    const value = z.discriminatedUnion('kind', [option]);
    expect(() => command('Send', { fields: { value } })).toThrow(/Send.value.*noDefaultCodec/);
  });

  it('with required() throws at the sender for a member that is missing', async () => {
    await expect((await carrier(partial.required()))({ tag: 'a' })).rejects.toThrow(/Echo.value.id/);
  });

  it.each([
    ['looseObject()', z.looseObject({ id: z.int32() })],
    ['catchall()', z.object({ id: z.int32() }).catchall(z.string())],
    ['a looseObject() inside', z.array(mini.looseObject({ id: mini.int32() }))],
  ])('with %s is refused where it is declared, since its other keys could not travel', (_, value) => {
    expect(() => command('Send', { fields: { value } })).toThrow(/Send.value.*a loose object schema has no default/);
  });
});
