import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { freePort } from './ports.ts';

export const PASSWORD = 'sesame-1f6b';
const DEBIAN = '/usr/lib/postgresql';

/** Debian keeps the server's programs off the path. */
function programs(): string {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...versions.map((each) => join(DEBIAN, each, 'bin'))];
  const found = folders.find((folder) => existsSync(join(folder, 'initdb')));
  if (!found) throw new Error('These tests need PostgreSQL: its initdb and postgres programs');
  return found;
}

/** PostgreSQL refuses to run as root. */
function owner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  return { uid, gid };
}

export async function sql(url: string, text: string, values?: unknown[]): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** A throwaway server on loopback. */
export class Postgres {
  readonly port: number;
  private readonly folder: string;
  private readonly settings: readonly string[];
  private server: ChildProcess | undefined;
  private output = '';
  private databases = 0;

  /** Each setting is as `name=value`. */
  static async start(settings: readonly string[] = []): Promise<Postgres> {
    const postgres = new Postgres(await freePort(), settings);
    await postgres.up();
    return postgres;
  }

  private constructor(port: number, settings: readonly string[]) {
    this.port = port;
    this.settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', `port=${port}`, ...settings];
    const folder = (this.folder = mkdtempSync(join(tmpdir(), 'shapewire-postgres-')));
    process.once('exit', this.discard);
    const user = owner();
    if (user) chownSync(folder, user.uid, user.gid);
    writeFileSync(join(folder, 'password'), PASSWORD, { mode: 0o644 });
    const flags = ['-U', 'game', '--pwfile=password', '-A', 'scram-sha-256', '-E', 'UTF8', '--no-locale', '--no-sync'];
    execFileSync(join(programs(), 'initdb'), ['-D', 'data', '--wal-segsize=1', ...flags], { cwd: folder, ...user });
  }

  urlOf(database: string): string {
    return `postgres://game:${PASSWORD}@127.0.0.1:${this.port}/${database}`;
  }

  /** Makes an empty database, and returns its URL. */
  async database(options = ''): Promise<string> {
    const name = `game_${++this.databases}`;
    await sql(this.urlOf('postgres'), `CREATE DATABASE ${name} ${options}`);
    return this.urlOf(name);
  }

  log(): string {
    return this.output;
  }

  async up(): Promise<void> {
    const flags = ['-D', 'data', ...this.settings.flatMap((setting) => ['-c', setting])];
    const options = { cwd: this.folder, ...owner() };
    const server = spawn(join(programs(), 'postgres'), flags, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    this.server = server;
    const from = this.output.length;
    server.stderr.setEncoding('utf8').on('data', (text) => (this.output += text));
    while (!this.output.includes('ready to accept connections', from)) {
      if (server.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${this.output}`);
      await sleep(20);
    }
  }

  /** As a crash would: what it has not flushed is lost. */
  async down(): Promise<void> {
    const { server } = this;
    if (server?.exitCode !== null || server.signalCode) return;
    server.kill('SIGQUIT');
    await once(server, 'exit');
  }

  async remove(): Promise<void> {
    await this.down();
    this.discard();
  }

  private readonly discard = (): void => {
    process.off('exit', this.discard);
    this.server?.kill('SIGQUIT');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  };
}
