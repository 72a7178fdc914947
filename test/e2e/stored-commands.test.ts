import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { expectWholeMuseum, KEYS, openMuseum } from '../fixtures/format-1/expectations.ts';
import { alter } from '../support/sqlite.ts';
import { copyOfFixture } from '../support/stored.ts';
import { image, item, project, refusal } from '../support/stored-commands.ts';

describe('export and import', () => {
  it('carry all of a world and its accounts to another database', async () => {
    const [from, to] = [project(copyOfFixture()), project()];
    for (const [kind, name] of KEYS) {
      const text = await from.exported(kind, name);
      expect(text).toMatch(/^[\n -~]+$/);
      expect(await to.importing(text, kind, name)).toMatchObject({ code: 0, errors: '' });
      expect(await to.exported(kind, name)).toBe(text);
    }
    await expectWholeMuseum(to.url);
  });

  it('are exact for a world of several segments, and for an empty one', async () => {
    const { importing, exported } = project();
    const many = Array.from({ length: 4001 }, (_, i) =>
      item(9000 - i, { archetype: `Kind${i % 3}`, fields: { text: `${i}`.repeat(200) } }),
    );
    for (const text of [image(many), image([])]) {
      await importing(text, 'world', 'w', '--replace');
      expect(JSON.parse(await exported('world', 'w'))).toEqual(JSON.parse(text));
    }
  });

  it.each([
    ['a changed segment', "UPDATE shapewire_segments SET bytes = x'00' WHERE entry = 1 AND number = 3"],
    ['no segments', 'DELETE FROM shapewire_segments WHERE entry = 1'],
    ['segments astray', 'UPDATE shapewire_entries SET first = 4, next = 6 WHERE id = 1'],
  ])('refuse by name, and then replace, a world with %s', async (_, damage) => {
    const { shapewire, importing, exported, path } = project(copyOfFixture());
    const backup = await exported('world', 'museum');
    alter(path, damage);
    expect(await shapewire('export', 'world', 'museum')).toEqual(refusal('The world "museum" is damaged'));
    await importing(backup, 'world', 'museum', '--replace');
    expect(await exported('world', 'museum')).toBe(backup);
  });

  it('take a file as Windows saves it', async () => {
    const { importing, exported } = project();
    const text = `\ufeff${JSON.stringify(JSON.parse(image([item(1)])), null, '\t').replaceAll('\n', '\r\n')}\r\n`;
    for (const [i, bytes] of [text, Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()].entries()) {
      await importing(bytes, 'world', `w${i}`);
      expect(JSON.parse(await exported('world', `w${i}`)).entities).toEqual([item(1)]);
    }
  });

  it('read beside a running server', async () => {
    const { shapewire, exported, url } = project(copyOfFixture());
    const { room, enter } = await openMuseum(url);
    room.playerOf(await enter('bob')).gold = 4321;
    await room.save();
    expect(await exported('account', 'bob')).toContain('"gold":4321');
    expect((await shapewire('list', 'accounts')).output).toBe('"Zoë/../龍"\n"ann"\n"bob"\n');
  });
});

describe('delete', () => {
  it('forgets one key, once that is confirmed, and the rest still loads', async () => {
    const { shapewire, url } = project(copyOfFixture());
    expect(await shapewire('delete', 'account', 'ann')).toEqual(refusal('Confirm with --yes'));
    expect(await shapewire('delete', 'world', 'ann', '--yes')).toEqual(refusal('There is no world "ann"'));
    expect((await shapewire('delete', 'account', 'ann', '--yes')).code).toBe(0);
    expect((await shapewire('list', 'accounts')).output).toBe('"Zoë/../龍"\n');
    const { room, enter } = await openMuseum(url);
    const ann = room.playerOf(await enter('ann'));
    expect([room.restored, room.isRestored(ann), ann.gold, ann.children]).toEqual([true, false, 0, []]);
  });
});

describe('a name', () => {
  it('is only text, in a path, an option or a terminal', async () => {
    const { shapewire, importing, exported, folder } = project();
    const names = ['--help', '../../x', 'a\u202eb\u2028', "x'; DROP TABLE shapewire_entries; --"];
    for (const name of names) expect((await importing(image([]), 'world', name)).output).not.toContain('\u202e');
    const { output } = await shapewire('list', 'Worlds');
    expect(output).toMatch(/^[\n -~]+$/);
    expect(JSON.parse(`[${output.trim().split('\n')}]`)).toEqual(names);
    expect(JSON.parse(await exported('world', '--help')).tick).toBe(5);
    expect(readdirSync(folder).filter((file) => !file.startsWith('game.db'))).toEqual(['in.json']);
  });
});
