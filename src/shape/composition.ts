// Works out which shapes each archetype is made of. Nothing here exists at run time.
//
// What is asked often is a member of an interface, which the compiler works out when it is first read and then keeps.
// It does not keep the keys of a mapped type that has `as`, but finds them again at each `keyof`. `Flat` makes it.
import type { Flat } from '../codec/codec.ts';
import type { Part } from './part.ts';
import type { MainCharacter, Player } from './shapes.ts';

export type NameOf<Of> = Of extends { name: infer Name extends string } ? Name : never;
/** False for a name that was made at run time. */
export type IsLiteral<Name extends string> = Record<never, never> extends Record<Name, true> ? false : true;
/** A member of a record, or `never`. */
export type At<Table, Key> = Key extends keyof Table ? Table[Key] : never;

type Links<Of, Key extends string> = Of extends { options: Record<Key, readonly (infer Link)[]> } ? Link : never;
type Unprefixed<Link> = Link extends { 0: infer Of } ? Of : Link;
type PrefixOf<Link> = Link extends { 1: infer Prefix extends string } ? Prefix : '';
export type BaseOf<Of> = Of extends { options: { base: infer Base } } ? Base : never;
type Lineage<Of> = Of extends unknown ? Of | Lineage<BaseOf<Of>> : never;
type OfKind<Each, Kind> = Extract<Each, { kind: Kind }>;

type WithMixins<Archetypes, Mixins> =
  Mixins | Lineage<Archetypes | Unprefixed<Links<Mixins, 'extends'>>> | typeof Player | typeof MainCharacter;
type Reached<Listed, Archetypes = OfKind<Listed, 'archetype'> | Links<Listed, '~parts'>> = WithMixins<
  Archetypes,
  OfKind<Listed, 'mixin'> | Unprefixed<Links<Lineage<Archetypes>, 'includes'>>
>;
type KeyOf<Name extends string> = Name extends unknown ? (IsLiteral<Name> extends true ? Name : '') : never;

/** All the shapes that a catalog's entries lead to, by name. Those with no literal name are together under `''`. */
export type ShapesOf<Entries> = Flat<{ [Of in Reached<Entries[keyof Entries]> as KeyOf<NameOf<Of>>]: Of }>;

/** Among the shapes of a game that is known only in part, as it is to a package. */
export interface AndOthers {
  readonly '~others'?: never;
}
export type IsOpen<Shapes> = unknown extends Shapes ? true : '~others' extends keyof Shapes ? true : false;

type Grouped<Pairs extends { key: string; value: unknown }> = Flat<{ [Pair in Pairs as Pair['key']]: Pair['value'] }>;
type Extension<Mixin, Link> = Link extends unknown
  ? { key: KeyOf<NameOf<Unprefixed<Link>>>; value: Part<Mixin, PrefixOf<Link>> }
  : never;
type Extensions<Mixin> = Mixin extends unknown ? Extension<Mixin, Links<Mixin, 'extends'>> : never;
type Holdings<Shapes, Name> = Name extends keyof Shapes
  ? { key: Composition<Shapes, Shapes[Name]>['names']; value: Name }
  : never;
type PrefixedIn<Link> = Link extends { 0: infer Mixin } ? NameOf<Mixin> : never;
type PrefixedBy<Mixin> = Mixin extends unknown
  ? [PrefixedIn<Links<Mixin, 'extends'>>] extends [never]
    ? never
    : NameOf<Mixin>
  : never;

/** One catalog's shapes, arranged so that no question about one of them goes through all the others. */
export interface Index<Shapes> {
  archetypes: unknown extends Shapes ? typeof Player | typeof MainCharacter : OfKind<Shapes[keyof Shapes], 'archetype'>;
  archetypeNames: Exclude<KeyOf<NameOf<Index<Shapes>['archetypes']>>, ''>;
  /** The parts that mixins add to an archetype, by its name. */
  extensions: Grouped<Extensions<OfKind<Shapes[keyof Shapes], 'mixin'>>>;
  /** The names of the archetypes that have a shape, by its name. */
  holders: Grouped<Holdings<Shapes, Index<Shapes>['archetypeNames']>>;
  /** The names of the mixins that some archetype has under a prefix. */
  prefixed: PrefixedIn<Links<Index<Shapes>['archetypes'], 'includes'>> | PrefixedBy<Shapes[keyof Shapes]>;
}

type Included<Link> = Link extends unknown ? Part<Unprefixed<Link>, PrefixOf<Link>> : never;
type PartsOf<Shapes, Of> = Of extends unknown
  ?
      | Part<Of, ''>
      | Included<Links<Of, 'includes'>>
      | At<Index<Shapes>['extensions'], Exclude<KeyOf<NameOf<Of>>, ''>>
      | PartsOf<Shapes, BaseOf<Of>>
  : never;

export interface Composition<Shapes, Of> {
  /** Each shape that it is made of, with its prefix. A mixin alone is its own one part. */
  parts: PartsOf<Shapes, Of>;
  names: At<Composition<Shapes, Of>['parts'], 'name'> & string;
}

/** An archetype's own name, or those of the archetypes that have a mixin. None unless the catalog is known to have it. */
export type HolderNames<Shapes, Name> =
  IsOpen<Shapes> extends true
    ? never
    : At<Shapes, Name> extends { kind: 'archetype' }
      ? Name & Index<Shapes>['archetypeNames']
      : string extends Name
        ? never
        : At<Index<Shapes>['holders'], Name>;

/** The names of the archetypes that have every shape in a list. */
export type CommonHolderNames<Shapes, List> = List extends readonly [infer First, ...infer Rest]
  ? [HolderNames<Shapes, NameOf<First>>] extends [never]
    ? never
    : At<Index<Shapes>['holders'], NameOf<First>> & CommonHolderNames<Shapes, Rest>
  : unknown;

/** A field's token, and a reference, know their shape only by name. */
export type Declaration<Shapes, Of> =
  string extends NameOf<Of> ? Of : NameOf<Of> extends keyof Shapes ? Shapes[NameOf<Of>] : Of;
