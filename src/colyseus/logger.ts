import { type Logger, pino } from 'pino';
import type { Log } from '../room/reporter.ts';
import type { RepeatsClock } from '../world/repeats.ts';
import { FaultLog } from './fault-log.ts';
import { LogOutput } from './log-output.ts';

const SECRET_KEYS = [
  'token',
  'authToken',
  '_authToken',
  'accessToken',
  'refreshToken',
  'reconnectionToken',
  'authorization',
  'cookie',
  'password',
  'secret',
  'credentials',
  'jwt',
  'apiKey',
];

/**
 * A supervisor or a test runner has put a `write` of its own on standard output, and expects the lines there. Reading
 * `process.stdout` also makes Node set a pipe not to block, which LogOutput needs.
 */
const isIntercepted = Object.hasOwn(process.stdout, 'write');

/** The process's logger. Each room logs through a child of it. */
export const logger: Logger = pino(
  { redact: ['', '*.', '*.*.'].flatMap((depth) => SECRET_KEYS.map((key) => depth + key)) },
  isIntercepted ? process.stdout : new LogOutput((lost) => logger.error({ lost }, 'log lines were dropped, unread')),
);

const owed = new Set<() => void>();

function writeOwed(): void {
  for (const write of owed) write();
}

/** For lines that are due later. They keep no process alive, and are written early if it exits. */
export const logClock: RepeatsClock = {
  now: () => performance.now(),
  after(ms, write) {
    const timer = setTimeout(write, ms).unref();
    if (owed.size === 0) process.on('exit', writeOwed);
    owed.add(write);
    return () => {
      clearTimeout(timer);
      if (owed.delete(write) && owed.size === 0) process.off('exit', writeOwed);
    };
  },
};

/** For the process's own faults that can repeat. */
export const faultLogger: Pick<Log, 'warn' | 'error'> = {
  warn: new FaultLog(logClock, (details, message) => logger.warn(details, '%s', message)).log,
  error: new FaultLog(logClock, (details, message) => logger.error(details, '%s', message)).log,
};

/** Resolves once the process can exit with no line lost. */
export function logsWritten(): Promise<void> {
  writeOwed();
  if (!isIntercepted) return Promise.resolve();
  return new Promise((resolve) => {
    process.stdout.write('', () => resolve());
    // What intercepts the output may never call back.
    setTimeout(resolve, 1000).unref();
  });
}
