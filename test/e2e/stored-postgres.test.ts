import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { openDatabase } from '../../src/storage/drivers/open.ts';
import { expectWholeMuseum, KEYS, openMuseum } from '../fixtures/format-1/expectations.ts';
import { Postgres, sql } from '../support/postgres.ts';
import { run } from '../support/processes.ts';
import { commandLine, copyOfFixture, scratchDatabase } from '../support/stored.ts';
import { ROOT } from '../support/typecheck.ts';

let postgres: Postgres;
beforeAll(async () => {
  postgres = await Postgres.start();
});
afterAll(() => postgres?.remove());

/** A PostgreSQL database with the fixture's very segments. */
async function museumInPostgres() {
  const { folder, url: fixture } = copyOfFixture();
  const url = await postgres.database();
  const [from, to] = [await openDatabase(fixture, { readOnly: true }), await openDatabase(url)];
  await to.enrol('copy');
  for (const [i, [kind, name]] of KEYS.entries()) {
    const key = { kind, name };
    const { epoch } = await to.claim('copy', key);
    await to.commit({
      holder: 'copy',
      number: i + 1,
      writes: [{ key, epoch, release: true, ...(await from.read(key)) }],
    });
  }
  await Promise.all([from.close(), to.close()]);
  const shapewire = commandLine(folder, url);
  await shapewire('export', 'world', 'museum', '--out', 'museum.json');
  await shapewire('export', 'account', 'ann', '--out', 'ann.json');
  return { url, folder, shapewire, fileOf: (name) => readFileSync(join(folder, `${name}.json`), 'utf8') };
}

it('segments of format 1 open whole from PostgreSQL', async () => {
  await expectWholeMuseum((await museumInPostgres()).url);
});

it('a world of 100,000 entities goes from SQLite to PostgreSQL and back, through a pipe and a file', async () => {
  const { folder, url } = scratchDatabase();
  const file = join(folder, 'big.json');
  const entities = Array.from({ length: 100_000 }, (_, i) => {
    return { id: 2 ** 52 - i, archetype: 'Item', fields: { at: { x: i / 7, y: -i - 1 }, name: `龍 ${i}` } };
  });
  writeFileSync(file, JSON.stringify({ version: 1, tick: 2 ** 40, entities }));
  const texts = new Set<string>();
  for (const DATABASE_URL of [url, await postgres.database(), scratchDatabase().url]) {
    const shapewire = (...args) =>
      run(ROOT, [process.execPath, '--import', 'tsx', 'src/cli/main.ts', ...args], { DATABASE_URL });
    await shapewire('import', 'world', 'big', file);
    const text = await shapewire('export', 'world', 'big');
    writeFileSync(file, text);
    texts.add(text);
  }
  expect([...texts].map((text) => JSON.parse(text))).toEqual([{ version: 1, tick: 2 ** 40, entities }]);
});

it('what a room has open is refused by name, its player stays, and all else can be changed', async () => {
  const { url, shapewire } = await museumInPostgres();
  const { room, enter } = await openMuseum(url);
  const ann = await enter('ann');
  for (const [kind, name] of KEYS.slice(0, 2)) {
    const refused = { code: 2, errors: expect.stringContaining(`The ${kind} "${name}" is open in a room`) };
    expect(await shapewire('import', kind, name, `${name}.json`, '--replace')).toMatchObject(refused);
    expect(await shapewire('delete', kind, name, '--yes')).toMatchObject(refused);
  }
  for (let i = 0; i < 3; i++) await room.save();
  expect((await shapewire('import', 'account', 'twin', 'ann.json')).code).toBe(0);
  expect((await shapewire('delete', ...KEYS[2], '--yes')).code).toBe(0);
  expect((await shapewire('list', 'accounts')).output).toBe('"ann"\n"twin"\n');
  expect(room.playerOf(await enter('twin')).children[0].children.map(({ name }) => name)).toEqual(['coin', 'key']);
  expect([ann.status, room.playerOf(ann).gold]).toEqual(['connected', 6]);
});

it('a damaged world that a dead room still holds is replaced', async () => {
  const { url, shapewire, fileOf } = await museumInPostgres();
  await sql(url, "INSERT INTO shapewire_holders VALUES ('dead', 0, now() - interval '1 s')");
  await sql(url, "UPDATE shapewire_entries SET holder = 'dead', first = 4, next = 6 WHERE kind = 'world'");
  expect((await shapewire('export', 'world', 'museum')).errors).toContain('The world "museum" is damaged');
  expect((await shapewire('import', 'world', 'museum', 'museum.json', '--replace')).errors).toBe('');
  expect((await shapewire('export', 'world', 'museum')).output).toBe(fileOf('museum'));
});

it('a SQLite file is not written while a server has it', async () => {
  const { url, folder } = copyOfFixture();
  await openMuseum(url);
  const { code, errors } = await commandLine(folder, url)('delete', 'account', 'ann', '--yes');
  expect([code, errors]).toEqual([2, expect.stringMatching(/delete the account "ann".*in use by another server/)]);
});
