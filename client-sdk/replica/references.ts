// Fields keep net ids. What one reads as changes when its entity comes or goes, though nothing wrote to it, and an
// entity's id changes once when the room confirms it. The holders are searched for then, so that decoding a write
// has nothing to keep up to date.
import { loadValue } from '../../src/codec/codec.ts';
import { renamed } from '../../src/codec/references.ts';
import { Collection } from '../../src/world/collections.ts';
import type { Replica } from './replica.ts';
import type { ReferenceField, Row, Table } from './row.ts';
import { storedValue } from './values.ts';

/** `key` is that of the entry, for a collection. */
type Found = (row: Row, field: ReferenceField, stored: unknown, key: unknown) => void;

/** Finds each value in these tables that holds one of these net ids. */
export function findReferences(
  replica: Replica,
  tables: readonly Table[],
  netIds: { has(netId: number): boolean },
  found: Found,
): void {
  let holds = false;
  const test = (netId: number): unknown => (holds ||= netIds.has(netId));
  const search: Found = (row, field, stored, key) => {
    holds = false;
    if (stored !== undefined) loadValue(field.codec, stored, test);
    if (holds) found(row, field, stored, key);
  };
  for (const { references, roster } of tables) {
    for (const field of references) {
      for (const handle of roster.entries) {
        if (!handle) continue;
        const row = handle.$row;
        const stored = field.layout ? storedValue(replica, row, field.layout) : row.locals?.[field.name];
        if (stored instanceof Collection) for (const [key, entry] of stored.$entries()) search(row, field, entry, key);
        else search(row, field, stored, undefined);
      }
    }
  }
}

/** Puts confirmed net ids in place of provisional ones, wherever this client has stored those. */
export function renameReferences(replica: Replica, confirmed: ReadonlyMap<number, number>): void {
  findReferences(replica, replica.tables, confirmed, (row, { name, codec, layout }, stored, key) => {
    const value = renamed(codec, stored, (netId) => confirmed.get(netId) ?? netId);
    if (!layout) (row.locals ??= {})[name] = value;
    else if (layout.kind === 'collection') (row.objects[layout.at] as Collection).$apply({ op: 'set', key, value });
    else row.override(layout, value);
  });
}
