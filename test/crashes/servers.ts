import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Server {
  /** Its URL. Rejects if it ends first. */
  readonly listening: Promise<string>;
  output(): string;
  signal(signal: NodeJS.Signals): void;
  /** With SIGKILL. */
  kill(): Promise<unknown>;
  readonly pid: number;
}

/** The trading game's server, bundled once, since it is started hundreds of times. */
export class Servers {
  private readonly folder: string;
  private readonly running = new Set<Server>();

  static async build(): Promise<Servers> {
    // Where its imports of packages resolve.
    const cache = join(ROOT, 'node_modules/.cache');
    mkdirSync(cache, { recursive: true });
    const outdir = mkdtempSync(join(cache, 'crashes-'));
    const entryPoints = { server: 'test/crashes/server.ts', worker: 'src/storage/drivers/sqlite/worker.ts' };
    const options = { bundle: true, platform: 'node', format: 'esm', packages: 'external' } as const;
    await build({ ...options, absWorkingDir: ROOT, entryPoints, outdir });
    writeFileSync(join(outdir, 'package.json'), '{ "type": "module" }');
    return new Servers(outdir);
  }

  private constructor(folder: string) {
    this.folder = folder;
    process.once('exit', this.remove);
  }

  /** `through` is a command that ends by running the server in its own place. */
  start(settings: Record<string, string | undefined>, through: readonly string[] = []): Server {
    const env = {
      PATH: process.env.PATH,
      HOST: '127.0.0.1',
      PORT: '0',
      MATCHMAKING_PER_MINUTE: '1000000',
      ...settings,
    };
    const [program, ...args] = [...through, process.execPath, join(this.folder, 'server.js')];
    const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    let output = '';
    const ended = new Promise((resolve) => child.once('close', resolve)).then(() => this.running.delete(server));
    const listening = new Promise<string>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr])
        stream.setEncoding('utf8').on('data', (text) => {
          output += text;
          const url = output.match(/"url":"([^"]+)".*"msg":"listening"/)?.[1];
          if (url) resolve(url);
        });
      child.on('error', reject);
      ended.then(() => reject(new Error(`The server ended:\n${output}`)));
    });
    listening.catch(() => {});
    const signal = (name: NodeJS.Signals): void => void child.kill(name);
    const kill = () => {
      signal('SIGKILL');
      return ended;
    };
    const server = { listening, output: () => output, signal, kill, pid: child.pid };
    this.running.add(server);
    return server;
  }

  readonly remove = (): void => {
    for (const server of this.running) server.signal('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true });
  };
}
