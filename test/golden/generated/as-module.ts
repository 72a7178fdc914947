// Wraps generated code as a formatted module whose references have their real types, for tsc to check.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { GeneratedCode } from '../../../src/world/source.ts';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
const SRC = '../../../src';

/** By file: the types that generated code may name. */
const TYPES = {
  'codec/codec.ts': ['Codec'],
  'protocol/layout.ts': ['FieldLayout'],
  'protocol/segments.ts': ['MotionLayout'],
  'replication/encode/path-fitter.ts': ['PathFitter'],
  'replication/encode/sink.ts': ['EncoderCode', 'Encoding'],
  'replication/encode/tick-buffer.ts': ['TickBuffer'],
  'world/collections.ts': ['Collection'],
  'world/columns.ts': ['Column'],
  'world/handle.ts': ['AnyHandle', 'Handle'],
  'world/rows.ts': ['Rows'],
  'world/table.ts': ['HandleCode', 'Table'],
};

/** By file: the functions that generated code calls. */
const FUNCTIONS = {
  'codec/codec.ts': ['sameValue', 'writeValue'],
  'codec/half.ts': ['toHalf'],
  'codec/rotation.ts': ['packRotation'],
  'protocol/edits.ts': ['writeEdits', 'writeWhole'],
  'protocol/segment-records.ts': ['writeSegment', 'writeSegmentChange'],
  'world/handle.ts': ['asOwn', 'throwDeleted'],
};

/** The other references, by how their names end. */
const VALUES = {
  Column: 'Column',
  Codec: 'Codec',
  Layout: 'FieldLayout',
  Handle: '{ prototype: Handle }',
  choices: "NonNullable<Codec['is']['choices']>",
  codes: 'Map<unknown, number>',
  compute: '(...inputs: unknown[]) => unknown',
  fitter: 'PathFitter',
  inspect: 'symbol',
  load: "NonNullable<Codec['is']['load']>",
  motion: 'MotionLayout',
  refuseAssignment: '() => never',
};

function typeOf(reference: string): string {
  const name = reference.replace(/\$\d+$/, '');
  const file = Object.entries(FUNCTIONS).find(([, names]) => names.includes(name))?.[0];
  if (file) return `typeof import('${SRC}/${file}').${name}`;
  const type = Object.entries(VALUES).find(([ending]) => name.endsWith(ending))?.[1];
  if (type) return type;
  throw new Error(`Give the reference ${name} a type in as-module.ts`);
}

export function asModule({ body, references }: GeneratedCode, returns: string): string {
  const names = [...references.keys()];
  const factory = `/**
    ${names.map((name) => `* @param {${typeOf(name)}} ${name}`).join('\n')}
    * @returns {${returns}}
    */
    export default function compiled(${names}) { ${body} }`;
  const imports = Object.entries(TYPES).flatMap(([file, types]) => {
    const used = types.filter((type) => new RegExp(`@\\w+ \\{[^}]*\\b${type}\\b`).test(factory));
    return used.length > 0 ? `/** @import { ${used.join(', ')} } from '${SRC}/${file}' */` : [];
  });
  const input = `// Generated from game.ts: see generated.test.ts.\n${imports.join('\n')}\n\n${factory.replace(/\n\s*\n/g, '\n')}`;
  const biome = ['node_modules/@biomejs/biome/bin/biome', 'format', '--stdin-file-path=generated.js'];
  return execFileSync(process.execPath, biome, { cwd: ROOT, input, encoding: 'utf8' });
}
