import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { type Database, LEASE_MS } from '../../src/storage/database.ts';
import { openDatabase } from '../../src/storage/drivers/open.ts';
import { account, databaseSuite, failure, Holder, texts, world } from '../support/database-suite.ts';
import { PASSWORD, Postgres, sql } from '../support/postgres.ts';
import { relayTo } from '../support/postgres-relay.ts';
import { run } from '../support/processes.ts';
import { ROOT } from '../support/typecheck.ts';

let postgres: Postgres;

beforeAll(async () => {
  // Defaults that the driver must not rely on.
  postgres = await Postgres.start([
    'synchronous_commit=off',
    'wal_writer_delay=10s',
    'default_transaction_isolation=serializable',
    'deadlock_timeout=50ms',
  ]);
});
afterAll(() => postgres.remove());

describe('PostgreSQL', () => {
  let database: Database;
  beforeAll(async () => void (database = await openDatabase(await postgres.database())));
  afterAll(() => database.close());
  databaseSuite(() => database, sleep);
});

const town = world('town');

async function open(url: string, options?) {
  const database = await openDatabase(url, options);
  onTestFinished(() => database.close());
  return database;
}

async function saved(url: string) {
  const database = await open(url);
  const holder = await Holder.of(database, town);
  await holder.commit(holder.write(town, ['a']));
  return { database, holder, commit: { holder: holder.id, number: 2, writes: [holder.write(town, ['b'])] } };
}

const dump = async (url: string) => (await run(ROOT, ['pg_dump', url])).replace(/^\\(un)?restrict .*/gm, '');

