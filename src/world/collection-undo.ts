import type { Collection, Edit } from './collections.ts';
import { type Entry, TrackedDictionary } from './dictionary.ts';
import type { UndoLog } from './undo-log.ts';

/** Puts back the entry that a list had at `key`, and the size that it had. */
function restoreItem(list: Collection, key: number, size: number, value: unknown): void {
  if (list.$size > size) list.$apply({ op: 'remove', key });
  else if (key < size) list.$apply({ op: list.$size < size ? 'insert' : 'set', key, value });
}

function restoreItems(list: Collection, entries: readonly (readonly [unknown, unknown])[]): void {
  if (list.$size === 0) for (const [key, value] of entries) list.$apply({ op: 'insert', key, value });
}

function dropKey(dictionary: TrackedDictionary, key: unknown): void {
  dictionary.$apply({ op: 'remove', key });
}

function restoreEntry(dictionary: TrackedDictionary, [key, , rank]: Entry, value: unknown, log: UndoLog): void {
  if (!dictionary.$has(key)) log.repairLater(dictionary, sortEntries);
  dictionary.$apply({ op: 'set', key, value });
  (dictionary.$entryOf(key) as Entry)[2] = rank;
}

const sortEntries = (dictionary: TrackedDictionary): void => dictionary.$sort();

function keepKey(log: UndoLog, dictionary: TrackedDictionary, key: unknown): void {
  const entry = dictionary.$entryOf(key);
  if (entry) log.note(restoreEntry, dictionary, entry, entry[1], log);
  else log.note(dropKey, dictionary, key);
}

/** Notes how to take back an edit that is about to be made, and its place among those that wait to be sent. */
export function keepBeforeEdit(log: UndoLog, collection: Collection, edit: Edit): void {
  log.keep(collection, '$edits');
  if (collection.$edits) log.keepEnd(collection.$edits);
  if (collection instanceof TrackedDictionary) {
    if (edit.op !== 'clear') keepKey(log, collection, edit.key);
    else for (const [key] of collection.$entries()) keepKey(log, collection, key);
  } else if (edit.op === 'clear') {
    log.note(restoreItems, collection, [...collection.$entries()]);
  } else {
    const key = edit.key as number;
    log.note(restoreItem, collection, key, collection.$size, collection.$has(key) ? collection.$at(key) : undefined);
  }
}
