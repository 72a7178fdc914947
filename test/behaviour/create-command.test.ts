// What `shapewire create` makes is installed and played in test/e2e/package.test.ts and tutorial.test.ts.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { emptyFolderAt, packageNameOf, wayTo } from '../../src/cli/create/folder.ts';
import { commandLine, scratchDatabase } from '../support/stored.ts';

it.for([
  [[], 'Name the folder to make'],
  [[' '], 'Name the folder to make'],
  [['my', 'game'], 'in quotes: "my game"'],
  [['.'], 'is not empty: it has notes.txt'],
  [['notes.txt'], 'is a file'],
  [['notes.txt/game'], 'is a file, or lies in one'],
  [['why?/game'], 'which has "?"'],
  [['a\u001b[2Jb'], 'which has "\\u001b"'],
  [['game', '--force'], "Unknown option '--force'"],
] as const)('create %j says why not, and writes nothing', async ([args, message]) => {
  const { folder } = scratchDatabase();
  writeFileSync(join(folder, 'notes.txt'), '');
  const { code, errors } = await commandLine(folder, '')('create', ...args);
  expect([code, errors]).toEqual([2, expect.stringContaining(message)]);
  expect(readdirSync(folder)).toEqual(['notes.txt']);
});

it('takes a folder as it is typed, and a fresh clone for empty', async () => {
  const { folder } = scratchDatabase();
  mkdirSync(join(folder, '.git'));
  const at = (typed: string) => emptyFolderAt([typed], folder);
  expect(await at('.')).toBe(folder);
  expect(await at(' games/My Game/\r')).toBe(join(folder, 'games/My Game'));
  expect(await at('~/no-such-game')).toBe(join(homedir(), 'no-such-game'));
  expect(await at('~game')).toBe(join(folder, '~game'));
});

it('names the package, and the way to it, for any folder', () => {
  const folders = ['meadow', 'My Gäme (2)', "_ann's", '-x', '草地'].map((name) => `/games/${name}`);
  expect(folders.map(packageNameOf)).toEqual(['meadow', 'my-game-2', 'ann-s', 'x', 'game']);
  expect([...folders, '/games'].map((folder) => wayTo(folder, '/games'))).toEqual([
    'cd meadow',
    "cd 'My Gäme (2)'",
    "cd '_ann'\\''s'",
    'cd /games/-x',
    "cd '草地'",
    undefined,
  ]);
});