describe('opening PostgreSQL', () => {
  it("makes its tables once when many race, beside a game's own", async () => {
    const url = await postgres.database();
    await sql(url, 'CREATE TABLE scores (best integer)');
    await Promise.all(Array.from({ length: 8 }, () => open(url)));
    expect(await sql(url, 'SELECT * FROM shapewire_format')).toEqual([{ version: 1 }]);
  });

  it.each([
    ['newer', /format 2/, 'UPDATE shapewire_format SET version = 2; DROP TABLE shapewire_holders'],
    ['unreadable', /not Shapewire's/, 'DROP TABLE shapewire_format'],
    ['damaged', /no valid version/, 'DELETE FROM shapewire_format'],
    ['damaged', /no table shapewire_segments/, 'DROP TABLE shapewire_segments'],
    ['damaged', /tick/, 'ALTER TABLE shapewire_entries DROP tick'],
  ])('refuses it as %s (%s), by name, and leaves it as it was', async (code, why, spoil) => {
    const url = await postgres.database();
    await saved(url);
    await sql(url, spoil);
    const before = await dump(url);
    const error = await open(url).catch((error) => error);
    expect(error).toMatchObject(failure(code, why));
    expect(error.message).toContain(url.split('@')[1]);
    expect(await dump(url)).toBe(before);
  });

  it('names the cause of a refusal, and never the password', async () => {
    const url = await postgres.database("ENCODING 'LATIN1' TEMPLATE template0");
    for (const [wrong, why] of [
      [url, /LATIN1/],
      [url.replace(PASSWORD, `${PASSWORD}/@#`), /password authentication failed/],
      [postgres.urlOf('absent'), /does not exist/],
      [`${url}?sslmode=verify-full`, /SSL/],
    ]) {
      const error = await open(wrong).catch((error) => error);
      expect(error).toMatchObject(failure('unreadable', why));
      expect(inspect(error, { depth: 10, showHidden: true })).not.toContain(PASSWORD);
    }
  });

  it('only to read makes nothing, and needs no right to write', async () => {
    const url = await postgres.database();
    const reading = `${url}?options=-c default_transaction_read_only=on`;
    await expect(open(reading, { readOnly: true })).rejects.toMatchObject(failure('unreadable', /nothing has ever/));
    await saved(url);
    expect(await texts(await open(reading, { readOnly: true }), town)).toEqual(['a']);
  });

  it('works on a restored backup, and clears out holders that are long gone', async () => {
    const [url, restored] = [await postgres.database(), await postgres.database()];
    await saved(url);
    await run(ROOT, ['sh', '-c', 'pg_dump --format=custom "$0" | pg_restore --dbname="$1"', url, restored]);
    await sql(restored, "UPDATE shapewire_holders SET expires_at = now() - interval '2 hours'");
    const database = await open(restored);
    await Holder.of(database, town, world());
    expect(await texts(database, town)).toEqual(['a']);
  });

  it('keeps a process alive for its calls, and no longer', async () => {
    const writer = [process.execPath, '--import', 'tsx', 'test/support/programs/writer.ts', '2'];
    expect(await run(ROOT, writer, { DATABASE_URL: await postgres.database() })).toBe('committed 1\ncommitted 2\n');
  });
});

describe('PostgreSQL under strain', () => {
  it('keeps an answered commit through a crash of the server, and carries on when that is back', async () => {
    const url = await postgres.database();
    const { database, commit } = await saved(url);
    await postgres.down();
    try {
      await expect(database.commit(commit)).rejects.toMatchObject(failure('unavailable'));
      await expect(open(url)).rejects.toMatchObject(failure('unavailable', /ECONNREFUSED/));
    } finally {
      await postgres.up();
    }
    await database.commit(commit);
    expect(await texts(database, town)).toEqual(['a', 'b']);
  });

  it('takes one round trip for a commit of hundreds of keys', async () => {
    const relay = await relayTo(await postgres.database());
    const keys = Array.from({ length: 200 }, () => account());
    const holder = await Holder.of(await open(relay.url), ...keys);
    relay.calls = 0;
    await holder.commit(...keys.map((key) => holder.write(key, ['a'])));
    expect(relay.calls).toBe(1);
  });

  it('gives up on a connection that falls silent, and makes the commit once when it is sent again', async () => {
    await Promise.all(
      ['everything', 'answers', 'sync'].map(async (loses) => {
        const relay = await relayTo(await postgres.database());
        const { database, commit } = await saved(relay.url);
        relay.loses = loses;
        await expect(database.commit(commit)).rejects.toMatchObject(failure('unavailable', /no answer in 4 s/));
        relay.loses = 'nothing';
        await database.commit(commit);
        expect(await texts(database, town)).toEqual(['a', 'b']);
      }),
    );
  });

  it('takes over from a process that stopped in the middle of a commit, with its locks held', async () => {
    const url = await postgres.database();
    const relay = await relayTo(url);
    const { database, commit } = await saved(relay.url);
    relay.loses = 'sync';
    await Promise.all([database.commit(commit).catch(() => {}), sleep(LEASE_MS)]);
    const locked = sql(url, 'SELECT FROM shapewire_holders FOR UPDATE NOWAIT');
    await expect(locked).rejects.toThrow(/could not obtain lock/);

    const taker = await Holder.of(await open(url));
    expect(await taker.claim(town, { takeOver: true })).toMatchObject({ state: 'claimed', stored: { next: 1 } });
    relay.loses = 'nothing';
    await expect(database.commit(commit)).rejects.toMatchObject(failure('fenced'));
  });

  it('commits and claims while every load is stuck', async () => {
    const url = await postgres.database();
    const { database, holder } = await saved(url);
    const blocker = new pg.Client(url);
    await blocker.connect();
    await blocker.query('BEGIN; LOCK shapewire_segments');
    let loaded = 0;
    const loads = Array.from({ length: 20 }, () => database.read(town).then(() => loaded++));
    await Promise.all([holder.commit(), holder.claim(account())]);
    expect(loaded).toBe(0);
    await blocker.end();
    await Promise.all(loads);
  });

  it('lets no stale commit through and never deadlocks, while holders take over from each other', async () => {
    const url = await postgres.database();
    const keys = Array.from({ length: 6 }, () => account());
    const answered = new Map(keys.map((key) => [key, [] as string[]]));
    let fenced = 0;
    const logged = postgres.log().length;

    async function race(database: Database, turn: number): Promise<void> {
      const holder = await Holder.of(database);
      const wanted = [0, 1, 3].map((step) => keys[(turn + step) % keys.length]);
      const claims = await Promise.allSettled(wanted.map((key) => holder.claim(key, { ask: true, takeOver: true })));
      for (const { reason } of claims) if (reason) throw reason;
      const held = wanted.filter((_, at) => claims[at].value.state === 'claimed');
      for (const release of [false, false, turn % 2 === 0]) {
        const text = `${holder.id} ${holder.commits}`;
        await holder.commit(...held.map((key) => holder.write(key, [text], { release })));
        for (const key of held) answered.get(key).push(text);
      }
    }

    const databases = await Promise.all([0, 1, 2, 3].map(() => open(url)));
    const expirer = new pg.Client(url);
    await expirer.connect();
    onTestFinished(() => expirer.end());
    await expirer.query("SET default_transaction_isolation = 'read committed'");
    const expiring = async () => {
      const free = 'SELECT id FROM shapewire_holders WHERE expires_at > now() FOR NO KEY UPDATE SKIP LOCKED';
      while (fenced < 200) await expirer.query(`UPDATE shapewire_holders SET expires_at = now() WHERE id IN (${free})`);
    };
    const racing = async (database: Database, turn: number) => {
      while (fenced < 200)
        await race(database, turn++).catch((error) => {
          if (error.code !== 'fenced') throw error;
          fenced++;
        });
    };
    await Promise.all([expiring(), ...[...databases, ...databases].map(racing)]);
    for (const [key, expected] of answered) {
      expect(expected.length).toBeGreaterThan(0);
      expect((await texts(databases[0], key)).sort()).toEqual(expected.sort());
    }
    expect(postgres.log().slice(logged)).not.toContain('deadlock');
  });
});
