import { existsSync, realpathSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseDatabaseUrl } from '../storage/drivers/url.ts';
import { type ServerSettings, SettingsError } from './settings.ts';

/** The path of `publicDir`. Throws if the SQLite file is in it, where anyone could download every world and account. */
export function publicFolder(publicDir: string | URL, { DATABASE_URL }: ServerSettings): string {
  const folder = typeof publicDir === 'string' ? publicDir : fileURLToPath(publicDir);
  const place = parseDatabaseUrl(DATABASE_URL);
  if (place?.driver !== 'sqlite' || !existsSync(place.path) || !existsSync(folder)) return folder;
  if (!realpathSync(place.path).startsWith(join(realpathSync(folder), sep))) return folder;
  throw new SettingsError(
    `publicDir would let anyone download the ${place.label}. Serve another folder, or move it with DATABASE_URL`,
  );
}
