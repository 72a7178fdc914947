import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Game } from '../shape/catalog.ts';
import { CommandError } from './command.ts';

type Exports = Record<string, unknown>;

/** With the project's own tsx, if it has one. Otherwise Node must be able to run the file. */
async function importModule(path: string): Promise<Exports> {
  const require = createRequire(path);
  const hasTsx = require.resolve.paths('tsx')?.some((folder) => existsSync(resolve(folder, 'tsx')));
  if (hasTsx && /\.[cm]?tsx?$/.test(path)) await import(pathToFileURL(require.resolve('tsx')).href);
  return import(pathToFileURL(path).href);
}

/** By its members, since the game may have a copy of this package of its own. */
const isGame = (value: unknown): value is Game =>
  typeof value === 'object' && value !== null && 'description' in value && 'model' in value && 'hash' in value;

/** The catalog that a game's module exports. `name` picks one of several. */
export async function loadGame(cwd: string, file: string, name?: string): Promise<Game> {
  const path = resolve(cwd, file);
  if (!existsSync(path)) throw new CommandError(`There is no file ${file}. Name the module that exports the catalog.`);
  const exported = await importModule(path).catch((error) => {
    const advice =
      error?.code === 'ERR_UNKNOWN_FILE_EXTENSION' ? '\nFor TypeScript, install tsx: npm install -D tsx' : '';
    throw new CommandError(`${file} could not be loaded: ${error?.message ?? error}${advice}`);
  });
  // Node gives a CommonJS module's exports as its default.
  const all = Object.entries({ ...(isGame(exported.default) ? {} : (exported.default as Exports)), ...exported });
  const games = all.filter((entry): entry is [string, Game] => isGame(entry[1]));
  const chosen = new Set(games.flatMap(([key, game]) => (name === undefined || key === name ? game : [])));
  if (chosen.size === 1) return [...chosen][0];
  if (games.length === 0) throw new CommandError(`${file} exports no catalog.`);
  throw new CommandError(`Pick one of the catalogs of ${file} with --export: ${games.map(([key]) => key).join(', ')}`);
}
