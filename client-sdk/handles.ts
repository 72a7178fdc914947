// The types of a game's handles on a client. Nothing here exists at run time.
import type { Flat, Frozen } from '../src/codec/codec.ts';
import type { Game } from '../src/shape/catalog.ts';
import type {
  At,
  CommonHolderNames,
  Composition,
  Declaration,
  HolderNames,
  Index,
  IsOpen,
} from '../src/shape/composition.ts';
import type { DictionaryMarker, ListMarker, LocalMarker, OwnerMarker } from '../src/shape/markers.ts';
import type { FieldToken, MainCharacter, Player, Shape } from '../src/shape/shapes.ts';
import type {
  Branded,
  Family,
  FamilyMember,
  LocalMembers,
  SentMembers,
  ServerOnlyNames,
  WithHandles,
} from '../src/shape/types.ts';
import type { Dictionary, Edit, List, ReadonlyDictionary, ReadonlyList } from '../src/world/collections.ts';
import type { Unsubscribe } from '../src/world/listeners.ts';

type Builders<G extends Game> = Parameters<G['~projections']>[0];
type FieldNames<G extends Game, Of = Index<G['~shapes']>['archetypes']> = Of extends unknown
  ? keyof SentMembers<G['~shapes'], Builders<G>, Of> | keyof LocalMembers<G['~shapes'], Of>
  : never;

/** What every entity on a client has. Narrow it with `is`. It is a class so that a spread's type leaves these out. */
export declare abstract class AnyEntity<
  // biome-ignore lint/suspicious/noTsIgnore: it is shipped, and not every compiler reports the error
  /** @ts-ignore A game's entity is one of any part of that game too, which the compiler cannot prove. */
  out G extends Game,
> {
  /** The same number as on the server. */
  get netId(): number;
  /** False once it is deleted or out of view. Its fields then throw. */
  get exists(): boolean;
  get archetype(): { readonly name: string };
  /** Null when the server owns it, or its owner is out of view. */
  get owner(): Entity<G, typeof Player> | null;
  get isMine(): boolean;
  /** The entity that contains it. Null if there is none, or until that has arrived. */
  get parent(): FamilyMember<AnyEntity<G>, 'parent', FieldNames<G>>;
  /** A new array of what it contains directly and this client sees, in no set order. */
  get children(): FamilyMember<AnyEntity<G>, 'children', FieldNames<G>>;
  is<Of extends Shape>(shape: Of): this is Entity<G, Of>;
  /** Sets a replicated field, if its propagation lets this client. Returns whether it did. */
  override<Token extends FieldToken>(
    this: NoInfer<Branded<Token['shape']['name']>>,
    field: Token,
    value: Settable<G, Token['~value']>,
  ): boolean;
  toJSON(): Record<string, unknown>;
  /** Never set: carries the handle that a `codec.ref` to each shape reads as. */
  readonly '~named'?: EntitiesByName<G>;
}

/** An entity as a client with no shapes compiled in gets it. Its fields are there by name. */
export type DynamicEntity = AnyEntity<Game> & {
  readonly [field: string]: unknown;
  is(shape: string): boolean;
  override(field: string, value: unknown): boolean;
};

export interface ClientList<Item> extends ReadonlyList<Item> {
  /** Hears of each edit, once all of a frame's are made. */
  onChange(listener: (edit: Edit<number, Item>) => void): Unsubscribe;
}
export interface ClientDictionary<Key, Value> extends ReadonlyDictionary<Key, Value> {
  onChange(listener: (edit: Edit<Key, Value>) => void): Unsubscribe;
}

type Plain<G extends Game, Value> = Value extends bigint ? number : WithHandles<Frozen<Value>, AnyEntity<G>>;

/** A replicated value as a client reads it. `Hidden` is what an owner-only one may read as instead. */
export type ClientValue<G extends Game, Value, Hidden = undefined> = [Value] extends [OwnerMarker<infer Private>]
  ? ClientValue<G, Private> | Hidden
  : [Value] extends [ListMarker<infer Item>]
    ? ClientList<Plain<G, Item>>
    : [Value] extends [DictionaryMarker<infer Key, infer Entry>]
      ? ClientDictionary<Key, Plain<G, Entry>>
      : Plain<G, Value>;

/** A collection as a mapping's pull gets it. */
export type EditableCollection<G extends Game, Value> = [Value] extends [ListMarker<infer Item>]
  ? List<Plain<G, Item>>
  : [Value] extends [DictionaryMarker<infer Key, infer Entry>]
    ? Dictionary<Key, Plain<G, Entry>>
    : never;

/** What a client may give a field: nothing at all for a collection. */
export type Settable<G extends Game, Value> = [EditableCollection<G, Value>] extends [never] ? Plain<G, Value> : never;

type LocalValue<G extends Game, Value> = [Value] extends [LocalMarker<infer Local>]
  ? Local
  : WithHandles<Value, AnyEntity<G>>;

type Fields<G extends Game, Sent, Locals, Hidden> = {
  readonly [Key in keyof Sent]: ClientValue<G, Sent[Key], Hidden>;
} & { -readonly [Key in keyof Locals]: LocalValue<G, Locals[Key]> } & Family<AnyEntity<G>, keyof Sent | keyof Locals>;

