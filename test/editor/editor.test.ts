// What an editor shows of a game, through TypeScript's language server.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Editor, openEditor, type Span } from '../support/editor.ts';
import { ROOT, scratchFolder } from '../support/typecheck.ts';
import { PRELUDE, SHAPES } from './game.ts';
import { MISTAKES } from './mistakes.ts';

/** Code with a name in «», and how a hover over that name gives its type. */
const HOVERS: [code: string, type: string][] = [
  ['«creature»', 'ServerEntity<Game, "Creature">'],
  ['«seen»', 'ClientEntity<Game, "Creature">'],
  ['client.«character»', 'OwnEntity<Game, "MainCharacter">'],
  ['creature.«owner»', 'ServerEntity<Game, "Player"> | null'],
  ['creature.«loot»', 'List<ServerEntity<Game, "Item"> | null>'],
  ['seen.«target»', 'AnyEntity<Game> | null'],
  ['«world»', 'World<Game>'],
  ['«client»', 'ClientRoom<Game>'],
  ['for (const «each» of world.query(Boss, Health)) each', 'ServerEntity<Game, "Boss">'],
  ['const «smoothed» = client.smooth(seen)', 'ClientEntity<Game, "Creature">'],
  ['client.drawn.onEnter(Item, («item») => item)', 'ClientEntity<Game, "Item">'],
  ['client.drawn.on(Boom, («boom») => boom)', '{ radius: number; }'],
  ['const «rows» = useQuery(client, Item)', 'readonly ClientEntity<Game, "Item">[]'],
  ['predicted(Item, («item») => item)', '{ weight: number; }'],
  [`input('I', { fields: { on: codec.bool }, predicts: [], step: (_, «given») => given })`, '{ on: boolean; }'],
  ['room.handle(Run, (_, «given») => given)', '{ pace: number; }'],
];

/** Every use of a field on either end. The words are used for nothing else. */
const USES = `
world.create(Creature, { health: 1, loot: [], position: { x: 0, y: 0 } }).health++;
for (const each of world.query(Health)) each.health += each.armour + each.stamina;
creature.loot.add(world.lookup(Item.field.weight, 1) ?? world.create(Item, { weight: 2 }));
creature.position.x = creature.owner?.gold ?? creature.sprite?.frame ?? 0;
room.checkWrite(Flag.field.colour, ({ entity }) => entity.colour);
room.handle(Dig, (_, payload) => ({ found: payload.depth + (payload.note?.length ?? 0) }));
room.emit(Boom, { radius: 1 }, 'everyone');

[seen.health, seen.hurt, seen.position, seen.loot.get(0)?.weight, seen.sprite, client.smooth(seen).health];
[client.character.stamina, client.player.gold, client.predict(Run).state.stamina];
client.drawn.bind(Creature, { create: (drawn) => drawn.position });
client.world.create(Flag, { colour: 'red' }).override(Flag.field.colour, 'blue');
client.call(Dig, { depth: 1, note: '' }).then((reply) => reply.found);
client.on(Boom, (boom) => boom.radius);
client.world.onChange(Creature, (now, _, before) => before.health - now.health, { previous: ['health'] });
useEntity(client, seen)?.health;
`;
const FIELDS = 'health armour stamina gold weight position loot hurt colour sprite depth note found radius pace';

const mistakes = Object.values(MISTAKES).flat();
const unmarked = (code: string): string => code.replaceAll(/[«»]/g, '');
const fileOf = (lines: [string, string][]): string => PRELUDE + lines.map(([code]) => `${unmarked(code)};\n`).join('');
const files = {
  'shapes.ts': SHAPES,
  'mistakes.ts': fileOf(mistakes),
  'hovers.ts': fileOf(HOVERS),
  'uses.ts': PRELUDE + USES,
};

/** Where a line of code is in a file, and where its mark is. */
function spansOf(file: keyof typeof files, code: string): { line: Span; mark: Span } {
  const start = files[file].indexOf(`\n${unmarked(code)};\n`) + 1;
  return {
    line: { file, start, end: start + unmarked(code).length },
    mark: { file, start: start + code.indexOf('«'), end: start + code.indexOf('»') - 1 },
  };
}

const folder = scratchFolder('editor');
let editor: Editor;
beforeAll(async () => {
  const config = {
    extends: join(ROOT, 'tsconfig.json'),
    compilerOptions: { noUnusedLocals: false },
    include: ['*.ts'],
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
  editor = await openEditor(folder, files);
});
afterAll(async () => {
  await editor?.close();
  rmSync(folder, { recursive: true });
});

it.for(['shapes.ts', 'hovers.ts', 'uses.ts'])('finds nothing wrong in %s', async (file) => {
  expect(await editor.errors(file)).toEqual([]);
});

describe('underlines and names', () => {
  it.for(Object.entries(MISTAKES))('%s', async ([, cases]) => {
    const errors = await editor.errors('mistakes.ts');
    for (const [code, says] of cases) {
      const { line, mark } = spansOf('mistakes.ts', code);
      const found = errors.filter(({ span }) => span.start >= line.start && span.start < line.end);
      expect.soft(found, code).toEqual([{ span: mark, text: expect.stringContaining(says) }]);
    }
  });
});

it.for(HOVERS)('shows a hover over %s as %s', async ([code, type]) => {
  const hover = await editor.hover(spansOf('hovers.ts', code).mark);
  const declaration = hover.replaceAll(/\s+/g, ' ');
  expect(declaration.slice(declaration.indexOf(': ') + 2).slice(0, type.length)).toBe(type);
  expect(declaration).not.toContain('Catalog');
});

describe.each(FIELDS.split(' '))('the field %s', (name) => {
  // A name in quotes, as in a computed field's inputs, is beyond an editor.
  const mentions = ['shapes.ts', 'uses.ts'].flatMap((file) =>
    [...files[file].matchAll(new RegExp(`(?<![\\w'])${name}\\b`, 'g'))].map(({ index }) => ({
      file,
      start: index,
      end: index + name.length,
    })),
  );
  const [declaration, ...uses] = mentions;
  const inOrder = (spans: Span[]): string[] =>
    spans.flatMap(({ file, start }) => (file in { 'shapes.ts': 1, 'uses.ts': 1 } ? `${file}:${start}` : [])).sort();

  it('is found from each of its uses', async () => {
    expect(uses.length).toBeGreaterThan(0);
    for (const use of uses) expect(await editor.definitions(use)).toEqual([declaration]);
  });

  it('is renamed everywhere, from its declaration or from a use', async () => {
    for (const from of [declaration, uses.at(-1)])
      expect(inOrder(await editor.renamed(from))).toEqual(inOrder(mentions));
  });
});
