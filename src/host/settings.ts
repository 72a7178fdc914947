import { z } from 'zod';
import { inspectorToken } from '../inspector/token.ts';
import { DATABASE_URL_FORM, DEFAULT_DATABASE_URL, parseDatabaseUrl } from '../storage/drivers/url.ts';

export type Variables = Readonly<Record<string, string | undefined>>;

/** Stops the start. Its message has a line for each setting that is wrong. */
export class SettingsError extends Error {
  override readonly name = 'SettingsError';
}

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;
/** Their values stay out of messages. */
const SECRETS: readonly string[] = ['REDIS_URL', 'DATABASE_URL', 'INSPECTOR_TOKEN'];

const whole = (min: number, max: number) =>
  z.string().regex(/^\d+$/).transform(Number).pipe(z.number().min(min).max(max));
const port = whole(0, 65_535);
const PORT = 'a port number from 0 to 65535';

const unbracketed = z.string().transform((text) => text.replace(/^\[(.*)\]$/, '$1').toLowerCase());
const ipAddress = unbracketed.pipe(z.union([z.ipv4(), z.ipv6()]));
const host = z.union([ipAddress, unbracketed.pipe(z.hostname().regex(/[a-z]/))]);
const HOST = 'an IP address or a host name, with no port';

/** Colyseus wants it with no scheme, since a client keeps the one that it came by. */
const publicAddress = z
  .string()
  .transform((text) => text.replace(/^(http|ws)s?:\/\//i, '').replace(/\/+$/, ''))
  .pipe(z.string().regex(/^([\w.-]+|\[[\da-f:]+\])(:\d+)?(\/[\w.~-]+)*$/i))
  .refine((text) => URL.canParse(`ws://${text}`));

const origin = z
  .url({ protocol: /^https?$/ })
  .transform((text) => new URL(text))
  .refine((url) => url.href === `${url.origin}/` && !url.host.includes('*'))
  .transform((url) => url.origin);

/** Each description completes "NAME must be …". */
const fields = {
  PORT: port.default(2567).describe(PORT),
  HOST: host.optional().describe(HOST),
  PUBLIC_ADDRESS: publicAddress
    .optional()
    .describe('a host with an optional port and path, such as a.example.com:2567'),
  UDP_PORT: whole(1, 65_535).optional().describe('a port number from 1 to 65535'),
  UDP_PUBLIC_ADDRESS: host.optional().describe(HOST),
  REDIS_URL: z
    .url({ protocol: /^rediss?$/, hostname: /./, normalize: true })
    .optional()
    .describe('a URL such as redis://host:6379 or rediss://user:password@host:6380'),
  // A game that saves nothing may use the name for a database of its own, so only `checkDatabaseSetting` judges it.
  DATABASE_URL: z.string().default(DEFAULT_DATABASE_URL).describe(DATABASE_URL_FORM),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(LOG_LEVELS))
    .default('info')
    .describe(`one of ${LOG_LEVELS.join(', ')}`),
  METRICS_PORT: port.optional().describe(PORT),
  METRICS_HOST: host.default('127.0.0.1').describe(HOST),
  MAX_ROOMS: whole(1, 1_000_000).default(200).describe('a whole number from 1 to 1000000, in digits alone'),
  ROOM_CREATION_SECONDS: whole(1, 86_400)
    .default(60)
    .describe('a whole number of seconds from 1 to 86400, with no unit'),
  MATCHMAKING_PER_MINUTE: whole(1, 1e9).default(300).describe('a whole number from 1 to 1000000000, in digits alone'),
  TRUST_PROXY: whole(0, 16).default(0).describe('the number of proxies in front of the server, from 0 to 16'),
  ALLOWED_ORIGINS: z
    .string()
    .transform((text) => text.split(/[\s,]+/).filter(Boolean))
    .pipe(z.array(origin).min(1))
    .optional()
    .describe('origins with commas between them, such as https://example.com,http://localhost:5173'),
  DRAIN_SECONDS: whole(0, 86_400).default(20).describe('a whole number of seconds from 0 to 86400, with no unit'),
  COLYSEUS_LATENCY: whole(0, 10_000).optional().describe('a round trip in milliseconds from 0 to 10000, with no unit'),
  INSPECTOR_TOKEN: inspectorToken.optional().describe('at least 16 printable ASCII characters, 8 of them different'),
};

export type ServerSettings = z.output<z.ZodObject<typeof fields>>;

/** `docker run --env-file` keeps quotes, and a file saved on Windows keeps a carriage return. Empty means not set. */
function tidy(value: string | undefined): string | undefined {
  const trimmed = value?.trim().replace(/^(["'])(.*)\1$/s, '$2');
  return trimmed?.trim() || undefined;
}

function conflictsIn(settings: ServerSettings): string[] {
  const conflicts: string[] = [];
  if (settings.REDIS_URL && !settings.PUBLIC_ADDRESS)
    conflicts.push(
      'PUBLIC_ADDRESS must be set with REDIS_URL, so that a client can reach the process that has its room',
    );
  if (settings.METRICS_PORT && settings.METRICS_PORT === settings.PORT)
    conflicts.push('METRICS_PORT must differ from PORT, which is public');
  return conflicts;
}

/** For a server that has a room which saves. */
export function checkDatabaseSetting({ DATABASE_URL, REDIS_URL }: ServerSettings): void {
  const place = parseDatabaseUrl(DATABASE_URL);
  if (!place) throw new SettingsError(`DATABASE_URL must be ${DATABASE_URL_FORM}`);
  if (REDIS_URL && place.driver !== 'postgres')
    throw new SettingsError(
      'DATABASE_URL must be a postgres:// URL with REDIS_URL, since processes cannot share what is saved in SQLite',
    );
}

export function settingsFrom(variables: Variables): ServerSettings {
  // `node --env-file` leaves a byte order mark, or a line of spaces, in the name that follows it.
  const padded = new Map(Object.entries(variables).map(([name, value]) => [name.trim(), value]));
  const given = Object.fromEntries(
    Object.keys(fields).map((name) => [name, tidy(variables[name] ?? padded.get(name))]),
  );
  const { data, error } = z.object(fields).safeParse(given);
  const wrong = new Set(error?.issues.map(({ path }) => path[0] as keyof typeof fields));
  const problems = [...wrong].map((name) => {
    const found = SECRETS.includes(name) ? '' : `, but it is ${JSON.stringify(given[name])}`;
    return `${name} must be ${fields[name].description}${found}`;
  });
  if (data) problems.push(...conflictsIn(data));
  if (data && problems.length === 0) return data;
  throw new SettingsError(problems.join('\n'));
}
