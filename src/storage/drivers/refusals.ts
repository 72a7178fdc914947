// What the drivers refuse, in the same words.
import { FORMAT_VERSION, type Key, labelOf, StorageError } from '../database.ts';

export const TABLES: readonly string[] = [
  'shapewire_format',
  'shapewire_holders',
  'shapewire_entries',
  'shapewire_segments',
];

export const codeOf = (error: unknown): string => String((error as { code?: unknown }).code);

export const retired = (): StorageError => new StorageError('fenced', 'Another room has taken over from this one');

export const takenOver = (key: Key): StorageError =>
  new StorageError('fenced', `The ${labelOf(key)} has been taken over`);

export const unavailable = (label: string, why: string): StorageError =>
  new StorageError('unavailable', `The ${label} is unavailable: ${why}`);

export const unreadable = (label: string, why: string): StorageError =>
  new StorageError('unreadable', `The ${label} cannot be used: ${why}`);

export const damaged = (label: string, why: string): StorageError =>
  new StorageError('damaged', `The ${label} is damaged, and has been left as it is: ${why}`);

export const onlyReading = (label: string): StorageError => unreadable(label, 'it was opened only for reading');

export const neverSavedTo = (label: string): StorageError => unreadable(label, 'nothing has ever been saved in it');

export function checkIsOurs(label: string, tables: readonly string[]): void {
  if (!tables.includes('shapewire_format')) throw unreadable(label, "its tables are not Shapewire's");
}

/** The version comes first, since a newer one may have other tables. */
export function checkFormat(label: string, versions: readonly unknown[], tables: readonly string[]): void {
  const [version] = versions;
  if (typeof version === 'number' && version > FORMAT_VERSION)
    throw new StorageError(
      'newer',
      `The ${label} is in format ${version}, and this version of Shapewire reads only up to ${FORMAT_VERSION}`,
    );
  if (versions.length !== 1 || version !== FORMAT_VERSION) throw damaged(label, 'its format has no valid version');
  const missing = TABLES.find((table) => !tables.includes(table));
  if (missing) throw damaged(label, `it has no table ${missing}`);
}
