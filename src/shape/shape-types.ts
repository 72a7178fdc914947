// What a shape is, and the options that declare one. Nothing here exists at run time.
import type { FieldDefinition, Fields } from './field.ts';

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
  /** Whether it outlives the process. A mixin is saved with a saved archetype, and with a player only if it says so. */
  readonly saved?: boolean;
  /** The names that it has had. */
  readonly renamedFrom?: string | readonly string[];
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
export interface FieldToken<
  Name extends string = string,
  Value = unknown,
  Of extends string = string,
  Member = Record<Name, Value>,
> {
  readonly shape: Shape & { readonly name: Of };
  readonly name: Name;
  readonly definition: FieldDefinition;
  /** Never set: these carry the value's type, and an object with this one field that an editor can trace to it. */
  readonly '~value': Value;
  readonly '~member': Member;
}

export type FieldsOf<Options> = Options extends { fields: infer Declared extends Fields }
  ? Declared
  : Record<never, never>;
type Only<Declared extends Fields, Name> = {
  -readonly [Key in keyof Declared as Extract<Key, Name>]: Declared[Key]['~value'];
} & {};
type Tokens<Name extends string, Declared extends Fields> = {
  readonly [Key in keyof Declared]: FieldToken<Key & string, Declared[Key]['~value'], Name, Only<Declared, Key>>;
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
