import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const DEFAULT_DATABASE_URL = 'sqlite:data/shapewire.db';
/** Completes "DATABASE_URL must be …". */
export const DATABASE_URL_FORM = `a URL such as ${DEFAULT_DATABASE_URL} or postgres://user:password@host:5432/game`;

/** `label` names the database in messages, and never holds a password. */
export type DatabasePlace =
  | { readonly driver: 'sqlite'; readonly label: string; readonly path: string }
  | { readonly driver: 'postgres'; readonly label: string; readonly url: string };

function sqlitePlace(path: string): DatabasePlace | undefined {
  // `:memory:` and options would silently become part of a file's name.
  if (/^:|^$|[/\\]$|[?\p{Cc}]/u.test(path)) return undefined;
  const absolute = resolve(/^~[/\\]/.test(path) ? join(homedir(), path.slice(2)) : path);
  return { driver: 'sqlite', label: `SQLite file ${absolute}`, path: absolute };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A password is often pasted in with its `@`, `/` or `#` unescaped, and a URL parser would take its pieces for a host. */
function postgresPlace(rest: string): DatabasePlace | undefined {
  const query = rest.match(/(?<=\/[^/?@]*)\?\w+=.*$/)?.[0] ?? '';
  const at = rest.lastIndexOf('@', rest.length - query.length - 1);
  const [user, ...password] = rest.slice(0, Math.max(at, 0)).split(':');
  const address = rest.slice(at + 1);
  if (/[#\p{Cc}\p{Cs}]/u.test(address) || /[\p{Cc}\p{Cs}]/u.test(rest) || !URL.canParse(`postgres://${address}`))
    return undefined;
  const url = new URL(`postgres://${address}`);
  const host = url.searchParams.get('host') ?? decoded(url.host);
  if (!host && !url.pathname.slice(1)) return undefined;
  const credentials = [user, password.join(':')].map((part) => encodeURIComponent(decoded(part))).join(':');
  return {
    driver: 'postgres',
    label: `PostgreSQL database ${host}${decoded(url.pathname)}`,
    url: `postgres://${at > 0 ? `${credentials}@` : ''}${url.host}${url.pathname}${url.search}`,
  };
}

/** Takes DATABASE_URL as it was typed, where empty means the default. Undefined for what names no database. */
export function parseDatabaseUrl(given: string | undefined): DatabasePlace | undefined {
  const unquoted = given?.trim().replace(/^(["'])(.*)\1$/s, '$2');
  const text = unquoted?.trim() || DEFAULT_DATABASE_URL;
  const [, scheme = '', slashes, rest] = text.match(/^(?:([a-z][a-z\d+.-]+):(\/\/)?)?(.*)$/is) as string[];
  if (/^postgres(ql)?$/i.test(scheme)) return slashes ? postgresPlace(rest) : undefined;
  if (/^(sqlite3?|file)$/i.test(scheme)) return sqlitePlace(slashes ? decoded(rest) : rest);
  return !scheme && /^[^@=]+\.(db|sqlite3?)$/i.test(rest) ? sqlitePlace(rest) : undefined;
}
