import { type Codec, someCodec } from '../codec/codec.ts';
import { isIdentifier } from '../codec/composites.ts';
import { type DeclarationCode, DeclarationError } from '../codec/errors.ts';
import { isRotation } from '../codec/rotation.ts';
import { definitionOf, type FieldDefinition } from './field.ts';
import { isSchema } from './schema.ts';
import type { Archetype, Shape } from './shape-types.ts';

const SHARED_OPTIONS = ['replicated', 'propagates', 'fields', 'saved', 'renamedFrom'];
const OPTIONS = { mixin: ['extends'], archetype: ['base', 'includes', 'static', 'ownership', 'clientCreates'] };
export const PROPAGATIONS = ['toEcsOnly', 'toGameOnly', 'both', 'ownershipBased', 'serverAuthoritative'];
const TAGS = ['transferOnEnter', 'transferOnLeave', 'keepOwner'];

export function demand(holds: unknown, code: DeclarationCode, where: string, advice: string): asserts holds {
  if (!holds) throw new DeclarationError(code, where, advice);
}

export function demandName(name: unknown, where: string): void {
  demand(isIdentifier(name), 'badName', where, 'a name is a letter, then up to 63 letters, digits or underscores');
}

/** These narrow who sees, sends or owns something. */
const NARROWING = ['roles', 'owns', 'owner', 'team', 'ownership', 'omit'];

/** A lookup that failed must not pass for an option that was left out, which would mean everyone. */
export function demandDefined(options: object, where: string): void {
  for (const [key, value] of Object.entries(options))
    demand(
      value != null || !NARROWING.includes(key),
      'badOption',
      where,
      `"${key}" is ${value}; give it a value, or leave it out`,
    );
}

export function demandKnownOptions(options: object, known: readonly string[], where: string): void {
  demandDefined(options, where);
  for (const key of Object.keys(options)) {
    demand(known.includes(key), 'badOption', where, `there is no option "${key}"; use ${known.join(', ')}`);
  }
}

export const formerNamesOf = ({ options }: Shape): string[] => [options.renamedFrom ?? []].flat();

/** The checks that need only the shape itself. The catalog makes those that need its neighbours. */
export function checkShape(shape: Shape): void {
  const { name, kind, delivery, options } = shape;
  demandName(name, String(name));
  const other = kind === 'mixin' ? 'archetype' : 'mixin';
  for (const key of OPTIONS[other]) {
    demand(!(key in options), 'misplacedOption', name, `"${key}" is for ${other}s; remove it, or use ${other}()`);
  }
  demandKnownOptions(options, [...SHARED_OPTIONS, ...OPTIONS[kind]], name);
  const knownDelivery = [undefined, 'reliable', 'unreliable'].includes(delivery);
  demand(knownDelivery, 'badOption', name, `replicated is 'reliable', 'unreliable' or false`);
  demand(!('saved' in options) || typeof options.saved === 'boolean', 'badOption', name, 'saved is true or false');
  for (const former of formerNamesOf(shape)) demandName(former, `${name}.renamedFrom`);

  const fields = Object.entries(options.fields ?? {});
  const empty = kind === 'mixin' && delivery && fields.length === 0;
  demand(!empty, 'emptyMixin', name, 'a replicated mixin has nothing to send; give it fields, or remove `replicated`');
  if (delivery && fields.length > 0) {
    const choices = PROPAGATIONS.join(', ');
    demand(options.propagates, 'missingPropagation', name, `say who may write it, with propagates: one of ${choices}`);
    demand(PROPAGATIONS.includes(options.propagates), 'badOption', name, `propagates is one of ${choices}`);
  } else {
    demand(!options.propagates, 'needlessPropagation', name, 'it sends no fields of its own; remove `propagates`');
  }
  for (const [key, declared] of fields) {
    demandName(key, `${name}.${key}`);
    checkField(definitionOf(declared), `${name}.${key}`, delivery !== undefined);
  }
  if (shape.kind === 'archetype') checkArchetype(shape);
  else checkLinks(shape.options.extends, 'archetype', `${name}.extends`);
}

