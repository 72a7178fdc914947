// Infers a handle's members from declarations. Nothing here exists at run time.
import type { EntityMarker } from '../codec/references.ts';
import type { CollectionMarker, Known, Sent } from './markers.ts';
import type { IsReplicated, MainCharacter, Player, Shape } from './shapes.ts';

type OptionsOf<Of> = Of extends { options: infer Options } ? Options : never;
type Listed<Options, Key extends string> = Options extends Record<Key, readonly (infer Item)[]> ? Item : never;
type Unprefixed<Link> = Link extends readonly [infer Of, string] ? Of : Link;
type PrefixOf<Link> = Link extends readonly [unknown, infer Prefix extends string] ? Prefix : '';
export type NameOf<Of> = Of extends { name: infer Name } ? Name : never;
export type WithPrefix<Prefix extends string, Name extends string> = Prefix extends ''
  ? Name
  : `${Prefix}${Capitalize<Name>}`;

type Lineage<Of> = Of extends { options: { base: infer Base } } ? Of | Lineage<Base> : Of;
type Included<Of> = Listed<OptionsOf<Lineage<Of>>, 'includes'>;

type Listing<Entries> = Entries[keyof Entries];
type ListedArchetypes<Entries> = Extract<Listing<Entries>, { kind: 'archetype' }>;
type Mixins<Entries> = Extract<Listing<Entries>, { kind: 'mixin' }> | Unprefixed<Included<ListedArchetypes<Entries>>>;
export type Archetypes<Entries> =
  | Lineage<ListedArchetypes<Entries> | Unprefixed<Listed<OptionsOf<Mixins<Entries>>, 'extends'>>>
  | typeof Player
  | typeof MainCharacter;

interface Part<Of, Prefix> {
  shape: Of;
  prefix: Prefix;
}
type LinkParts<Link> = Link extends unknown ? Part<Unprefixed<Link>, PrefixOf<Link>> : never;
type Extending<Mixin, Link, Targets> = Link extends unknown
  ? NameOf<Unprefixed<Link>> extends Targets
    ? Part<Mixin, PrefixOf<Link>>
    : never
  : never;
type ExtensionParts<Mixin, Targets> = Mixin extends unknown
  ? Extending<Mixin, Listed<OptionsOf<Mixin>, 'extends'>, Targets>
  : never;

/** Each shape that an archetype is made of, with its prefix. */
type Parts<Entries, Of> = LinkParts<Lineage<Of> | Included<Of>> | ExtensionParts<Mixins<Entries>, NameOf<Lineage<Of>>>;

/** The names of the shapes that an archetype is made of. */
export type ShapeNames<Entries, Of> = NameOf<(Parts<Entries, Of> & Part<unknown, unknown>)['shape']> & string;

/** Tells apart archetypes that have the same fields, so that `is` narrows both of its branches. */
export type Branded<Names extends string> = {
  /** Never set: carries the names of its shapes. */
  readonly '~shapes': { [Name in Names]: true };
};

type FieldEntry<Name extends string, Options, Key extends string, Declared, Prefix extends string> = {
  key: WithPrefix<Prefix, Key>;
  from: `${Name}.${Key}`;
  prefix: Prefix;
  value: Declared extends { '~value': infer Value } ? Value : never;
  seen: Declared extends { '~seen': infer Seen } ? Seen : undefined;
  facts: Declared extends { '~facts': infer Facts } ? Facts : never;
  replicated: IsReplicated<Options>;
  propagates: Options extends { propagates: infer Propagates } ? Propagates : undefined;
};
type PartEntries<Each> =
  Each extends Part<{ name: infer Name extends string; options: infer Options }, infer Prefix extends string>
    ? Options extends { fields: infer Declared }
      ? {
          [Key in keyof Declared & string]: FieldEntry<Name, Options, Key, Declared[Key], Prefix>;
        }[keyof Declared & string]
      : never
    : never;
export type FieldEntries<Entries, Of> = PartEntries<Parts<Entries, Of>>;

type Stored<Entry> = Entry extends { key: infer Name extends string; value: infer Value }
  ? [Value] extends [never]
    ? never
    : Sent<Name, Value>
  : never;
type ToRecord<Each> = { [One in Each & Sent<string, unknown> as One['name']]: One['value'] };

/** An archetype's stored fields by name, with markers still in their types. */
export type DeclaredMembers<Entries, Of> = ToRecord<Stored<FieldEntries<Entries, Of>>>;

