import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openDatabase } from '../../src/storage/drivers/open.ts';
import { failure, Holder, texts, world } from '../support/database-suite.ts';
import { alter } from '../support/sqlite.ts';

const town = world('town');

function newPath(): string {
  const folder = mkdtempSync(join(tmpdir(), 'shapewire-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, 'new #1 100%', 'game.db');
}

async function open(path: string, options?) {
  const database = await openDatabase(`sqlite:${path}`, options);
  onTestFinished(() => database.close());
  return database;
}

async function saved(path = newPath()) {
  const database = await open(path);
  const holder = await Holder.of(database, town);
  await holder.commit(holder.write(town, ['a']));
  return { path, database, holder };
}

let sound: Promise<Buffer> | undefined;

async function soundFile(): Promise<string> {
  sound ??= saved().then(({ database, path }) => database.close().then(() => readFileSync(path)));
  const path = newPath();
  mkdirSync(dirname(path));
  writeFileSync(path, await sound);
  return path;
}

describe('a SQLite file', () => {
  it('is made with its folder, for its owner alone, and is whole by itself once closed', async () => {
    const { path, database } = await saved();
    const files = () => readdirSync(dirname(path));
    const modes = ['.', ...files()].map((name) => statSync(join(dirname(path), name)).mode & 0o777);
    expect(modes).toEqual([0o700, 0o600, 0o600, 0o600, 0o600, 0o600]);
    await database.close();
    expect(files()).toEqual(['.gitignore', 'game.db', 'game.db-lock']);
    await expect(database.read(town)).rejects.toMatchObject(failure('unavailable', /closed/));
  });

  it('keeps a folder that it makes out of git, and leaves any other as it is', async () => {
    const { path } = await saved();
    expect(readFileSync(join(dirname(path), '.gitignore'), 'utf8')).toBe('*\n');
    const project = dirname(dirname(path));
    await open(join(project, 'game.db'));
    expect(readdirSync(project)).not.toContain('.gitignore');
  });

  it('answers the calls made before a close, and opens with no holders', async () => {
    const { path, database, holder } = await saved();
    await Promise.all([holder.commit(holder.write(town, ['b'])), database.close()]);
    const again = await open(path);
    await Holder.of(again, town);
    expect(await texts(again, town)).toEqual(['a', 'b']);
  });

  it('can be read beside its writer, which keeps what it holds', async () => {
    const { path, holder } = await saved();
    const reader = await open(path, { readOnly: true });
    await holder.commit(holder.write(town, ['b']));
    expect([await reader.names('world'), await texts(reader, town)]).toEqual([['town'], ['a', 'b']]);
    await expect(reader.enrol('reader')).rejects.toMatchObject(failure('unreadable', /only for reading/));
  });

  it('is not made by a reader', async () => {
    const path = newPath();
    await expect(open(path, { readOnly: true })).rejects.toMatchObject(failure('unreadable', /no such file/));
    expect(readdirSync(dirname(dirname(path)))).toEqual([]);
  });

  const overwrite = (change) => (path) => writeFileSync(path, change(readFileSync(path)));
  const altered = (sql) => (path) => alter(path, sql);
  it.each([
    ['newer', /format 2/, altered('UPDATE shapewire_format SET version = 2; DROP TABLE shapewire_holders')],
    ['unreadable', /not Shapewire's/, altered('ALTER TABLE shapewire_format RENAME TO recipes')],
    ['unreadable', /not a database/, overwrite(() => 'Some notes.\n'.repeat(100))],
    ['damaged', /no table shapewire_segments/, altered('DROP TABLE shapewire_segments')],
    ['damaged', /tick/, altered('ALTER TABLE shapewire_entries DROP COLUMN tick')],
    ['damaged', /malformed/, overwrite((bytes) => bytes.subarray(0, -4096))],
    ['damaged', /page|malformed/i, overwrite((bytes) => bytes.fill(0xff, bytes.length - 8192, bytes.length - 4096))],
    ['damaged', /-wal file/, (path) => [writeFileSync(path, ''), writeFileSync(`${path}-wal`, 'commits')]],
  ])('is refused as %s (%s), by name, and left as it was', async (code, why, spoil) => {
    const path = await soundFile();
    spoil(path);
    const before = readFileSync(path);
    const error = await open(path).catch((error) => error);
    expect(error).toMatchObject(failure(code, why));
    expect(error.message).toContain(path);
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  it('is refused where a folder is in its place, or a file in the place of its folder', async () => {
    const path = await soundFile();
    await expect(open(dirname(path))).rejects.toMatchObject(failure('unreadable', /not a file/));
    await expect(open(join(path, 'game.db'))).rejects.toMatchObject(failure('unreadable'));
  });

  it('takes no more commits once it has come upon damage', async () => {
    const { path, database, holder } = await saved();
    await holder.commit(holder.write(town, [new Uint8Array(6 * 2 ** 20)]));
    writeFileSync(path, readFileSync(path).fill(0xff, 2 ** 20, 2 ** 21));
    await expect(database.read(town)).rejects.toMatchObject(failure('damaged'));
    await expect(holder.commit()).rejects.toMatchObject(failure('damaged'));
  });

  it('takes no commit once it has been deleted', async () => {
    const { path, holder } = await saved();
    rmSync(path);
    await expect(holder.commit(holder.write(town, ['b']))).rejects.toMatchObject(failure('unavailable', /deleted/));
  });

  it('stays in proportion to what it holds, and shrinks with it', async () => {
    const { path, holder } = await saved();
    const megabytes = () => (statSync(path).size + statSync(`${path}-wal`).size) / 2 ** 20;
    await holder.commit(holder.write(town, [new Uint8Array(30 * 2 ** 20)]));
    expect(megabytes()).toBeGreaterThan(30);
    for (let turn = 0; turn < 100; turn++)
      await holder.commit(holder.write(town, [new Uint8Array(2 ** 18)], { replace: true }));
    expect(megabytes()).toBeLessThan(12);
  });

  it('gets a new thread when its thread dies, and its holders carry on', async () => {
    const started = new Promise((resolve) => process.once('worker', resolve));
    const { database, holder } = await saved();
    const ended = (await started).terminate();
    const commit = { holder: holder.id, number: 2, writes: [holder.write(town, ['b'])] };
    await expect(database.commit(commit)).rejects.toMatchObject(failure('unavailable', /thread/));
    await ended;
    await database.commit(commit);
    expect(await texts(database, town)).toEqual(['a', 'b']);
  });
});
