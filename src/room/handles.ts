// The types of a game's handles on the server. Nothing here exists at run time.
import type { Flat, Frozen, Quaternion, Vector2, Vector3 } from '../codec/codec.ts';
import type { Game } from '../shape/catalog.ts';
import type { At, CommonHolderNames, Composition, Declaration, HolderNames, Index } from '../shape/composition.ts';
import type { CollectionMarker, DictionaryMarker, ListMarker, LocalMarker } from '../shape/markers.ts';
import type { Archetype, MainCharacter, Player, Shape } from '../shape/shapes.ts';
import type { Branded, DeclaredMembers, Family, FamilyMember, StaticNames, WithHandles } from '../shape/types.ts';
import type { Dictionary, List } from '../world/collections.ts';

type FieldNames<Shapes, Of = Index<Shapes>['archetypes']> = Of extends unknown
  ? keyof DeclaredMembers<Shapes, Of>
  : never;

/** What every entity on the server has. Narrow it with `is`. It is a class so that a spread's type leaves these out. */
export declare abstract class AnyEntity<
  // biome-ignore lint/suspicious/noTsIgnore: it is shipped, and not every compiler reports the error
  /** @ts-ignore A game's entity is one of any part of that game too, which the compiler cannot prove. */
  out G extends Game,
> {
  /** Never used again in this room, even after the entity is deleted. */
  get netId(): number;
  /** False once it is deleted. Its fields then throw. */
  get exists(): boolean;
  get archetype(): Archetype;
  /** Null when the server owns it. */
  get owner(): PlayerOf<G> | null;
  /** Null in the world's scope. */
  get scope(): Scope<G> | null;
  /** The entity that contains it, or null. */
  get parent(): FamilyMember<AnyEntity<G>, 'parent', FieldNames<G['~shapes']>>;
  /** A new array of what it contains directly, in the order of attachment. */
  get children(): FamilyMember<AnyEntity<G>, 'children', FieldNames<G['~shapes']>>;
  is<Of extends Shape>(shape: Of): this is Entity<G, Of>;
  toJSON(): Record<string, unknown>;
  /** Never set: carries the handle that a `codec.ref` to each shape reads as. */
  readonly '~named'?: EntitiesByName<G>;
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
  readonly [Key in Exclude<keyof Members, Fixed> & string as Members[Key] extends Vector2
    ? [AxesOf<Members[Key]>] extends [never]
      ? never
      : `set${Capitalize<Key>}`
    : never]: (...axes: AxesOf<Members[Key]>) => void;
};

type CollectionKeys<Members> = keyof {
  [Key in keyof Members as [Members[Key]] extends [CollectionMarker] ? Key : never]: never;
};
type Fields<G extends Game, Members, Fixed> = {
  -readonly [Key in keyof Members as Exclude<Key, Fixed>]: ServerValue<G, Members[Key]>;
} & {
  readonly [Key in keyof Members as Extract<Key, Fixed>]: ServerValue<G, Frozen<Members[Key]>>;
} & VectorSetters<Members, Fixed> &
  Family<AnyEntity<G>, keyof Members>;

declare abstract class PlayerMembers<G extends Game> {
  /** Null for a spectator. */
  get character(): CharacterOf<G> | null;
  get roles(): readonly string[];
}

type MembersOf<G extends Game, Shapes, Of, Members = DeclaredMembers<Shapes, Of>> = Branded<
  Composition<Shapes, Of>['names']
> &
  (Of extends { name: 'Player' }
    ? Fields<G, Members, CollectionKeys<Members> | 'sessionId' | 'connected'> & PlayerMembers<G>
    : Fields<G, Members, CollectionKeys<Members> | StaticNames<Shapes, Of>>);

/** The handle to the archetype of this name, as an editor shows it. */
export type ServerEntity<G extends Game, Name> = MembersOf<G, G['~shapes'], At<G['~shapes'], Name>> & AnyEntity<G>;

type EachNamed<G extends Game, Name> = Name extends unknown ? ServerEntity<G, Name> : never;
type HandleOf<G extends Game, Shapes, Of> = Of extends { name: infer Name }
  ? [HolderNames<Shapes, Name>] extends [never]
    ? Flat<MembersOf<G, Shapes, Declaration<Shapes, Of>>> & AnyEntity<G>
    : EachNamed<G, HolderNames<Shapes, Name>>
  : never;
type Combined<G extends Game, Shapes, List> = List extends readonly [infer First, ...infer Rest]
  ? HandleOf<G, Shapes, First> & Combined<G, Shapes, Rest>
  : unknown;
type HandleWithAll<G extends Game, Shapes, List> = List extends readonly [infer Only]
  ? HandleOf<G, Shapes, Only>
  : [CommonHolderNames<Shapes, List>] extends [never]
    ? Combined<G, Shapes, List>
    : EachNamed<G, CommonHolderNames<Shapes, List>>;

type FirstOf<Value> = Value extends { readonly '~first': infer First } ? First : never;
type InitialValue<G extends Game, Value> = [Value] extends [ListMarker<infer Item>]
  ? Iterable<WithHandles<Item, AnyEntity<G>> | FirstOf<Item>>
  : [Value] extends [DictionaryMarker<infer Key, infer Entry>]
    ? Iterable<readonly [Key, WithHandles<Entry, AnyEntity<G>> | FirstOf<Entry>]>
    : ServerValue<G, Value> | FirstOf<Value>;
type InitialValues<G extends Game, Members> = {
  -readonly [Key in keyof Members]?: InitialValue<G, Members[Key]>;
} & {};

interface ShapeTypes<in out G extends Game, in out Shapes, in out Of> {
  entity: HandleOf<G, Shapes, Of>;
  named: { readonly [Name in keyof Shapes]: Entity<G, Shape & { name: Name }> };
  withAll: HandleWithAll<G, Shapes, Of>;
  values: InitialValues<G, DeclaredMembers<Shapes, Of>>;
}
/** Where `G` is a type parameter, the compiler reads and writes a member of this as if `G` had only its constraint's shapes. */
type TypesOf<G extends Game, Of, Shapes = G['~shapes']> = Shapes extends unknown ? ShapeTypes<G, Shapes, Of> : never;

/** The server's handle to an entity that has this shape. */
export type Entity<G extends Game, Of extends Shape> = TypesOf<G, Of>['entity'];
export type PlayerOf<G extends Game> = Entity<G, typeof Player>;
export type CharacterOf<G extends Game> = Entity<G, typeof MainCharacter>;

/** An entity that has all of these shapes. */
export type EntityWithAll<G extends Game, List> = TypesOf<G, List>['withAll'];

/** What `create` takes. A field that is left out gets its default. */
export type Values<G extends Game, Of extends Archetype> = TypesOf<G, Of>['values'];

/** What a `codec.ref` to each shape reads as. */
export type EntitiesByName<G extends Game> = TypesOf<G, unknown>['named'];
