import { homedir } from 'node:os';
import { resolve } from 'node:path';
import pg from 'pg';
import { describe, expect, it } from 'vitest';
import { checkDatabaseSetting, settingsFrom } from '../../src/host/settings.ts';
import { openDatabase } from '../../src/storage/drivers/open.ts';
import { parseDatabaseUrl } from '../../src/storage/drivers/url.ts';

describe('DATABASE_URL', () => {
  it.each([
    [undefined, 'data/shapewire.db'],
    [' "" \r', 'data/shapewire.db'],
    [" 'SQLite:saves/My Game.db'\r\n", 'saves/My Game.db'],
    ['sqlite://saves/a.db', 'saves/a.db'],
    ['sqlite3:///var/a%20b.db', '/var/a b.db'],
    ['sqlite:100%.db', '100%.db'],
    ['file:./a.db', 'a.db'],
    ['sqlite:~/a.db', `${homedir()}/a.db`],
    ['saves/a.sqlite', 'saves/a.sqlite'],
  ])('takes %j for a file', (typed, path) => {
    expect(parseDatabaseUrl(typed)).toMatchObject({ driver: 'sqlite', path: resolve(path) });
  });

  it.each([
    ['hunter2', 'hunter2'],
    ['p%40ss%2F', 'p@ss/'],
    ['p@ss', 'p@ss'],
    ['12/ab+c=', '12/ab+c='],
    ['a#b?c=d:e f', 'a#b?c=d:e f'],
    ['100%', '100%'],
  ])('hands pg the password %s, and keeps it out of the label', (typed, password) => {
    const place = parseDatabaseUrl(` "PostgreSQL://ann:${typed}@db.example.com:6543/game?application_name=a@b"\r`);
    expect(place.label).toBe('PostgreSQL database db.example.com:6543/game');
    const client = new pg.Client(place.url);
    expect(client).toMatchObject({ user: 'ann', host: 'db.example.com', port: 6543, database: 'game' });
    expect(client.password).toBe(password);
  });

  it.each([
    ['postgres://ann@/game?host=/run/postgresql&password=hunter2', '/run/postgresql'],
    ['postgres://%2Frun%2Fpostgresql/game', '/run/postgresql'],
    ['postgres://[::1]/game', '::1'],
  ])('finds the server in %s', (typed, host) => {
    const place = parseDatabaseUrl(typed);
    expect(new pg.Client(place.url)).toMatchObject({ host, database: 'game' });
    expect(place.label).not.toContain('hunter2');
  });

  it.each([
    'mysql://ann:hunter2@localhost/game',
    'ann:hunter2@localhost/game.db',
    'postgres:ann:hunter2@localhost',
    'postgres://ann:hunter2@localhost:port/game',
    'postgres://ann:hunter2@localhost/game # ours',
    'postgres://',
    'host=localhost password=hunter2',
    'sqlite:',
    'sqlite::memory:',
    'sqlite:data/',
    'sqlite:a.db?mode=memory',
  ])('refuses %s without repeating it, but only for a game that saves', async (DATABASE_URL) => {
    const message = /^DATABASE_URL must be a URL such as sqlite:data\/shapewire.db or postgres:\S+( \[unreadable\])?$/;
    const settings = settingsFrom({ DATABASE_URL });
    expect(() => checkDatabaseSetting(settings)).toThrow(message);
    await expect(openDatabase(DATABASE_URL)).rejects.toThrow(message);
  });

  it('must be shared by processes that share Redis', () => {
    const cluster = { REDIS_URL: 'redis://localhost', PUBLIC_ADDRESS: 'localhost' };
    expect(() => checkDatabaseSetting(settingsFrom(cluster))).toThrow(/must be a postgres:\/\/ URL with REDIS_URL/);
    const shared = settingsFrom({ ...cluster, DATABASE_URL: 'postgres://localhost/game' });
    expect(() => checkDatabaseSetting(shared)).not.toThrow();
  });
});
