import { execFile, spawn } from 'node:child_process';
import { promisify } from 'node:util';
import { onTestFinished, vi } from 'vitest';
import { ROOT } from './typecheck.ts';

export { freePort } from './ports.ts';

/** This process's environment, less what npm and vitest added to it and any of a server's settings. */
export const plainEnv = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(?!config_(registry|cache|userconfig)$)|VITEST|(NODE_ENV|PORT|HOST|REDIS_URL|DATABASE_URL|LOG_LEVEL)$)/.test(
          name,
        ),
    ),
  );

/** Runs a program to its end, and returns what it printed. */
export async function run(cwd: string, [program, ...args]: readonly string[], env = {}): Promise<string> {
  const options = { cwd, env: { ...plainEnv(), ...env }, timeout: 280_000, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    const missing = error.code === 'ENOENT' ? `These tests need ${program}. ` : '';
    throw new Error(`${missing}${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** Starts a program, which is killed when the test ends. */
export function start(cwd: string, [program, ...args]: readonly string[], env = {}) {
  const child = spawn(program, args, { cwd, env: { ...plainEnv(), ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  let ended = false;
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  child.on('error', (error) => (output += `These tests need ${program}: ${error.message}`));
  const exited = new Promise<number | null>((resolve) => child.once('close', resolve)).finally(() => (ended = true));
  const stop = (signal: NodeJS.Signals) => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await stop('SIGKILL')));
  return {
    pid: child.pid as number,
    exited,
    /** Resolves with the exit code. */
    stop,
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
    output: () => output,
    stdout: child.stdout,
    /** Throws if a line is not JSON. */
    logs: () =>
      output
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    async printed(pattern: RegExp): Promise<RegExpMatchArray> {
      await vi.waitUntil(() => ended || pattern.test(output), { timeout: 50_000, interval: 20 }).catch(() => {});
      const match = output.match(pattern);
      if (!match) throw new Error(`${program} never printed ${pattern}:\n${output}`);
      return match;
    },
  };
}

/** Starts a program that calls `serve`, and waits until it listens. */
export async function startServer(cwd: string, command: readonly string[], env = {}) {
  const started = start(cwd, command, env);
  const [line] = await started.printed(/^.*"msg":"listening"}$/m);
  const { url, metricsUrl, processId } = JSON.parse(line);
  return { ...started, url, metricsUrl, processId };
}

export const BANK_SERVER = [process.execPath, '--import', 'tsx', 'test/support/bank-server.ts'];

export const startBank = (env = {}) => startServer(ROOT, BANK_SERVER, { PORT: '0', HOST: '127.0.0.1', ...env });

export async function startRedis(port: number, ...flags: string[]) {
  const redis = start(ROOT, ['redis-server', '--bind', '127.0.0.1', '--port', `${port}`, '--save', '', ...flags]);
  await redis.printed(/Ready to accept connections/);
  return redis;
}
