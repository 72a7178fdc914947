import { type Logger, pino } from 'pino';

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

/** The process's logger. Each room logs through a child of it. */
export const logger: Logger = pino({
  redact: ['', '*.', '*.*.'].flatMap((depth) => SECRET_KEYS.map((key) => depth + key)),
});
