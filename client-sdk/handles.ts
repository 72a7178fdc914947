// The types of a game's handles on a client. Nothing here exists at run time.
import type { Flat, Frozen } from '../src/codec/codec.ts';
import type { Game } from '../src/shape/catalog.ts';
import type { DictionaryMarker, ListMarker, LocalMarker, OwnerMarker } from '../src/shape/markers.ts';
import type { FieldToken, MainCharacter, Player, Shape } from '../src/shape/shapes.ts';
import type {
  AllShapeNames,
  Archetypes,
  ArchetypesWith,
  Branded,
  Family,
  FamilyMember,
  LocalMembers,
  SentMembers,
  ServerOnlyNames,
  ShapeNames,
  WithHandles,
} from '../src/shape/types.ts';
import type { Dictionary, Edit, List, ReadonlyDictionary, ReadonlyList } from '../src/world/collections.ts';
import type { Unsubscribe } from '../src/world/listeners.ts';

type FieldNames<G extends Game, Of = Archetypes<G['~entries']>> = Of extends unknown
  ? keyof Sent<G, Of> | keyof Locals<G, Of>
  : never;

/** What every entity on a client has. Narrow it with `is`. */
export interface AnyEntity<G extends Game> {
  /** The same number as on the server. */
  readonly netId: number;
  /** False once it is deleted or out of view. Its fields then throw. */
  readonly exists: boolean;
  readonly archetype: { readonly name: string };
  /** Null when the server owns it, or its owner is out of view. */
  readonly owner: Entity<G, typeof Player> | null;
  readonly isMine: boolean;
  /** The entity that contains it. Null if there is none, or until that has arrived. */
  readonly parent: FamilyMember<AnyEntity<G>, 'parent', FieldNames<G>>;
  /** A new array of what it contains directly and this client sees, in no set order. */
  readonly children: FamilyMember<AnyEntity<G>, 'children', FieldNames<G>>;
  is<Of extends Shape>(shape: Of): this is Entity<G, Of>;
  /** Sets a replicated field, if its propagation lets this client. Returns whether it did. */
  override<Token extends FieldToken>(
    this: NoInfer<Branded<Token['shape']['name']>>,
    field: Token,
    value: Settable<G, Token['~value']>,
  ): boolean;
  toJSON(): Record<string, unknown>;
  /** Never set: carries the handle that a `codec.ref` to each shape reads as. */
  readonly '~named'?: { readonly [Name in AllShapeNames<G['~entries']>]: Entity<G, Shape & { name: Name }> };
}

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

export type Sent<G extends Game, Of> = SentMembers<G['~entries'], G['~projections'], Of>;
type Locals<G extends Game, Of> = LocalMembers<G['~entries'], Of>;

type HandleOf<G extends Game, Of, Hidden> = Of extends unknown
  ? AnyEntity<G> &
      Flat<
        Omit<Family<AnyEntity<G>>, FieldNames<G, Of>> &
          Branded<ShapeNames<G['~entries'], Of>> & {
            readonly [Key in keyof Sent<G, Of>]: ClientValue<G, Sent<G, Of>[Key], Hidden>;
          } & { -readonly [Key in keyof Locals<G, Of>]: LocalValue<G, Locals<G, Of>[Key]> }
      >
  : never;

/** A client's handle to an entity that has this shape. Owner-only fields are undefined on others' entities. */
export type Entity<G extends Game, Of extends Shape> = HandleOf<G, ArchetypesWith<G['~entries'], Of>, undefined>;
export type OwnPlayer<G extends Game> = HandleOf<G, typeof Player, never>;
export type OwnCharacter<G extends Game> = HandleOf<G, typeof MainCharacter, never>;

export type EntityWithAll<G extends Game, Shapes> = Shapes extends readonly [infer First extends Shape, ...infer Rest]
  ? Entity<G, First> & EntityWithAll<G, Rest>
  : unknown;

type InitialValue<G extends Game, Value> = [Value] extends [OwnerMarker<infer Private>]
  ? InitialValue<G, Private>
  : [Value] extends [ListMarker<infer Item>]
    ? Iterable<Plain<G, Item>>
    : [Value] extends [DictionaryMarker<infer Key, infer Entry>]
      ? Iterable<readonly [Key, Plain<G, Entry>]>
      : Plain<G, Value>;

type ValuesOf<G extends Game, Of> = Of extends unknown
  ? { [Key in Exclude<keyof Sent<G, Of>, ServerOnlyNames<G['~entries'], Of>>]?: InitialValue<G, Sent<G, Of>[Key]> } & {
      -readonly [Key in keyof Locals<G, Of>]?: LocalValue<G, Locals<G, Of>[Key]>;
    }
  : never;

/** The first values of an entity that a client creates. */
export type Values<G extends Game, Of extends Shape> = ValuesOf<G, ArchetypesWith<G['~entries'], Of>>;