type MembersOf<G extends Game, Shapes, Projections, Of, Hidden> = Branded<Composition<Shapes, Of>['names']> &
  Fields<G, SentMembers<Shapes, Projections, Of>, LocalMembers<Shapes, Of>, Hidden>;
type MembersNamed<G extends Game, Name, Hidden> = MembersOf<
  G,
  G['~shapes'],
  Builders<G>,
  At<G['~shapes'], Name>,
  Hidden
>;

/** The handle to the archetype of this name, as an editor shows it. */
export type ClientEntity<G extends Game, Name> = MembersNamed<G, Name, undefined> & AnyEntity<G>;
/** The same for an entity of this client's own, whose owner-only fields are there. */
export type OwnEntity<G extends Game, Name> = MembersNamed<G, Name, never> & AnyEntity<G>;

/** Code that knows a game only in part cannot know its builders, and goes by the shapes. */
type ProjectionsOf<G extends Game, Shapes> = IsOpen<Shapes> extends true ? never : Builders<G>;
type EachNamed<G extends Game, Name, Hidden> = Name extends unknown
  ? [Hidden] extends [never]
    ? OwnEntity<G, Name>
    : ClientEntity<G, Name>
  : never;
type HandleOf<G extends Game, Shapes, Of, Hidden> = Of extends { name: infer Name }
  ? [HolderNames<Shapes, Name>] extends [never]
    ? Flat<MembersOf<G, Shapes, ProjectionsOf<G, Shapes>, Declaration<Shapes, Of>, Hidden>> & AnyEntity<G>
    : EachNamed<G, HolderNames<Shapes, Name>, Hidden>
  : DynamicEntity;
type Combined<G extends Game, Shapes, List> = List extends readonly [infer First, ...infer Rest]
  ? HandleOf<G, Shapes, First, undefined> & Combined<G, Shapes, Rest>
  : unknown;
type HandleWithAll<G extends Game, Shapes, List> = List extends readonly string[]
  ? DynamicEntity
  : List extends readonly [infer Only]
    ? HandleOf<G, Shapes, Only, undefined>
    : [CommonHolderNames<Shapes, List>] extends [never]
      ? Combined<G, Shapes, List>
      : EachNamed<G, CommonHolderNames<Shapes, List>, undefined>;

type InitialValue<G extends Game, Value> = [Value] extends [OwnerMarker<infer Private>]
  ? InitialValue<G, Private>
  : [Value] extends [ListMarker<infer Item>]
    ? Iterable<Plain<G, Item>>
    : [Value] extends [DictionaryMarker<infer Key, infer Entry>]
      ? Iterable<readonly [Key, Plain<G, Entry>]>
      : Plain<G, Value>;

type InitialValues<G extends Game, Sent, Locals, ServerOnly> = {
  -readonly [Key in keyof Sent as Exclude<Key, ServerOnly>]?: InitialValue<G, Sent[Key]>;
} & { -readonly [Key in keyof Locals]?: LocalValue<G, Locals[Key]> };
type ValuesOfEach<G extends Game, Shapes, Of> = Of extends unknown
  ? Flat<
      InitialValues<
        G,
        SentMembers<Shapes, ProjectionsOf<G, Shapes>, Of>,
        LocalMembers<Shapes, Of>,
        ServerOnlyNames<Shapes, Of>
      >
    >
  : never;
type ValuesOf<G extends Game, Shapes, Of> = Of extends { name: infer Name }
  ? ValuesOfEach<G, Shapes, [HolderNames<Shapes, Name>] extends [never] ? Of : At<Shapes, HolderNames<Shapes, Name>>>
  : never;

interface ShapeTypes<in out G extends Game, in out Shapes, in out Of> {
  entity: HandleOf<G, Shapes, Of, undefined>;
  own: HandleOf<G, Shapes, Of, never>;
  named: { readonly [Name in keyof Shapes]: Entity<G, Shape & { name: Name }> };
  withAll: HandleWithAll<G, Shapes, Of>;
  values: ValuesOf<G, Shapes, Of>;
}
/** Where `G` is a type parameter, the compiler reads and writes a member of this as if `G` had only its constraint's shapes. */
type TypesOf<G extends Game, Of, Shapes = G['~shapes']> = Shapes extends unknown ? ShapeTypes<G, Shapes, Of> : never;

/** A client's handle to an entity that has this shape. Owner-only fields are undefined on others' entities. */
export type Entity<G extends Game, Of extends Shape | string> = TypesOf<G, Of>['entity'];
export type OwnPlayer<G extends Game> = TypesOf<G, typeof Player>['own'];
export type OwnCharacter<G extends Game> = TypesOf<G, typeof MainCharacter>['own'];

export type EntityWithAll<G extends Game, List> = TypesOf<G, List>['withAll'];

/** The first values of an entity that a client creates. */
export type Values<G extends Game, Of extends Shape> = TypesOf<G, Of>['values'];

/** What a `codec.ref` to each shape reads as. */
export type EntitiesByName<G extends Game> = TypesOf<G, unknown>['named'];
