// For tests that put the trading game's real servers through one chosen fault.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { Postgres, sql } from '../support/postgres.ts';
import { freePort, startRedis } from '../support/processes.ts';
import { outsideFolder } from '../support/project.ts';
import { alter } from '../support/sqlite.ts';
import { chestsOf, DurableTrade, firstItemsOf, GOLD_IN_A_CHEST, Trade } from './game.ts';
import { Servers } from './servers.ts';
import { stockOf, type Visit, visit } from './visits.ts';

export const DRIVERS = ['SQLite', 'PostgreSQL'] as const;
export const PATIENT = { timeout: 20_000 };
export const [CHEST] = chestsOf('east');

export interface Store {
  readonly url: string;
  /** As an operator. */
  run(statements: string): Promise<unknown>;
  /** Keeps commits from landing, until the function that it resolves with is called. */
  block(): Promise<() => unknown>;
}

function sqliteStore(): Store {
  const folder = outsideFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const url = join(folder, 'game.db');
  return {
    url,
    run: async (statements) => alter(url, statements),
    async block() {
      const connection = new Sqlite(url, { timeout: 5000 });
      connection.exec('BEGIN IMMEDIATE');
      return () => connection.close();
    },
  };
}

function postgresStore(url: string): Store {
  return {
    url,
    run: (statements) => sql(url, statements),
    async block() {
      const client = new pg.Client(url).on('error', () => {});
      await client.connect();
      await client.query('BEGIN; LOCK shapewire_segments IN SHARE MODE');
      return () => client.end();
    },
  };
}

/** Call it at the top of a test file. */
export function useTradingGame() {
  let servers: Servers;
  let postgres: Postgres;
  beforeAll(async () => {
    [servers, postgres] = await Promise.all([Servers.build(), Postgres.start()]);
  });
  afterAll(async () => {
    servers.remove();
    await postgres.remove();
  });

  async function serve({ url: DATABASE_URL }: Pick<Store, 'url'>, settings = {}, through: string[] = []) {
    const server = servers.start({ DATABASE_URL, ...settings }, through);
    onTestFinished(async () => void (await server.kill()));
    return { ...server, url: await server.listening };
  }

  return {
    serve,
    postgres: () => postgres,
    newStore: async (driver: (typeof DRIVERS)[number]): Promise<Store> =>
      driver === 'SQLite' ? sqliteStore() : postgresStore(await postgres.database()),
    /** Two processes that share Redis. */
    async cluster(store: Store) {
      const redisPort = await freePort();
      await startRedis(redisPort);
      const member = async () => {
        const PORT = String(await freePort());
        return serve(store, { PORT, PUBLIC_ADDRESS: `127.0.0.1:${PORT}`, REDIS_URL: `redis://127.0.0.1:${redisPort}` });
      };
      return [await member(), await member()];
    },
  };
}

export async function enter({ url }: { url: string }, town: string, account?: string) {
  const room = await visit(url, town, account);
  onTestFinished(() => void room.leave());
  const closed = new Promise<string>((resolve) => room.onClose(({ reason }) => resolve(reason)));
  return Object.assign(room, { closed });
}

/** Moves this much gold and one item. */
export const trade = (room: Visit, from: string, to: string, gold: number) => room.call(Trade, { from, to, gold });
export const tradeDurably = (room: Visit, from: string, to: string, gold: number) =>
  room.call(DurableTrade, { from, to, gold });

/** The east's first chest and these players, who are in the rooms, have between them just what it began with. */
export async function expectGold(gold: Record<string, number>, ...rooms: Visit[]): Promise<void> {
  const holdings = Object.assign({}, ...(await Promise.all(rooms.map(stockOf))).map((stock) => stock.holdings));
  const names = Object.keys(gold);
  expect(Object.fromEntries(names.map((name) => [name, holdings[name].gold]))).toEqual(gold);
  expect(holdings[CHEST].gold).toBe(Object.values(gold).reduce((left, each) => left - each, GOLD_IN_A_CHEST));
  expect([CHEST, ...names].flatMap((name) => holdings[name].items).sort()).toEqual(firstItemsOf(CHEST).sort());
}
