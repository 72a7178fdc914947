// Infers a handle's members from declarations. Nothing here exists at run time.
import type { EntityMarker } from '../codec/references.ts';
import type { Field, Sent } from './field.ts';
import type { IsReplicated, MainCharacter, Player, Shape } from './shapes.ts';

type OptionsOf<Of> = Of extends { options: infer Options } ? Options : never;
type Listed<Options, Key extends string> = Options extends Record<Key, readonly (infer Item)[]> ? Item : never;
type Unprefixed<Link> = Link extends readonly [infer Of, string] ? Of : Link;
type PrefixOf<Link> = Link extends readonly [unknown, infer Prefix extends string] ? Prefix : '';
type NameOf<Of> = Of extends { name: infer Name } ? Name : never;
type WithPrefix<Prefix extends string, Name extends string> = Prefix extends '' ? Name : `${Prefix}${Capitalize<Name>}`;

type Lineage<Of> = Of extends { options: { base: infer Base } } ? Of | Lineage<Base> : Of;
type Included<Of> = Listed<OptionsOf<Lineage<Of>>, 'includes'>;

type Listing<Entries> = Entries[keyof Entries];
type ListedArchetypes<Entries> = Extract<Listing<Entries>, { kind: 'archetype' }>;
type Mixins<Entries> = Extract<Listing<Entries>, { kind: 'mixin' }> | Unprefixed<Included<ListedArchetypes<Entries>>>;
type Archetypes<Entries> =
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
export type ShapeNames<Entries, Of> = Parts<Entries, Of> extends Part<infer Each, unknown> ? NameOf<Each> : never;

type FieldEntry<Key extends string, Declared, Prefix extends string, Replicated> = {
  key: WithPrefix<Prefix, Key>;
  prefix: Prefix;
  value: Declared extends { '~value': infer Value } ? Value : never;
  seen: Declared extends Field<unknown, infer Seen> ? Seen : undefined;
  replicated: Replicated;
};
type PartEntries<Each> =
  Each extends Part<{ options: infer Options }, infer Prefix extends string>
    ? Options extends { fields: infer Declared }
      ? {
          [Key in keyof Declared & string]: FieldEntry<Key, Declared[Key], Prefix, IsReplicated<Options>>;
        }[keyof Declared & string]
      : never
    : never;
type FieldEntries<Entries, Of> = PartEntries<Parts<Entries, Of>>;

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
  replicated: true;
}
  ? Seen extends Sent<infer Name, infer As>
    ? Sent<Name extends '' ? Key : WithPrefix<Prefix, Name>, As>
    : Sent<Key, Value>
  : never;

/** The fields that clients are sent, by wire name. */
export type SentMembers<Entries, Projections, Of> =
  IsReplicated<OptionsOf<Of>> extends true
    ? [Extract<Projections, { of: NameOf<Of> }>] extends [never]
      ? ToRecord<Projected<FieldEntries<Entries, Of>>>
      : Extract<Projections, { of: NameOf<Of> }> extends { seen: infer Seen }
        ? ToRecord<Seen>
        : never
    : Record<never, never>;

/** The fields that each end keeps for itself. */
export type LocalMembers<Entries, Of> = ToRecord<
  Stored<
    IsReplicated<OptionsOf<Of>> extends true
      ? Extract<FieldEntries<Entries, Of>, { replicated: false }>
      : FieldEntries<Entries, Of>
  >
>;

type Having<Entries, Each, Name> = Each extends unknown
  ? Name extends ShapeNames<Entries, Each>
    ? Each
    : never
  : never;

/** An archetype itself, or each archetype in the catalog that has the mixin. */
export type ArchetypesWith<Entries, Of extends Shape> = Of extends { kind: 'archetype' }
  ? Of
  : Having<Entries, Archetypes<Entries>, Of['name']>;

/** A value with each entity marker in it replaced by one end's handle. */
export type WithHandles<Value, Handle> = Value extends EntityMarker
  ? Handle
  : Value extends Uint8Array | string | number | boolean | bigint | null | undefined
    ? Value
    : { [Key in keyof Value]: WithHandles<Value[Key], Handle> };

/** Shows an intersection as one object in an editor. */
export type Flat<Value> = { [Key in keyof Value]: Value[Key] } & {};
