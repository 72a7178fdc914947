import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { commandLine, scratchDatabase } from './stored.ts';

export function project(database = scratchDatabase()) {
  const shapewire = commandLine(database.folder, database.url);
  const importing = (content: string | Buffer, kind: string, name: string, ...flags: string[]) => {
    writeFileSync(join(database.folder, 'in.json'), content);
    return shapewire('import', ...flags, '--', kind, name, 'in.json');
  };
  const exported = async (kind: string, name: string) => (await shapewire('export', '--', kind, name)).output;
  return { ...database, shapewire, importing, exported };
}

export const refusal = (text: string) => ({ code: 2, output: '', errors: expect.stringContaining(text) });
export const image = (entities: object[], head = {}) => JSON.stringify({ version: 1, tick: 5, ...head, entities });
export const item = (id: number, more = {}) => ({ id, archetype: 'Item', fields: { name: 'Zoë 🐺' }, ...more });
export const player = (id: number) => ({ id, archetype: 'Player', fields: {} });