type Projected<Entry> = Entry extends {
  key: infer Key extends string;
  prefix: infer Prefix extends string;
  value: infer Value;
  seen: infer Seen;
  facts: infer Facts;
  replicated: true;
}
  ? Seen extends Sent<infer Name, infer As>
    ? Sent<Name extends '' ? Key : WithPrefix<Prefix, Name>, As>
    : 'velocity' extends Known<Facts>
      ? never
      : Sent<Key, Value>
  : never;

/** The nearest builder in the lineage stands for all of its archetype's fields. The rest keep their inline form. */
type SentFrom<Entries, Projections, Of, All> = [Extract<Projections, { of: NameOf<Of> }>] extends [never]
  ? Of extends { options: { base: infer Base } }
    ? SentFrom<Entries, Projections, Base, All>
    : Projected<All>
  :
      | (Extract<Projections, { of: NameOf<Of> }> & { seen: unknown })['seen']
      | Projected<Exclude<All, FieldEntries<Entries, Of>>>;

/** The fields that clients are sent, by wire name. */
export type SentMembers<Entries, Projections, Of> =
  IsReplicated<OptionsOf<Of>> extends true
    ? ToRecord<SentFrom<Entries, Projections, Of, FieldEntries<Entries, Of>>>
    : Record<never, never>;

/** The wire names that a client may not give an entity that it creates. */
export type ServerOnlyNames<Entries, Of> = NameOf<
  Projected<Extract<FieldEntries<Entries, Of>, { propagates: 'serverAuthoritative' }>>
>;

type IsStatic<Options> = Options extends { static: infer Flag }
  ? Flag
  : Options extends { base: { options: infer Base } }
    ? IsStatic<Base>
    : false;

/** The fields that keep the values that `create` gave them. */
export type StaticNames<Entries, Of> = IsStatic<OptionsOf<Of>> | IsReplicated<OptionsOf<Of>> extends true
  ? NameOf<Stored<Extract<FieldEntries<Entries, Of>, { replicated: true }>>>
  : never;

/** The fields that each end keeps for itself. */
export type LocalMembers<Entries, Of> = ToRecord<
  Stored<
    IsReplicated<OptionsOf<Of>> extends true
      ? Extract<FieldEntries<Entries, Of>, { replicated: false }>
      : Exclude<FieldEntries<Entries, Of>, { value: CollectionMarker }>
  >
>;

type Having<Entries, Each, Name> = Each extends unknown
  ? Name extends ShapeNames<Entries, Each>
    ? Each
    : never
  : never;

/** A field's token knows its shape only by name. */
type Named<Entries, Name> =
  Name extends NameOf<Archetypes<Entries>>
    ? Extract<Archetypes<Entries>, { name: Name }>
    : Having<Entries, Archetypes<Entries>, Name>;

/** An archetype itself, or each archetype in the catalog that has the mixin. */
export type ArchetypesWith<Entries, Of extends Shape> = [Of] extends [{ kind: 'archetype' }]
  ? Of
  : Named<Entries, Of['name']>;

/** What containment gives a handle. A field that has one of these names hides the member. */
export interface Family<Handle> {
  readonly parent: Handle | null;
  readonly children: readonly Handle[];
}

/** A member of `Family` on a handle of any archetype, where `Taken` is the names of all fields. */
export type FamilyMember<Handle, Name extends keyof Family<Handle>, Taken> = Name extends Taken
  ? unknown
  : Family<Handle>[Name];

/** The name of every shape in a catalog. */
export type AllShapeNames<Entries> = NameOf<Archetypes<Entries> | Mixins<Entries>> & string;

type HandleNamed<Handle, Name> = Handle extends { readonly '~named'?: infer ByName }
  ? Name extends keyof ByName
    ? string extends Name
      ? Handle
      : ByName[Name]
    : Handle
  : Handle;

/** A value with each entity marker in it replaced by one end's handle. */
export type WithHandles<Value, Handle> =
  Value extends EntityMarker<infer Name>
    ? HandleNamed<Handle, Name>
    : Value extends
          | Uint8Array
          | Date
          | ((...args: never[]) => unknown)
          | string
          | number
          | boolean
          | bigint
          | null
          | undefined
      ? Value
      : { [Key in keyof Value]: WithHandles<Value[Key], Handle> };
