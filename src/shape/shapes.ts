import { str } from '../codec/bytes.ts';
import { bool } from '../codec/numbers.ts';
import { typed } from '../codec/typed.ts';
import { checkShape } from './check-shape.ts';
import { definitionOf, field } from './field.ts';
import type { MixinRule, ShapeRules } from './mistakes.ts';
import type { ArchetypeOptions, Declared, FieldToken, MixinOptions, Prefixed, Shape } from './shape-types.ts';

export type * from './shape-types.ts';

function declare<Result>(kind: Shape['kind'], name: string, options: ArchetypeOptions & MixinOptions): Result {
  const { replicated = options.base?.delivery } = options;
  const delivery = replicated === true ? 'reliable' : replicated || undefined;
  const tokens: Record<string, FieldToken> = {};
  const shape = { kind, name, delivery, options: Object.freeze({ ...options }), field: tokens } as Shape;
  checkShape(shape);
  for (const [key, declared] of Object.entries(options.fields ?? {})) {
    tokens[key] = Object.freeze({ shape, name: key, definition: definitionOf(declared) }) as FieldToken;
  }
  Object.freeze(tokens);
  return typed(Object.freeze(shape));
}

/** A group of fields that archetypes include, or that extends them. */
export function mixin<const Name extends string, const Options extends MixinOptions>(
  name: Name,
  options: Options & NoInfer<ShapeRules<Options, MixinOptions> & MixinRule<Options>>,
): Declared<'mixin', Name, Options> {
  return declare('mixin', name, options);
}

/** A kind of entity. */
export function archetype<const Name extends string, const Options extends ArchetypeOptions = Record<never, never>>(
  name: Name,
  options?: Options & NoInfer<ShapeRules<Options, ArchetypeOptions>>,
): Declared<'archetype', Name, Options> {
  return declare('archetype', name, options ?? {});
}

/** One for each connection, owned by it. */
export const Player = archetype('Player', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { sessionId: field(str(64)).indexed(), connected: bool },
});

/** One for each player who is not a spectator, owned by that player. */
export const MainCharacter = archetype('MainCharacter', { replicated: 'reliable' });

export const splitPrefix = <Of extends Shape>(entry: Prefixed<Of>): readonly [Of, string] =>
  'kind' in entry ? [entry, ''] : entry;
