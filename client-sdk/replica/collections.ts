import { sameValue } from '../../src/codec/codec.ts';
import { DeclarationError } from '../../src/codec/errors.ts';
import { holdsEntities } from '../../src/codec/references.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import type { Collection, CollectionHost, Edit } from '../../src/world/collections.ts';
import { TrackedDictionary } from '../../src/world/dictionary.ts';
import { TrackedList } from '../../src/world/list.ts';
import { Listeners, type Unsubscribe } from '../../src/world/listeners.ts';
import { Unhandled } from '../binding/codecs.ts';
import type { Replica } from './replica.ts';
import { liveRow, type Row } from './row.ts';

export type ReplicaCollection = Collection & {
  readonly $listeners: Listeners<[Edit]>;
  onChange(listener: (edit: Edit) => void): Unsubscribe;
};

export interface CollectionEditor {
  /** Whether a mapping is pulling this collection now. */
  mayEdit(collection: Collection): boolean;
  edited(row: Row, field: FieldLayout): void;
}

/** Nothing edits a copy. */
export const NO_EDITOR: CollectionEditor = { mayEdit: () => false, edited() {} };

export function makeCollection(
  replica: Pick<Replica, 'context' | 'entityOf'>,
  editor: CollectionEditor,
  row: Row,
  field: FieldLayout,
  holder: { readonly view: unknown } | undefined = undefined,
): ReplicaCollection {
  const where = `${field.description.shape}.${field.name}`;
  const rules = { where, max: field.description.collection?.max as number, key: field.keyCodec, codecs: [field.codec] };
  const host: CollectionHost = {
    context: replica.context,
    entityOf: replica.entityOf,
    beforeRead: () => void liveRow(holder?.view ?? row.handle),
    beforeEdit() {
      if (editor.mayEdit(collection)) return;
      const advice = 'a client changes a collection only in the pull of a mapping, on an entity that it owns';
      throw new DeclarationError('collectionOutsideMapping', where, advice);
    },
    beforeOverflow() {
      const { model, fields } = row.table;
      const ownMax = model?.wire[fields.indexOf(field)]?.description.collection?.max ?? 0;
      if (ownMax > rules.max) throw new Unhandled(`on this server ${where} holds at most ${rules.max} entries`);
    },
    edited: () => editor.edited(row, field),
  };
  const $listeners = new Listeners<[Edit]>();
  const collection: ReplicaCollection = Object.assign(
    new (field.keyCodec ? TrackedDictionary : TrackedList)(rules, host),
    {
      $listeners,
      onChange(listener: (edit: Edit) => void) {
        if (holdsEntities(field.codec)) row.table.observe();
        return $listeners.add(listener);
      },
    },
  );
  return collection;
}

/** Whether these edits are a whole collection that says what this one holds already, as after a reconnection. */
export function restates(collection: Collection, edits: readonly Edit[]): boolean {
  if (edits[0]?.op !== 'clear' || edits.length !== collection.$size + 1) return edits.length === 0;
  return [...collection.$entries()].every(([key, value], i) => {
    const edit = edits[i + 1];
    return (
      'value' in edit &&
      edit.op === (collection instanceof TrackedList ? 'insert' : 'set') &&
      edit.key === key &&
      sameValue(edit.value, value)
    );
  });
}
