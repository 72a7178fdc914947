import { readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openDatabase } from '../../src/storage/drivers/open.ts';
import { failure, Holder, texts, world } from '../support/database-suite.ts';
import { run, start } from '../support/processes.ts';
import { outsideFolder } from '../support/project.ts';
import { ROOT } from '../support/typecheck.ts';

const WRITER = [process.execPath, '--import', 'tsx', 'test/support/programs/writer.ts'];
const town = world('town');

function newPath(): string {
  const folder = outsideFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, 'game.db');
}

async function open(path: string, options?) {
  const database = await openDatabase(path, options);
  onTestFinished(() => database.close());
  return database;
}

async function startWriter(DATABASE_URL: string) {
  const writer = start(ROOT, [...WRITER, 'Infinity'], { DATABASE_URL });
  await writer.printed(/committed 3\n/);
  return writer;
}

const lastAnswered = (output: string): number => Number(output.match(/(\d+)\n$/)[1]);

async function expectWhole(database, atLeast: number): Promise<void> {
  const { tick, segments } = await database.read(town);
  expect(tick).toBeGreaterThanOrEqual(atLeast);
  const expected = [tick - 2, tick - 1, tick].map((at) => `${at} `.repeat(5000));
  expect(segments.map(({ bytes }) => Buffer.from(bytes).toString())).toEqual(expected);
}

describe('a SQLite file and several processes', () => {
  it('keeps a process alive for its calls, and no longer', async () => {
    expect(await run(ROOT, [...WRITER, '2'], { DATABASE_URL: newPath() })).toBe('committed 1\ncommitted 2\n');
  });

  it('has an exit wait for its thread, since libsql aborts a process that stops it in mid-call', async () => {
    const DATABASE_URL = newPath();
    const program = `
      const { openDatabase } = await import('./src/storage/drivers/open.ts');
      const database = await openDatabase(process.env.DATABASE_URL);
      const key = { kind: 'world', name: 'town' };
      await database.enrol('a');
      await database.claim('a', key);
      const segments = Array.from({ length: 5000 }, (_, number) => ({ number, bytes: new Uint8Array(1000) }));
      database.commit({ holder: 'a', number: 1, writes: [{ key, epoch: 1, tick: 1, first: 0, next: 5000, segments }] });
      while (fs.statSync(process.env.DATABASE_URL + '-wal').size < 500_000);
      process.exit(7);`;
    const command = [process.execPath, '--import', 'tsx', '--input-type=module', '-e', program];
    expect(await start(ROOT, command, { DATABASE_URL }).exited).toBe(7);
    expect((await (await open(DATABASE_URL)).read(town)).next).toBe(5000);
  });

  it('syncs the disk for every commit', async () => {
    const DATABASE_URL = newPath();
    const trace = `${DATABASE_URL}.trace`;
    await run(ROOT, ['strace', '-fy', '-o', trace, '-e', 'fsync,fdatasync', ...WRITER, '30'], { DATABASE_URL });
    expect(readFileSync(trace, 'utf8').match(/sync\(\d+<\S+-wal>/g).length).toBeGreaterThanOrEqual(30);
  });

  it('refuses a second writer by name, by whatever path it comes', async () => {
    const path = newPath();
    const writer = await startWriter(path);
    symlinkSync(path, `${path}.link.db`);
    for (const { reason } of await Promise.allSettled([open(path), open(`${path}.link.db`)]))
      expect(reason).toMatchObject(failure('held', /game\.db.* is in use by another server/));
    await writer.printed(new RegExp(`committed ${lastAnswered(writer.output()) + 10}\n`));
  });

  it('passes to a waiting writer when the first is killed, with every answered commit and no holder', async () => {
    const path = newPath();
    const writer = await startWriter(path);
    const opening = open(path);
    expect(await Promise.race([opening, sleep(1000, 'waiting')])).toBe('waiting');
    await writer.stop('SIGKILL');
    await Holder.of(await opening, town);
    await expectWhole(await opening, lastAnswered(writer.output()));
  });

  it('is read and backed up while it is written, and the backup opens', async () => {
    const path = newPath();
    const writer = await startWriter(path);
    const answered = lastAnswered(writer.output());
    await expectWhole(await open(path, { readOnly: true }), answered);
    await run(ROOT, ['sqlite3', '-readonly', path, `VACUUM INTO '${path}.backup.db'`]);
    const backup = await open(`${path}.backup.db`);
    await Holder.of(backup, town);
    await expectWhole(backup, answered);
    await writer.printed(new RegExp(`committed ${lastAnswered(writer.output()) + 10}\n`));
  });

  it('leaves the log of a newer file where it is', async () => {
    const path = newPath();
    await run(ROOT, [...WRITER, '1'], { DATABASE_URL: path });
    await run(ROOT, ['sqlite3', path, '.dbconfig no_ckpt_on_close on', 'UPDATE shapewire_format SET version = 2']);
    expect(statSync(`${path}-wal`).size).toBeGreaterThan(0);
    const contents = () => [path, `${path}-wal`].map((file) => readFileSync(file, 'base64'));
    const before = contents();
    await expect(open(path)).rejects.toMatchObject(failure('newer'));
    expect(contents()).toEqual(before);
  });

  it("is unavailable while an operator's tool has it locked, and then takes the same commit", async () => {
    const path = newPath();
    const database = await open(path);
    const holder = await Holder.of(database, town);
    const tool = start(ROOT, ['sqlite3', path, 'BEGIN IMMEDIATE', '.shell echo locked; sleep 2', 'ROLLBACK']);
    await tool.printed(/locked/);
    const commit = { holder: holder.id, number: 1, writes: [holder.write(town, ['a'])] };
    await expect(database.commit(commit)).rejects.toMatchObject(failure('unavailable', /locked/));
    await tool.exited;
    await database.commit(commit);
    expect(await texts(database, town)).toEqual(['a']);
  });
});
