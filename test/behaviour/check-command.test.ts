import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { archetype, catalog, codec, command, dictionaryOf, field, listOf, mixin, Player } from 'shapewire';
import { headless } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { run } from '../../src/cli/run.ts';
import { scratchFolder } from '../support/typecheck.ts';

const { u8, u16, i8, f32, f64, str, struct, union, optional } = codec;
const server = { replicated: 'reliable', propagates: 'serverAuthoritative' };
const item = (fields, options = {}, name = 'Item') => ({
  Item: archetype(name, { ...server, saved: true, fields, ...options }),
});

/** A game's folder. Each check is of a module of its own, which hands over the catalog that it is given. */
function project() {
  const cwd = scratchFolder('check');
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  let modules = 0;
  async function shapewire(...args) {
    const lines = [];
    const print = (line) => lines.push(line);
    return { code: await run(args, { cwd, env: {}, print, printError: print }), output: lines.join('\n') };
  }
  function check(entries, ...args) {
    const name = `shapes${++modules}.mjs`;
    globalThis.checkedCatalog = catalog(entries);
    writeFileSync(join(cwd, name), 'export const game = globalThis.checkedCatalog;');
    return shapewire('check', name, ...args);
  }
  return { cwd, shapewire, check };
}

async function changing(before, now) {
  const { check } = project();
  await check(before, '--update');
  return check(now);
}