function checkLinks(links: readonly unknown[] = [], kind: Shape['kind'], where: string): void {
  demand(Array.isArray(links), 'badOption', where, `give a list of ${kind}s`);
  for (const link of links) {
    const [shape, prefix] = Array.isArray(link) ? link : [link];
    demand(shape?.kind === kind, 'misplacedOption', where, `each entry is ${kind} or [${kind}, prefix]`);
    if (Array.isArray(link)) demandName(prefix, where);
  }
}

function checkArchetype({ name, options, delivery }: Archetype): void {
  demand([undefined, true, false].includes(options.static), 'badOption', name, 'static is true or false');
  const { base, includes, ownership = [], clientCreates = 0 } = options;
  checkLinks(includes, 'mixin', `${name}.includes`);
  demand(!('base' in options) || base?.kind === 'archetype', 'misplacedOption', name, 'base must be an archetype');
  const builtIn = base?.name === 'Player' || base?.name === 'MainCharacter';
  demand(!builtIn, 'badOption', name, `only the room makes a ${base?.name}; add to it with a mixin that extends it`);
  const knownTags = Array.isArray(ownership) && ownership.every((tag) => TAGS.includes(tag));
  demand(knownTags, 'badOption', name, `ownership is a list of ${TAGS.join(', ')}`);
  demand(Number.isInteger(clientCreates) && clientCreates >= 0, 'badOption', name, 'clientCreates is a whole number');
  demand(delivery || clientCreates === 0, 'badOption', name, 'clientCreates needs a replicated archetype');
}

const quantizes = (codec: Codec): boolean => {
  const { lane } = codec.is;
  return isRotation(codec) || lane === 'position' || (!!lane && lane.form !== 'integer' && lane.form !== 'float');
};

function checkField(definition: FieldDefinition | undefined, where: string, replicated: boolean): void {
  const hint = 'use a codec, listOf() or dictionaryOf(), or keep it in local() on a shape that is not replicated';
  demand(
    definition && !(replicated && definition.kind === 'local' && !definition.notSent),
    'unsendable',
    where,
    `cannot be sent; ${hint}`,
  );
  const { codec, collection, projections, notSent, bigint, indexed, threshold } = definition;
  if (bigint) {
    const integer = typeof codec?.is.lane === 'object' && codec.is.lane.form === 'integer';
    demand(integer && !collection && !codec.is.axes, 'codecMismatch', where, 'a bigint needs an integer codec');
  }
  const comparable = !collection && definition.kind !== 'computed' && !codec?.is.axes && !codec?.is.parts;
  const bytes = codec?.kind === 'blob' || codec?.kind === 'bytes';
  demand(!indexed || (comparable && !bytes), 'badOption', where, 'only a single number, string or entity is indexed');
  demand(!(notSent && projections), 'badOption', where, 'notSent() contradicts its other projection; keep one');
  const thresholded = !notSent && (projections?.some(({ kind }) => kind === 'plain' || kind === 'computed') ?? true);
  demand(threshold === undefined || thresholded, 'badOption', where, 'threshold() needs the value itself to be sent');
  demand(!definition.schema || isSchema(definition.schema), 'badOption', where, 'check() takes a zod schema');
  for (const former of definition.formerNames ?? []) demandName(former, `${where}.renamedFrom`);
  const migrates = !('migrate' in definition) || typeof definition.migrate === 'function';
  demand(migrates, 'badOption', where, 'migrate() takes a function');
  if (replicated) return;

  const replicate = 'or replicate the shape';
  demand(!collection, 'localCollection', where, `use a plain Array or Map in local(), ${replicate}`);
  if (codec) {
    const interns = someCodec(codec, ({ kind }) => kind === 'interned');
    demand(!interns, 'localInterning', where, `nothing is sent, so use codec.str, ${replicate}`);
    demand(!someCodec(codec, quantizes), 'localQuantizing', where, `nothing is sent, so use codec.f64, ${replicate}`);
  }
  demand(!projections && threshold === undefined, 'localProjection', where, `remove the projection, ${replicate}`);
}
