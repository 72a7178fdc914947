import { str } from '../codec/bytes.ts';
import { bool } from '../codec/numbers.ts';
import { checkShape } from './check-shape.ts';
import { definitionOf, type FieldDefinition, type Fields, field } from './field.ts';
import type { MixinRule, ShapeRules } from './mistakes.ts';

export type Delivery = 'reliable' | 'unreliable';
export type Propagation = 'toEcsOnly' | 'toGameOnly' | 'both' | 'ownershipBased' | 'serverAuthoritative';
export type OwnershipTag = 'transferOnEnter' | 'transferOnLeave' | 'keepOwner';

/** A shape, or a shape and the prefix that the mixin's fields take. */
export type Prefixed<Of> = Of | readonly [Of, string];

export interface ShapeOptions {
  /** How its fields travel. `true` means reliable. Without it the shape is local. */
  readonly replicated?: Delivery | boolean;
  /** Who may write its fields. A replicated shape with fields must say. */
  readonly propagates?: Propagation;
  readonly fields?: Fields;
}

export interface MixinOptions extends ShapeOptions {
  /** Archetypes that get these fields, with no edit to them. */
  readonly extends?: readonly Prefixed<Archetype>[];
}

export interface ArchetypeOptions extends ShapeOptions {
  /** It has everything that its base has, and replicates as the base does unless it says otherwise. */
  readonly base?: Archetype;
  readonly includes?: readonly Prefixed<Mixin>[];
  /** Sent once, as it comes into view. A later write throws. */
  readonly static?: boolean;
  /** What happens to a player's entity as players come and go. */
  readonly ownership?: readonly OwnershipTag[];
  /** How many of these each client may create and hold at once. None by default. */
  readonly clientCreates?: number;
}

/** Names one field of one shape, wherever that shape is used and under whichever prefix. */
export interface FieldToken<Name extends string = string, Value = unknown, Of extends string = string> {
  readonly shape: Shape & { readonly name: Of };
  readonly name: Name;
  readonly definition: FieldDefinition;
  /** Never set: carries the value's type. */
  readonly '~value': Value;
}

export type FieldsOf<Options> = Options extends { fields: infer Declared extends Fields }
  ? Declared
  : Record<never, never>;
type Tokens<Name extends string, Declared extends Fields> = {
  readonly [Key in keyof Declared & string]: FieldToken<Key, Declared[Key]['~value'], Name>;
};

interface ShapeBase {
  readonly name: string;
  readonly delivery: Delivery | undefined;
  readonly field: Readonly<Record<string, FieldToken>>;
}
export interface Mixin extends ShapeBase {
  readonly kind: 'mixin';
  readonly options: MixinOptions;
}
export interface Archetype extends ShapeBase {
  readonly kind: 'archetype';
  readonly options: ArchetypeOptions;
}
export type Shape = Mixin | Archetype;

/** A shape with all that the compiler knows of it. */
export interface Declared<Kind, Name extends string, Options> {
  readonly kind: Kind;
  readonly name: Name;
  readonly delivery: Delivery | undefined;
  readonly options: Options;
  readonly field: Tokens<Name, FieldsOf<Options>>;
}

export type IsReplicated<Options> = Options extends { replicated: infer Flag }
  ? Flag extends false
    ? false
    : true
  : Options extends { base: { options: infer Base } }
    ? IsReplicated<Base>
    : false;

function declare(kind: Shape['kind'], name: string, options: ArchetypeOptions & MixinOptions): never {
  const { replicated = options.base?.delivery } = options;
  const delivery = replicated === true ? 'reliable' : replicated || undefined;
  const tokens: Record<string, FieldToken> = {};
  const shape = { kind, name, delivery, options: Object.freeze({ ...options }), field: tokens } as Shape;
  checkShape(shape);
  for (const [key, declared] of Object.entries(options.fields ?? {})) {
    tokens[key] = Object.freeze({ shape, name: key, definition: definitionOf(declared) }) as FieldToken;
  }
  Object.freeze(tokens);
  return Object.freeze(shape) as never;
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
  Array.isArray(entry) ? (entry as never) : [entry as Of, ''];
