import { format } from 'node:util';
import { faultLogger, logger } from '../colyseus/logger.ts';

type Level = 'trace' | 'debug' | 'info' | 'warn' | 'error';

// Colyseus logs as one would to the console, and pino would drop every argument but the first.
const forward =
  (level: Level) =>
  (...parts: unknown[]): void => {
    if (level === 'warn' || level === 'error') faultLogger[level]({ source: 'colyseus' }, format(...parts));
    else logger[level]({ source: 'colyseus' }, '%s', format(...parts));
  };

/** For the `logger` option of a Colyseus server: its lines go to pino. */
export const colyseusLogger: Record<Level, (...parts: unknown[]) => void> = {
  trace: forward('trace'),
  debug: forward('debug'),
  info: forward('info'),
  warn: forward('warn'),
  error: forward('error'),
};
