import { type Codec, type CodecContext, writeValue } from '../codec/codec.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { Collection, Edit } from '../world/collections.ts';

/** What the room's check is asked about one entry. The values are a game's. */
export interface EntryWrite {
  readonly key: unknown;
  readonly value: unknown;
  readonly removing: boolean;
  readonly replaced?: unknown;
}

interface Setting {
  readonly collection: Collection;
  /** The entries' codec on the wire. */
  readonly codec: Codec;
  readonly isList: boolean;
  readonly context: CodecContext;
  /** Makes an empty collection of the same kind. */
  empty(): Collection;
  /** Returns what is to be stored, in stored form. */
  ask(write: EntryWrite): unknown;
}

/**
 * Asks about each entry that an owner's edits write or remove, and returns the edits to make. `sent` are the edits in
 * stored form, and `loaded` the same with a game's values. Each builds on the last, so several are tried on a copy.
 */
export function judgeEdits(setting: Setting, sent: readonly Edit[], loaded: readonly Edit[]): Edit[] {
  const { collection, isList, ask } = setting;
  const draft = loaded.length > 1 ? setting.empty() : collection;
  if (draft !== collection) for (const edit of collection.$asEdits()) draft.$apply(edit);
  const remove = (key: unknown, stored: unknown): unknown => ask({ key, value: draft.$load(stored), removing: true });
  /** What a dictionary held when it was last cleared, and is being given again. */
  let cleared = new Map<unknown, unknown>();
  return loaded.map((edit, index) => {
    let judged = edit;
    if (edit.op === 'clear') {
      const entries = [...draft.$entries()];
      const isKept = keptBy(setting, sent, index + 1);
      cleared = new Map();
      for (const [key, stored] of entries) {
        if (!isKept(key, stored)) remove(key, stored);
        else if (!isList) cleared.set(key, stored);
      }
    } else if (edit.op === 'remove') {
      if (cleared.has(edit.key)) remove(edit.key, cleared.get(edit.key));
      else if (draft.$has(edit.key)) remove(edit.key, draft.$at(edit.key));
    } else {
      const { op, key, value } = edit;
      const old = cleared.has(key) ? [cleared.get(key)] : op === 'set' && draft.$has(key) ? [draft.$at(key)] : [];
      const [replaced] = old.map((stored) => draft.$load(stored));
      judged = { op, key, value: ask({ key, value, removing: false, replaced }) };
    }
    if (edit.op !== 'clear') cleared.delete(edit.key);
    if (draft !== collection) draft.$apply(judged);
    return judged;
  });
}

/**
 * A client that has made many edits sends its collection whole, as a clear and each entry. So a clear removes only what
 * the edits after it do not put back: a dictionary's key, or one equal entry of a list, as it is on the wire.
 */
function keptBy({ codec, context, isList }: Setting, edits: readonly Edit[], from: number) {
  const writer = new ByteWriter();
  const identityOf = (key: unknown, stored: unknown): string => {
    if (!isList) return String(key);
    writeValue(writer, codec, stored, context);
    return writer.take().join();
  };
  const counts = new Map<string, number>();
  for (let i = from; i < edits.length && edits[i].op !== 'clear'; i++) {
    const edit = edits[i];
    if (!('value' in edit)) continue;
    const identity = identityOf(edit.key, edit.value);
    counts.set(identity, (counts.get(identity) ?? 0) + 1);
  }
  return (key: unknown, stored: unknown): boolean => {
    const identity = identityOf(key, stored);
    const left = counts.get(identity) ?? 0;
    if (left > 0) counts.set(identity, left - 1);
    return left > 0;
  };
}
