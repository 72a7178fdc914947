import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { freePort } from '../../support/ports.ts';
import { Postgres } from '../../support/postgres.ts';

const here = (file: string): string => fileURLToPath(new URL(file, import.meta.url));
const PAGE = '<link rel="icon" href="data:,"><script type="module" src="/page.js"></script>';

export interface Member {
  readonly child: ChildProcess;
  readonly port: number;
}

/** Servers on loopback behind one address. It hears that one has gone only from its exit, later than a real balancer. */
export class Fleet {
  members: Member[] = [];
  /** The servers' lines of level error and above. */
  readonly errors: string[] = [];
  databaseUrl = '';
  private readonly balancer = createServer((...exchange) => this.pass(...exchange));
  private readonly children: ChildProcess[] = [];
  private readonly folder = mkdtempSync(join(tmpdir(), 'shapewire-deploy-'));
  private postgres: Postgres | undefined;
  private redisUrl = '';
  private turn = 0;

  get url(): string {
    return `http://127.0.0.1:${(this.balancer.address() as AddressInfo).port}`;
  }

  /** With `shared`, on Redis and PostgreSQL. Otherwise on SQLite, for one server at a time. */
  async open(shared: boolean): Promise<void> {
    await once(this.balancer.listen(0, '127.0.0.1'), 'listening');
    this.databaseUrl = `sqlite:${join(this.folder, 'market.db')}`;
    if (!shared) return;
    const port = await freePort();
    await this.launch(
      ['redis-server', '--bind', '127.0.0.1', '--port', `${port}`, '--save', ''],
      {},
      /Ready to accept/,
    );
    this.redisUrl = `redis://127.0.0.1:${port}`;
    this.postgres = await Postgres.start();
    this.databaseUrl = await this.postgres.database();
  }

  async start(version: number): Promise<void> {
    const port = await freePort();
    const env = {
      ...{ GAME_VERSION: `${version}`, HOST: '127.0.0.1', PORT: `${port}`, PUBLIC_ADDRESS: `127.0.0.1:${port}` },
      ...{ DATABASE_URL: this.databaseUrl, REDIS_URL: this.redisUrl, NODE_ENV: 'production' },
    };
    const child = await this.launch([process.execPath, '--import', 'tsx', here('server.ts')], env, /"listening"/);
    const member = { child, port };
    this.members.push(member);
    child.once('exit', () => (this.members = this.members.filter((other) => other !== member)));
  }

  /** Resolves with the milliseconds until it had exited. */
  async stop({ child }: Member, signal: NodeJS.Signals): Promise<number> {
    const start = performance.now();
    child.kill(signal);
    const [code] = await once(child, 'exit');
    if (signal === 'SIGTERM' && code !== 0) this.errors.push(`a server exited with ${code}`);
    return performance.now() - start;
  }

  async close(): Promise<void> {
    for (const child of this.children) child.kill('SIGKILL');
    this.balancer.close().closeAllConnections();
    await this.postgres?.remove();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private launch([program, ...args]: string[], env: object, ready: RegExp): Promise<ChildProcess> {
    const child = spawn(program, args, { cwd: here('../../..'), env: { PATH: process.env.PATH, ...env } });
    this.children.push(child);
    return new Promise((resolve, reject) => {
      let output = '';
      const hear = (text: string): void => {
        if (ready.test((output += text))) resolve(child);
        this.errors.push(...text.split('\n').filter((line) => /"level":"(error|fatal)"/.test(line)));
        if (process.env.SHOW_LOGS) process.stderr.write(text);
        output = output.slice(-4000);
      };
      for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', hear);
      child.once('error', (error) => reject(new Error(`This needs ${program}: ${error.message}`)));
      child.once('exit', () => reject(new Error(`${program} did not start:\n${output}`)));
    });
  }

  private pass(incoming: IncomingMessage, response: ServerResponse): void {
    const { method, url: path, headers } = incoming;
    if (method === 'GET') {
      const isScript = path === '/page.js';
      const script = () => buildSync({ entryPoints: [here('page.ts')], bundle: true, format: 'esm', write: false });
      response.setHeader('Content-Type', isScript ? 'text/javascript' : 'text/html');
      response.end(isScript ? script().outputFiles[0].text : PAGE);
      return;
    }
    const fail = (): unknown => (response.headersSent ? response.destroy() : response.writeHead(502).end());
    const member = this.members[this.turn++ % this.members.length];
    if (!member) {
      fail();
      return;
    }
    const outgoing = request({ host: '127.0.0.1', port: member.port, method, path, headers }, (answer) =>
      answer.on('error', fail).pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(outgoing.on('error', fail));
  }
}
