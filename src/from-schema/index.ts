import { DeclarationError } from '../codec/errors.ts';
import { typed } from '../codec/typed.ts';
import { demand, demandDefined } from '../shape/check-shape.ts';
import { builtInClash, isBuiltIn } from '../shape/members.ts';
import { type Archetype, archetype, mixin, type Shape, type ShapeOptions } from '../shape/shapes.ts';
import { Conversion } from './conversion.ts';
import { isSchemaClass } from './metadata.ts';
import type { Converted, FromSchemaOptions, PartKeys, PartOf } from './types.ts';

export type { FromSchemaOptions } from './types.ts';

/**
 * An archetype with the fields of a @colyseus/schema class, or with `extends` a mixin. By default it is reliable, and
 * only the server writes it.
 */
export function fromSchema<
  const Name extends string,
  Instance extends object,
  const Options extends FromSchemaOptions = Record<never, never>,
>(
  name: Name,
  schema: abstract new (...args: never) => Instance,
  options?: Options,
): Converted<Name, Instance, Options> {
  const given: FromSchemaOptions = options ?? {};
  const { omit, parts, defaults, fields: own, maxTextBytes = 1024, maxEntries = 1024, ...rest } = given;
  if (!isSchemaClass(schema))
    throw new DeclarationError('badOption', String(name), 'give fromSchema() a name, then a Schema class with fields');
  demandDefined(given, name);
  const { replicated = 'reliable', propagates = 'serverAuthoritative', saved } = rest;
  const shared: ShapeOptions = { replicated, propagates, ...(saved && { saved }) };
  const conversion = new Conversion(shared, maxTextBytes, maxEntries);
  const { problems } = conversion;
  if (isBuiltIn(name))
    problems.add(
      name,
      builtInClash(name, `fromSchema('${name}State', Class, { extends: [${name}] })`),
      'duplicateName',
    );
  let shape: Shape;
  if (!rest.extends) conversion.declarePart(schema, name, () => shape as Archetype);
  const fields = conversion.fieldsOf(name, [schema], given);
  if (conversion.hasParts && rest.clientCreates)
    problems.add(`${name}.clientCreates`, 'a client cannot create the entities that are its parts', 'badOption');
  problems.throwIfAny(name);
  const all = typed<never>({ ...rest, ...shared, fields });
  shape = rest.extends ? mixin(name, all) : archetype(name, all);
  return typed(shape);
}

/** The archetype of the entities that a converted shape holds in one field. */
export function partOf<Of extends Shape, Key extends PartKeys<Of>>(shape: Of, key: Key): PartOf<Of, Key> {
  const part = shape.field[key]?.definition.part;
  demand(part, 'badOption', `${shape.name}.${key}`, 'it holds no parts; name it in the option `parts`');
  return typed(part());
}
