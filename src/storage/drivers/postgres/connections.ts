import type { Socket } from 'node:net';
import pg from 'pg';

export type Query = <Row>(text: string, values?: readonly unknown[]) => Promise<Row[]>;

/** A connection that moves no bytes for this long is given up. */
const SILENCE_MS = 4000;
/** A server is silent while it stores a large commit, and is allowed to do that as slowly as this. */
const BYTES_PER_MS = 5000;
/** So that the server, too, lets go of what a caller has given up. */
const STATEMENT_MS = 60_000;

/** The functions' locking is reasoned for this isolation, whatever the server's default. */
const SESSION = `SET default_transaction_isolation = 'read committed'; SET statement_timeout = ${STATEMENT_MS}`;

const parserFor = (oid: number): unknown => (oid === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(oid));

const ignore = (): void => {};

async function queryOn<Row>(client: pg.ClientBase, text: string, values: readonly unknown[] = []): Promise<Row[]> {
  const socket = (client as pg.Client).connection.stream as Socket;
  const bytes = values.reduce<number>((sum, value) => sum + (value instanceof Uint8Array ? value.length : 0), 0);
  const patience = SILENCE_MS + Math.round(bytes / BYTES_PER_MS);
  const giveUp = (): void => void socket.destroy(new Error(`no answer in ${Math.round(patience / 1000)} s`));
  socket.setTimeout(patience).once('timeout', giveUp);
  try {
    return (await client.query(text, values as unknown[])).rows;
  } finally {
    socket.setTimeout(0).off('timeout', giveUp);
  }
}

/** A pool on which no call hangs, no error goes uncaught, and no idle connection keeps the process alive. */
export class Connections {
  private readonly pool: pg.Pool;
  private readonly running = new Set<Promise<unknown>>();

  constructor(connectionString: string, max: number) {
    this.pool = new pg.Pool({
      connectionString,
      max,
      fallback_application_name: 'shapewire',
      connectionTimeoutMillis: SILENCE_MS,
      allowExitOnIdle: true,
      types: { getTypeParser: parserFor },
      async onConnect(client) {
        // An error also reaches the query that it interrupts, if there is one.
        client.on('error', ignore);
        await queryOn(client, SESSION);
      },
    });
    this.pool.on('error', ignore);
  }

  readonly query: Query = (text, values) => this.session((query) => query(text, values));

  /** Gives `work` one connection to itself. */
  session<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const running = this.withClient(work).finally(() => this.running.delete(running));
    this.running.add(running);
    return running;
  }

  /** Calls that were made before it are answered first. */
  async close(): Promise<void> {
    while (this.running.size > 0) await Promise.allSettled(this.running);
    await this.pool.end();
  }

  private async withClient<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await this.pool.connect();
    try {
      const result = await work((text, values) => queryOn(client, text, values));
      client.release();
      return result;
    } catch (error) {
      // It may be in a transaction, or lead to a server that has become a standby. A goodbye might never be answered.
      client.release(true);
      (client as pg.PoolClient & pg.Client).connection.stream.destroy();
      throw error;
    }
  }
}
