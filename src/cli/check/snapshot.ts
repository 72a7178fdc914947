import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { typed } from '../../codec/typed.ts';
import type { Game } from '../../shape/catalog.ts';
import type { CatalogDescription } from '../../shape/description.ts';
import { CommandError } from '../command.ts';
import { readText } from '../text.ts';
import { type StoredShape, storedShapesOf, withRetired } from './stored-shapes.ts';

/** What a game commits of its catalog. */
export interface Snapshot {
  readonly wire: CatalogDescription;
  readonly stored: readonly StoredShape[];
}

const named = z.looseObject({ name: z.string(), fields: z.array(z.unknown()) });
const schema = z.object({
  wire: z.looseObject({ protocol: z.number(), archetypes: z.array(named), messages: z.array(named) }),
  stored: z.array(named),
});

export const snapshotOf = (game: Game, before: Snapshot | undefined): Snapshot => ({
  wire: game.description,
  stored: withRetired(before?.stored ?? [], storedShapesOf(game)),
});

/** Undefined if there is no such file. */
export async function readSnapshot(cwd: string, file: string): Promise<Snapshot | undefined> {
  try {
    const parsed: unknown = JSON.parse(await readText(resolve(cwd, file)));
    if (schema.safeParse(parsed).success) return typed(parsed);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    throw new CommandError(`${file} could not be read: ${message}`);
  }
  throw new CommandError(`${file} was not written by shapewire check.`);
}

/** One field to a line, so that a review shows what changed. */
function format(value: unknown, indent = ''): string {
  if (typeof value !== 'object' || value === null || 'codec' in value) return JSON.stringify(value);
  const inner = `${indent}  `;
  if (Array.isArray(value)) {
    const holdsObjects = value.some((entry) => entry?.constructor === Object);
    return holdsObjects
      ? `[\n${value.map((entry) => inner + format(entry, inner)).join(',\n')}\n${indent}]`
      : JSON.stringify(value);
  }
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{\n${members.map(([key, member]) => `${inner}${JSON.stringify(key)}: ${format(member, inner)}`).join(',\n')}\n${indent}}`;
}

export const areEqual = (a: Snapshot, b: Snapshot): boolean =>
  isDeepStrictEqual(JSON.parse(format(a)), JSON.parse(format(b)));

export async function writeSnapshot(cwd: string, file: string, snapshot: Snapshot): Promise<void> {
  await writeFile(resolve(cwd, file), `${format(snapshot)}\n`).catch(({ message }) => {
    throw new CommandError(`${file} could not be written: ${message}`);
  });
}
