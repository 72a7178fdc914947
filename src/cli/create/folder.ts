import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, relative, resolve } from 'node:path';
import { CommandError } from '../command.ts';
import { printable } from '../text.ts';

/** What git, an editor or a file manager leaves in a folder that is empty to its owner. */
const LITTER = new Set(['.git', '.idea', '.vscode', '.DS_Store', 'Thumbs.db', 'desktop.ini']);

function pathOf(words: readonly string[], cwd: string): string {
  const typed = words.join(' ').trim();
  if (!typed) throw new CommandError('Name the folder to make, as in: shapewire create my-game');
  if (words.length > 1)
    throw new CommandError(`Name one folder. Put a name with spaces in quotes: "${printable(typed)}"`);
  // In quotes, and on Windows, the shell leaves a tilde as it is.
  const path = resolve(cwd, typed.replace(/^~(?=$|[\\/])/, homedir));
  const [unfit] = path.match(/[?\p{Cc}]/u) ?? [];
  if (unfit)
    throw new CommandError(
      `A project cannot be built in ${printable(`${path}, which has "${unfit}"`)}. Choose another path.`,
    );
  return path;
}

/** The absolute path that these arguments name. Throws unless it is empty, or not there yet. */
export async function emptyFolderAt(words: readonly string[], cwd: string): Promise<string> {
  const folder = pathOf(words, cwd);
  const entries = await readdir(folder).catch(({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'ENOENT') return [];
    throw new CommandError(printable(code === 'ENOTDIR' ? `${folder} is a file, or lies in one.` : message));
  });
  const taken = entries.find((name) => !LITTER.has(name));
  if (taken) throw new CommandError(printable(`${folder} is not empty: it has ${taken}. Name a new or empty folder.`));
  return folder;
}

/** A name that npm takes, and Docker too. */
export function packageNameOf(folder: string): string {
  const plain = basename(folder).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = plain.slice(0, 100).match(/[a-z\d]+/g);
  return words?.join('-') ?? 'game';
}

/** The command that leads there, if one is needed. */
export function wayTo(folder: string, cwd: string): string | undefined {
  const way = relative(cwd, folder);
  if (!way) return undefined;
  const path = /^(-|\.\.[\\/]\.\.)/.test(way) ? folder : way;
  if (/^[\w./-]+$/.test(path)) return `cd ${path}`;
  return process.platform === 'win32' ? `cd "${path}"` : `cd '${path.replaceAll("'", "'\\''")}'`;
}
