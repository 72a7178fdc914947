import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { copyOfFixture } from '../support/stored.ts';
import { image, item, player, project, refusal } from '../support/stored-commands.ts';

describe('export and import', () => {
  it('overwrite neither a file nor what is stored, unless told to', async () => {
    const { shapewire, importing, exported, folder } = project(copyOfFixture());
    const file = join(folder, 'ann.json');
    expect((await shapewire('export', 'account', 'ann', '--out', 'ann.json')).code).toBe(0);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(await shapewire('export', 'world', 'museum', '--out', 'ann.json')).toEqual(refusal('exists already'));
    expect(await importing(image([player(1)]), 'account', 'ann')).toEqual(refusal('Overwrite it with --replace'));
    expect(await exported('account', 'ann')).toBe(readFileSync(file, 'utf8'));
  });

  it.each([
    ['world', '', 'It is not JSON'],
    ['world', image([item(1)]).slice(0, -5), 'It is not JSON'],
    ['world', '\u001b[2J', '\\u001b[2J'],
    ['world', Buffer.from(image([item(1)]), 'latin1'), 'not valid for encoding utf-8'],
    ['world', image([], { version: 2 }), 'needs a later Shapewire'],
    ['world', image([item(1), item(1)]), 'two entities with the id 1'],
    ['world', image([item(1, { parent: 2 })]), 'names the parent 2'],
    ['world', image([item(1, { owner: 'a\0' })]), 'The owner of entity 1'],
    ['world', image([item(1, { fields: { n: [{ $bigint: '1.5' }] } })]), 'malformed "$" tag in n'],
    ['world', image([item(1, { visibleTo: { team: null } })]), 'neither text nor a number'],
    ['world', image(Array.from({ length: 34 }, (_, i) => item(i + 1, { parent: i || undefined }))), 'more than 32'],
    ['world', image([player(1)]), 'belongs in an account'],
    ['account', image([item(1)]), 'belongs in a world'],
    ['account', image([player(1), player(2)]), 'must be the only one'],
  ])('refuse a bad %s before any database is opened (%#)', async (kind, content, problem) => {
    const { importing, folder } = project();
    expect(await importing(content, kind, 'x')).toEqual(refusal(problem));
    expect(readdirSync(folder)).toEqual(['in.json']);
  });
});

describe('a name', () => {
  it.each([
    [['export', 'town'], 'Start with "world" or "account", not "town"'],
    [['export', 'world'], 'Name the world'],
    [['export', 'world', 'old', 'town'], 'goes in quotes'],
    [['export', 'world', 'town\r'], 'no control characters'],
    [['import', 'world', 'town.json'], 'a name and a file'],
    [['import', 'world', 'town', 'none.json'], 'no such file'],
    [['export', 'world', 'town'], 'game.db'],
    [['delete', 'world', 'town', '--yes'], 'game.db'],
    [['list', 'worlds'], 'game.db cannot be used: there is no such file'],
  ])('that finds nothing is explained, and makes no file: %j', async (args, problem) => {
    const { shapewire, folder } = project();
    expect(await shapewire(...args)).toEqual(refusal(problem));
    expect(readdirSync(folder)).toEqual([]);
  });
});
