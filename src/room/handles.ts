// The types of a game's handles on the server. Nothing here exists at run time.
import type { Flat, Frozen, Quaternion, Vector2, Vector3 } from '../codec/codec.ts';
import type { Game } from '../shape/catalog.ts';
import type { CollectionMarker, DictionaryMarker, ListMarker, LocalMarker } from '../shape/markers.ts';
import type { Archetype, MainCharacter, Player, Shape } from '../shape/shapes.ts';
import type {
  AllShapeNames,
  Archetypes,
  ArchetypesWith,
  Branded,
  DeclaredMembers,
  Family,
  FamilyMember,
  ShapeNames,
  StaticNames,
  WithHandles,
} from '../shape/types.ts';
import type { Dictionary, List } from '../world/collections.ts';

type FieldNames<Entries, Of = Archetypes<Entries>> = Of extends unknown ? keyof DeclaredMembers<Entries, Of> : never;

/** What every entity on the server has. Narrow it with `is`. */
export interface AnyEntity<G extends Game> {
  /** Never used again in this room, even after the entity is deleted. */
  readonly netId: number;
  /** False once it is deleted. Its fields then throw. */
  readonly exists: boolean;
  readonly archetype: Archetype;
  /** Null when the server owns it. */
  readonly owner: PlayerOf<G> | null;
  /** Null in the world's scope. */
  readonly scope: Scope<G> | null;
  /** The entity that contains it, or null. */
  readonly parent: FamilyMember<AnyEntity<G>, 'parent', FieldNames<G['~entries']>>;
  /** A new array of what it contains directly, in the order of attachment. */
  readonly children: FamilyMember<AnyEntity<G>, 'children', FieldNames<G['~entries']>>;
  is<Of extends Shape>(shape: Of): this is Entity<G, Of>;
  toJSON(): Record<string, unknown>;
  /** Never set: carries the handle that a `codec.ref` to each shape reads as. */
  readonly '~named'?: { readonly [Name in AllShapeNames<G['~entries']>]: Entity<G, Shape & { name: Name }> };
}

export interface Scope<G extends Game = Game> {
  readonly kind: 'player' | 'area' | 'cell';
  readonly name: string;
  readonly exists: boolean;
  /** For a cell, the area that it is part of. */
  readonly area: Scope<G> | null;
  /** As a rule, the player who has been in it longest: see docs/scopes.md. */
  readonly master: PlayerOf<G> | null;
  /** In order of arrival. */
  readonly players: PlayerOf<G>[];
  /** One of an area's cells. */
  cell(name: string): Scope<G> | undefined;
}

/** A value as the server reads and writes it. */
export type ServerValue<G extends Game, Value> = [Value] extends [LocalMarker<infer Local>]
  ? Local
  : [Value] extends [ListMarker<infer Item>]
    ? List<WithHandles<Frozen<Item>, AnyEntity<G>>>
    : [Value] extends [DictionaryMarker<infer Key, infer Entry>]
      ? Dictionary<Key, WithHandles<Frozen<Entry>, AnyEntity<G>>>
      : WithHandles<Value, AnyEntity<G>>;

type FixedKeys<G extends Game, Members, Of> =
  | { [Key in keyof Members]: [Members[Key]] extends [CollectionMarker] ? Key : never }[keyof Members]
  | StaticNames<G['~entries'], Of>
  | (Of extends { name: 'Player' } ? 'sessionId' | 'connected' : never);

/** Tells a vector from a struct with the same members, which are read-only. */
type Is<A, B> = (<T>() => T extends A ? 1 : 0) extends <T>() => T extends B ? 1 : 0 ? true : false;
type AxesOf<Value> =
  Is<Value, Vector2> extends true
    ? [x: number, y: number]
    : Is<Value, Vector3> extends true
      ? [x: number, y: number, z: number]
      : Is<Value, Quaternion> extends true
        ? [x: number, y: number, z: number, w: number]
        : never;
type VectorSetters<Members, Fixed> = {
  readonly [Key in Exclude<keyof Members, Fixed> & string as [AxesOf<Members[Key]>] extends [never]
    ? never
    : `set${Capitalize<Key>}`]: (...axes: AxesOf<Members[Key]>) => void;
};

type Fields<G extends Game, Members, Fixed> = VectorSetters<Members, Fixed> & {
  -readonly [Key in Exclude<keyof Members, Fixed>]: ServerValue<G, Members[Key]>;
} & { readonly [Key in Extract<keyof Members, Fixed>]: ServerValue<G, Frozen<Members[Key]>> };

type PlayerMembers<G extends Game> = {
  /** Null for a spectator. */
  readonly character: CharacterOf<G> | null;
  readonly roles: readonly string[];
};

type HandleOf<G extends Game, Of> = Of extends unknown
  ? AnyEntity<G> &
      Flat<
        Fields<G, DeclaredMembers<G['~entries'], Of>, FixedKeys<G, DeclaredMembers<G['~entries'], Of>, Of>> &
          Omit<Family<AnyEntity<G>>, keyof DeclaredMembers<G['~entries'], Of>> &
          Branded<ShapeNames<G['~entries'], Of>> &
          (Of extends { name: 'Player' } ? PlayerMembers<G> : unknown)
      >
  : never;

/** The server's handle to an entity that has this shape. */
export type Entity<G extends Game, Of extends Shape> = HandleOf<G, ArchetypesWith<G['~entries'], Of>>;
export type PlayerOf<G extends Game> = HandleOf<G, typeof Player>;
export type CharacterOf<G extends Game> = HandleOf<G, typeof MainCharacter>;

/** An entity that has all of these shapes. */
export type EntityWithAll<G extends Game, Shapes> = Shapes extends readonly [infer First extends Shape, ...infer Rest]
  ? Entity<G, First> & EntityWithAll<G, Rest>
  : unknown;

type InitialValue<G extends Game, Value> = [Value] extends [ListMarker<infer Item>]
  ? Iterable<WithHandles<Item, AnyEntity<G>>>
  : [Value] extends [DictionaryMarker<infer Key, infer Entry>]
    ? Iterable<readonly [Key, WithHandles<Entry, AnyEntity<G>>]>
    : ServerValue<G, Value>;
type InitialValues<G extends Game, Members> = { [Key in keyof Members]?: InitialValue<G, Members[Key]> };

/** What `create` takes. A field that is left out gets its default. */
export type Values<G extends Game, Of extends Archetype> = InitialValues<G, DeclaredMembers<G['~entries'], Of>>;
