import { formerNamesOf } from '../../shape/check-shape.ts';
import type { Member } from '../../shape/members.ts';
import type { Column } from '../../world/columns.ts';
import type { Table } from '../../world/table.ts';
import type { Rename } from './image.ts';
import { formerFieldNames } from './stored-fields.ts';

/** What one of an image's archetypes is in this catalog. */
export interface Match {
  readonly table: Table;
  /** By a name that the image may have for it. */
  readonly columns: ReadonlyMap<string, Column>;
  /** One of those can refer to entities. */
  readonly refers: boolean;
  /** How many columns there are that cannot, and that can. */
  readonly counts: readonly [plain: number, referring: number];
}

interface Named<Value> {
  readonly value: Value;
  readonly name: string;
  readonly former: readonly string[];
}

/** A declared name comes first, then a former one, and then one that a later catalog has renamed either to. */
function byAnyName<Value>(declared: readonly Named<Value>[], later: readonly Named<unknown>[]): Map<string, Value> {
  const found = new Map(declared.map(({ name, value }) => [name, value]));
  for (const { former, value } of declared) for (const name of former) if (!found.has(name)) found.set(name, value);
  for (const { name, former } of later) {
    const known = former.find((each) => found.has(each));
    if (known !== undefined && !found.has(name)) found.set(name, found.get(known) as Value);
  }
  return found;
}

/** Finds an image's archetypes and fields in a catalog that may be older or newer than the image. */
export class Matching {
  private readonly matches = new Map<string, Match>();

  /** `columnsOf` gives undefined for a table that takes no entities from this image. */
  constructor(
    tables: readonly Table[],
    renames: readonly Rename[],
    columnsOf: (table: Table) => readonly Column[] | undefined,
  ) {
    const archetypes = byAnyName(
      tables.map((value) => ({
        value,
        name: value.plan.model.name,
        former: formerNamesOf(value.plan.model.archetype),
      })),
      renames.flatMap(({ archetype, field, from }) => (field ? [] : { value: null, name: archetype, former: from })),
    );
    for (const [name, table] of archetypes) {
      const columns = columnsOf(table);
      if (!columns) continue;
      const declared = columns.map((value) => ({
        value,
        name: value.name,
        former: formerFieldNames(value.member as Member),
      }));
      const later = renames.flatMap(({ archetype, field, from }) =>
        field && archetypes.get(archetype) === table ? { value: null, name: field, former: from } : [],
      );
      const referring = columns.filter(({ refers }) => refers).length;
      this.matches.set(name, {
        table,
        columns: byAnyName(declared, later),
        refers: referring > 0,
        counts: [columns.length - referring, referring],
      });
    }
  }

  of(archetype: string): Match | undefined {
    return this.matches.get(archetype);
  }
}
