import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe } from 'vitest';
import type { Database } from '../../src/storage/database.ts';
import { openDatabase } from '../../src/storage/drivers/open.ts';
import { databaseSuite } from '../support/database-suite.ts';
import { Postgres } from '../support/postgres.ts';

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
