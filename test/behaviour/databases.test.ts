import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe } from 'vitest';
import type { Database } from '../../src/storage/database.ts';
import { MemoryDatabase } from '../../src/storage/drivers/memory.ts';
import { openDatabase } from '../../src/storage/drivers/open.ts';
import { databaseSuite } from '../support/database-suite.ts';
import { alter } from '../support/sqlite.ts';

describe('the database in memory', () => {
  let now = 0;
  const database = new MemoryDatabase(() => now);
  databaseSuite(
    () => database,
    async (ms) => (now += ms),
  );
});

describe('SQLite', () => {
  const folder = mkdtempSync(join(tmpdir(), 'shapewire-'));
  let database: Database;
  beforeAll(async () => void (database = await openDatabase(`sqlite:${folder}/game.db`)));
  afterAll(async () => {
    await database.close();
    rmSync(folder, { recursive: true });
  });
  databaseSuite(
    () => database,
    async (ms) => alter(`${folder}/game.db`, `UPDATE shapewire_holders SET expires_at = expires_at - ${ms}`),
  );
});