describe('shapewire check', () => {
  it('fails on what locks old clients out, until that is accepted', async () => {
    const { check, cwd } = project();
    const buy = (fields) => ({ Buy: command('Buy', { fields }) });
    expect(await check(buy({}))).toMatchObject({ code: 2, output: expect.stringContaining('Write it with --update') });
    expect(await check(buy({}), '--update')).toEqual({ code: 0, output: 'Wrote shapewire.catalog.json.' });
    // As a formatter and a checkout on Windows may leave it.
    const path = join(cwd, 'shapewire.catalog.json');
    writeFileSync(
      path,
      `\uFEFF${JSON.stringify(JSON.parse(readFileSync(path, 'utf8')), null, 4).replaceAll('\n', '\r\n')}`,
    );
    expect(await check(buy({}))).toEqual({ code: 0, output: 'The catalog is the same as in shapewire.catalog.json.' });
    expect(await check(buy({ count: field(u8).default(1) }))).toMatchObject({
      code: 0,
      output: expect.stringContaining('Old clients can play'),
    });
    expect(await check(buy({ count: u8 }))).toEqual({
      code: 1,
      output: expect.stringContaining(
        'Old clients would be locked out:\n  - Buy.count is only on the server, and has no default',
      ),
    });
    expect((await check(buy({ count: u8 }), '--update')).code).toBe(0);
    expect((await check(buy({ count: u8 }))).code).toBe(0);
  });

  const purse = (fields) => ({ Purse: mixin('Purse', { saved: true, extends: [Player], fields }) });
  const buy = (fields) => ({ Buy: command('Buy', { fields }) });

  it.for([
    ["add .renamedFrom('coins'), or old clients", item({ coins: u8 }), item({ gold: u8 })],
    ["add .renamedFrom('coins'), or what is stored", purse({ coins: u8 }), purse({ gold: u16 })],
    ["add renamedFrom: 'Item', or old clients", item({ a: u8 }), item({ a: u8 }, {}, 'Loot')],
    ["add renamedFrom: 'Item', or what is stored", item({ a: u8 }), item({ a: u8 }, {}, 'Loot')],
    [
      "Player.gold is no longer renamedFrom 'coins'",
      purse({ gold: field(u8).renamedFrom('coins') }),
      purse({ gold: u8 }),
    ],
    ['Player.a has lost its migrate()', purse({ a: field(u8).migrate(Number) }), purse({ a: u8 })],
    ['will read but do not know: axe', item({ a: codec.enum(['bow']) }), item({ a: codec.enum(['axe', 'bow']) })],
    ['old clients may still send: axe', buy({ a: codec.enum(['axe', 'bow']) }), buy({ a: codec.enum(['bow']) })],
    [
      'will read but do not know: axe',
      item({ a: union('is', { bow: {} }) }),
      item({ a: union('is', { axe: {}, bow: {} }) }),
    ],
    [
      'old clients may still send: axe',
      buy({ a: union('is', { axe: {}, bow: {} }) }),
      buy({ a: union('is', { bow: {} }) }),
    ],
    ['Buy.a was u16, and what an old client sends that does not fit u8', buy({ a: u16 }), buy({ a: u8 })],
    ['Buy is gone, so it is refused as unhandled', buy({}), {}],
    ['as after a roll-back: Buy.a is only on the server', buy({ a: u8 }), buy({})],
  ])('passes, and warns: %s', async ([warning, before, now]) => {
    expect(await changing(before, now)).toEqual({ code: 0, output: expect.stringContaining(warning) });
  });

  it('has nothing to say of declared renames, migrations and unsaved fields', async () => {
    const before = item({ coins: u8, level: f32, combo: field(u16).notSaved() });
    const fields = {
      gold: field(u16).renamedFrom('coins'),
      level: field(u8).migrate(Math.round),
      combo: field(u8).notSaved(),
    };
    expect(await changing(before, item(fields, { renamedFrom: 'Item' }, 'Loot'))).toEqual({
      code: 0,
      output: expect.stringMatching(/^The catalog has changed/),
    });
  });

  it('remembers a removed field, whose values are still stored when its name comes back', async () => {
    const { check } = project();
    await check(item({ a: u8, title: str(9) }), '--update');
    await check(item({ a: u8 }), '--update');
    expect((await check(item({ a: u8 }))).output).toContain('is the same');
    expect(await check(item({ a: u8, title: u8 }))).toEqual({
      code: 1,
      output: expect.stringContaining(
        'Item.title was stored as str(9) before it was removed, and not every such value fits u8',
      ),
    });
  });

  it('agrees with a real load on which changes of codec every value survives', async () => {
    const unsent = (of) => field(of).notSent();
    // Each with its most awkward values.
    const declared = [
      [u8, 255],
      [u16, 65_535],
      [i8, -128],
      [u8.saturate(), -1e12],
      [f64, 0.5],
      [codec.unorm(8), 1e9 + 0.5],
      [field(u8.saturate()).bigint(), 2n ** 70n],
      [codec.bool, true],
      [codec.enum(['a', 'bb']), 'a', 'bb'],
      [codec.enum(['bb', 'a', 'ccccc']), 'ccccc'],
      [str(2), 'zz'],
      [codec.interned(5), 'zzzzz'],
      [str(3).saturate(), 'zzz'],
      [union('is', { x: { n: u8 }, y: {} }), { is: 'x', n: 255 }, { is: 'y' }],
      [union('is', { y: {}, x: { n: u16 }, z: {} }), { is: 'x', n: 65_535 }, { is: 'z' }],
      [union('as', { y: {} }), { as: 'y' }],
      [codec.blob(2), new Uint8Array(0), new Uint8Array(2)],
      [codec.bytes(2), new Uint8Array(2)],
      [optional(u8), undefined, 255],
      [codec.nullable(u16), null, 65_535],
      [codec.vec2(1, 8), { x: 0.5, y: 1e9 }],
      [codec.vector2(u8), { x: 255, y: 0 }],
      [codec.vec3(1, 8), { x: 0.5, y: 0, z: 0 }],
      [struct({ x: u8 }), { x: 255 }],
      [struct({ x: u16, y: optional(u8) }), { x: 65_535 }, { x: 0, y: 1 }],
      [codec.list(u8, 1, 2), [255], [0, 0]],
      [listOf(u16, 3), [], [65_535, 0, 0]],
      [dictionaryOf(u8, u8, 1), [[255, 255]]],
      [dictionaryOf(u16, u8, 1), [[65_535, 255]]],
    ].map(([of, ...values]) => [unsent(of), values]);
    declared.push([field(f64).replicate(u8), [255]]);
    const pairs = declared.flatMap((from) => declared.map((to) => [from, to]));
    const nameAt = (index) => `f${index}`;
    const fieldsOf = (side) => Object.fromEntries(pairs.map((pair, index) => [nameAt(index), pair[side][0]]));
    const { output } = await changing(item(fieldsOf(0)), item(fieldsOf(1)));
    const rooms = new Map(
      declared.map(([of]) => {
        const { Item } = item({ a: of });
        return [of, { Item, world: headless(catalog({ Item })).world }];
      }),
    );
    const disagreements = pairs.flatMap(([[from, values], [to]], index) => {
      const loads = values.every((a) => {
        const { Item, world } = rooms.get(from);
        const image = world.capture([world.create(Item, { a })]);
        try {
          rooms.get(to).world.restore(image);
          return true;
        } catch {
          return false;
        }
      });
      const passes = !output.includes(`Item.${nameAt(index)} was stored`);
      return loads === passes ? [] : `${from.definition.codec} to ${to.definition.codec}: loads is ${loads}`;
    });
    expect(disagreements).toEqual([]);
  });

  it('says what is wrong with how it was called', async () => {
    const { shapewire, check, cwd } = project();
    const fails = (text) => ({ code: 2, output: expect.stringContaining(text) });
    writeFileSync(join(cwd, 'none.mjs'), 'export const game = 1;');
    writeFileSync(join(cwd, 'throws.mjs'), 'throw new Error("no luck");');
    writeFileSync(join(cwd, 'other.json'), '{}');
    expect(await shapewire('chek')).toEqual(fails('There is no command "chek"'));
    expect(await shapewire('check', '--force')).toEqual(fails("Unknown option '--force'"));
    expect(await shapewire('check')).toEqual(fails('There is no file shapes.ts'));
    expect(await shapewire('check', 'none.mjs')).toEqual(fails('none.mjs exports no catalog'));
    expect(await shapewire('check', 'throws.mjs')).toEqual(fails('throws.mjs could not be loaded: no luck'));
    expect(await check({}, '--export', 'other')).toEqual(fails('with --export: game'));
    expect(await check({}, '--against', 'other.json', '--update')).toEqual(fails('other.json was not written by'));
    expect(await shapewire('check', '--help')).toEqual({
      code: 0,
      output: expect.stringContaining('--against <file>'),
    });
  });
});
