import { misfit } from '../codec/errors.ts';
import {
  classOf,
  contentsOf,
  familyOf,
  isSchemaClass,
  type SchemaClass,
  type SchemaField,
  schemaFieldsOf,
} from './metadata.ts';
import type { Problems } from './problems.ts';

export interface FamilyField extends SchemaField {
  /** Only some subclasses have it. */
  readonly isExtra: boolean;
}

const NUMBER = /^(number|u?int\d+|float\d+)$/;
const isNumber = ({ type }: SchemaField): boolean => typeof type === 'string' && NUMBER.test(type);

function isAlike(a: SchemaField, b: SchemaField): boolean {
  const [one, other] = [contentsOf(a.type), contentsOf(b.type)];
  const isSameItem =
    one.item === other.item ||
    (typeof one.item === 'object' && JSON.stringify(one.item) === JSON.stringify(other.item));
  return one.container === other.container && isSameItem;
}

/** The fields of these classes together. The first is the base of the others. */
export function fieldsOfAll(classes: readonly SchemaClass[], where: string, problems: Problems): FamilyField[] {
  const all = new Map<string, FamilyField>();
  for (const schema of classes) {
    for (const declared of schemaFieldsOf(schema)) {
      const known = all.get(declared.name);
      // A modifier that any of them has holds for all, so that what one of them hides is never sent.
      const merged = { isExtra: schema !== classes[0], ...declared, ...known };
      if (known && !isAlike(known, declared)) {
        if (isNumber(known) && isNumber(declared)) merged.type = 'number';
        else problems.add(`${where}.${declared.name}`, 'subclasses give it different types');
      }
      all.set(declared.name, merged);
    }
  }
  return [...all.values()];
}

/** Whether a value of this class can be a struct: there is no collection anywhere in it, and it does not hold itself. */
export function isFlat(schema: SchemaClass, within: readonly SchemaClass[] = []): boolean {
  if (within.includes(schema)) return false;
  return familyOf(schema)
    .flatMap(schemaFieldsOf)
    .every(({ type }) => !contentsOf(type).container && (!isSchemaClass(type) || isFlat(type, [...within, schema])));
}

/** Returns a check that throws for a Schema instance which has a field beyond these, where that would be lost. */
export function refusingExtras(names: ReadonlySet<string>): (value: unknown, where: string) => void {
  const fitting = new WeakSet<SchemaClass>();
  return (value, where) => {
    const schema = classOf(value);
    if (!schema || fitting.has(schema)) return;
    const extra = schemaFieldsOf(schema).find(({ name }) => !names.has(name));
    if (extra) misfit(where, `a value with no "${extra.name}" (declare a subclass before fromSchema runs)`, value);
    fitting.add(schema);
  };
}
