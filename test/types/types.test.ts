import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { scratchFolder, typecheck } from '../support/typecheck.ts';

const here = import.meta.dirname;
const cases = readdirSync(here).filter((name) => !name.endsWith('.test.ts'));
const shown = (errors) => errors.map(({ file, line, text }) => `${file}:${line}: ${text}`);

/** A game of `count` archetypes, each with a base, mixins and a message, and code that uses them all on both ends. */
function largeGame(count: number): string {
  const each = (line: (i: number) => string) => Array.from({ length: count }, (_, i) => line(i)).join('\n');
  return `
    import { archetype, catalog, codec, field, listOf, mixin, Player, rpc } from 'shapewire';
    import type { ClientRoom } from 'shapewire/client';
    import type { ReplicatedRoom } from 'shapewire/server';
    const sent = { replicated: true, propagates: 'both' } as const;
    export const Shared = mixin('Shared', { ...sent, fields: { at: field(codec.pos3).motion(), name: codec.str(9) } });
    export const Base = archetype('Base', { ...sent, includes: [Shared], fields: { level: codec.u8 } });
    ${each(
      (i) => `
      export const M${i} = mixin('M${i}', { ...sent, extends: [[Player, 'p${i}']],
        fields: { a: field(codec.u8).fraction('b', { name: 'c' }).owner(), b: codec.u8, items: listOf(codec.entityRef) } });
      export const A${i} = archetype('A${i}', { ...sent, base: Base, includes: [[M${i}, 'own']],
        fields: { x${i}: codec.f32, y${i}: codec.quat3, z${i}: codec.enum(['a', 'b']), target: codec.entityRef } });
      export const R${i} = rpc('R${i}', { fields: { target: codec.entityRef }, reply: { n: codec.u8 } });`,
    )}
    export const game = catalog({ Base, ${each((i) => `M${i}, A${i}, R${i},`)} });
    declare const room: ReplicatedRoom<typeof game>;
    declare const client: ClientRoom<typeof game>;
    for (const shared of room.world.query(Shared)) shared.at.x += shared.level;
    ${each(
      (i) => `
      room.world.create(A${i}, { x${i}: 1 }).ownItems.add(null);
      room.handle(R${i}, ({ player }, { target }) => ({ n: target?.is(A${i}) ? target.ownA : player.p${i}B }));
      client.world.onEnter(A${i}, (entity) => entity.override(M${i}.field.b, entity.ownC));`,
    )}`;
}

describe('types', () => {
  let scratch: string;
  let errors: { file: string }[];
  beforeAll(() => {
    scratch = scratchFolder('types');
    const emit = { noEmit: false, declaration: true, emitDeclarationOnly: true, rootDir: '../..', outDir: 'out' };
    ({ errors } = typecheck(
      scratch,
      cases.map((name) => join(here, name)),
      emit,
    ));
  }, 60_000);
  afterAll(() => rmSync(scratch, { recursive: true }));

  it.for(cases)('hold in %s', (name) => {
    expect(shown(errors.filter(({ file }) => file === join(here, name)))).toEqual([]);
  });

  it.for(cases)('exported from %s can be named through the public entries', (name) => {
    const emitted = readFileSync(join(scratch, 'out/test/types', name.replace('.ts', '.d.ts')), 'utf8');
    expect(emitted.match(/import\("\.\.[^"]*"\)\.\w+/g) ?? []).toEqual([]);
  });

  it('take work in proportion to the size of a catalog', () => {
    const [none, sixty, all] = [0, 60, 120].map((count) => {
      writeFileSync(join(scratch, 'large.ts'), largeGame(count));
      const checked = typecheck(scratch, ['large.ts'], { extendedDiagnostics: true, singleThreaded: true });
      expect(shown(checked.errors.filter(({ file }) => file.endsWith('large.ts')))).toEqual([]);
      return Number(checked.output.match(/Instantiations:\s+(\d+)/)[1]);
    });
    expect(all - none).toBeLessThan(1_300_000);
    expect((all - none) / (sixty - none)).toBeLessThan(2.1);
  });
});
