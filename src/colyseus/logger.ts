import { destination, type Logger, pino } from 'pino';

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
];

/** A supervisor or a test runner has put a `write` of its own on standard output, and expects the lines there. */
const isIntercepted = Object.hasOwn(process.stdout, 'write');

/** The process's logger. Each room logs through a child of it. */
export const logger: Logger = pino(
  { redact: ['', '*.', '*.*.'].flatMap((depth) => SECRET_KEYS.map((key) => depth + key)) },
  // By default pino writes on another thread, and at an exit its last lines overtake the one that is under way.
  isIntercepted ? process.stdout : destination({ sync: true }),
);

/** Resolves once the process can exit with no line lost. */
export function logsWritten(): Promise<void> {
  if (!isIntercepted) return Promise.resolve();
  return new Promise((resolve) => {
    process.stdout.write('', () => resolve());
    // What intercepts the output may never call back.
    setTimeout(resolve, 1000).unref();
  });
}
