// What `fromSchema` makes of a class, for the compiler. Nothing here exists at run time. The compiler cannot see which
// properties Schema sends, and goes by their types.
import type { Field, Fields } from '../shape/field.ts';
import type { DictionaryMarker, ListMarker, LocalMarker, PartMarker } from '../shape/markers.ts';
import type { HandleMember } from '../shape/members.ts';
import type { Archetype, ArchetypeOptions, Declared, MixinOptions, Player, Shape } from '../shape/shapes.ts';

export interface FromSchemaOptions extends ArchetypeOptions, MixinOptions {
  /** These replace the class's fields of the same names, or add to them. */
  readonly fields?: Fields;
  /** Fields of the class to leave out. */
  readonly omit?: readonly string[];
  /** For a field that holds instances: the archetype of the entities that it holds in their place. */
  readonly parts?: Readonly<Record<string, Archetype>>;
  /** Schema has no bounds, and Shapewire has one on everything. 1,024 each by default. */
  readonly maxTextBytes?: number;
  readonly maxEntries?: number;
  /** Gives each new entity its first values, in place of the class's constructor. */
  readonly defaults?: () => object;
}

type None = Record<never, never>;
type Method = (...args: never[]) => unknown;
type Primitive = string | number | boolean | bigint;
type Instance = { readonly setDirty: unknown; readonly assign: unknown };
type IsAny<Value> = unknown extends Value ? true : false;

/** Of any class in a union. */
type DataKey<Class> = Class extends unknown
  ? {
      [Key in keyof Class & string]: Key extends `${'~' | '_' | '$'}${string}` | 'isTrackingPaused'
        ? never
        : [IsAny<Class[Key]>, Class[Key]] extends [false, Method | undefined]
          ? never
          : Key;
    }[keyof Class & string]
  : never;
type Member<Class, Key> = Class extends unknown ? Class[Key & keyof Class] : never;

/** A collection's kind and its entries. An array of anything but primitives or instances is one that is not sent. */
type Contents<Value> = [Value] extends [{ set: unknown; clone: unknown; get(key: never): infer Entry }]
  ? ['map', NonNullable<Entry>]
  : [Value] extends [{ push: unknown; [index: number]: infer Item }]
    ? [IsAny<Item>, Item] extends [false, Primitive | Instance]
      ? ['list', Item]
      : ['one', Value]
    : [Value] extends [{ clone: unknown; add(item: infer Item): unknown; toArray: unknown }]
      ? ['list', Item]
      : ['one', Value];
type ContentsOf<Value> = IsAny<Value> extends true ? ['one', Value] : Contents<NonNullable<Value>>;

/** Includes true for a class that has a collection anywhere in it, or holds itself. */
type Deep<Class, Within = never> = Class extends Instance
  ? [Extract<Within, [Class]>] extends [never]
    ? DeepMember<Class, DataKey<Class>, Within | [Class]>
    : true
  : never;
type DeepMember<Class, Key, Within> = Key extends keyof Class
  ? IsAny<Class[Key]> extends true
    ? never
    : ContentsOf<Class[Key]>[0] extends 'one'
      ? Deep<Class[Key], Within>
      : true
  : never;

type Plain<Value> = Value extends Instance
  ? { readonly [Key in keyof Value as Extract<Key, DataKey<Value>>]: Plain<Value[Key]> }
  : Value;
type IsLocal<Value> =
  IsAny<Value> extends true
    ? true
    : NonNullable<Value> extends Primitive | Instance
      ? false
      : [Extract<Member<NonNullable<Value>, keyof NonNullable<Value>>, Method>] extends [never]
        ? false
        : true;

/** What `world.create` takes for a part, besides an entity. */
type First<Class> = {
  readonly [Key in DataKey<Class>]?: FirstOf<ContentsOf<Member<Class, Key>>, Member<Class, Key>>;
};
type FirstItem<Item> = true extends Deep<Item> ? First<NonNullable<Item>> | null : Plain<Item>;
type FirstOf<Held, Value> = Held extends ['map', infer Entry]
  ? Iterable<readonly [string, FirstItem<Entry>]>
  : Held extends ['list', infer Item]
    ? Iterable<FirstItem<Item>>
    : IsAny<Value> extends true
      ? Value
      : FirstItem<Value>;

type Given<Options, Key extends string, Otherwise> = Options extends Record<Key, infer Value> ? Value : Otherwise;
type Listed<Options, Key extends string> = Options extends Record<Key, readonly (infer Item)[]> ? Item : never;
type OwnFields<Options> = Given<Options, 'fields', None>;
type IfOfPlayer<Options, Then> = typeof Player extends Listed<Options, 'extends'> ? Then : never;
type Renamed<Key, Options> = Key extends HandleMember | IfOfPlayer<Options, 'character' | 'roles'> ? `${Key}_` : Key;
type Skipped<Options> =
  keyof OwnFields<Options> | Listed<Options, 'omit'> | IfOfPlayer<Options, 'sessionId' | 'connected'>;
type Kept<Class, Options, Key = DataKey<Class>> = Key extends string
  ? [Extract<Key | Renamed<Key, Options>, Skipped<Options>>] extends [never]
    ? Key
    : never
  : never;

/** A class that is being converted around this one, and the name of its archetype. */
type Outer = readonly [unknown, string];
type OuterName<Within extends Outer, Item> = Within extends readonly [infer Class, infer Name]
  ? [IsAny<Item>, Item, Class] extends [false, Class, Item]
    ? Name
    : never
  : never;

/** The archetype that a field adds to the catalog, if any. */
type NewPart<Name extends string, Key extends string, Item, Options, Within extends Outer> = Options extends {
  parts: Record<Key, infer Chosen>;
}
  ? Chosen
  : [IsAny<Item>, true, OuterName<Within, Item>] extends [false, Deep<Item>, never]
    ? Converted<`${Name}_${Key}`, Item, Pick<Options, 'replicated' & keyof Options>, Within>
    : never;

type FieldOf<
  Value,
  Part,
  PartName = Part extends { name: infer Name } ? Name : Part,
  Held = ContentsOf<Value>,
> = Held extends [infer Kind, infer Item]
  ? [PartName] extends [never]
    ? [Kind, IsLocal<Value>] extends ['one', true]
      ? Field<LocalMarker<Value>, never, never>
      : Holding<Kind, Plain<Kind extends 'one' ? Value : Item>>
    : Holding<Kind, PartMarker<PartName & string, First<Item>> | null>
  : never;
type Holding<Kind, Item> = Field<
  Kind extends 'map' ? DictionaryMarker<string, Item> : Kind extends 'list' ? ListMarker<Item> : Item,
  undefined,
  never
>;

type ItemAt<Class, Key> = ContentsOf<Member<Class, Key>>[1];
type WithTheirs<Part> = Part extends { options: { '~parts': readonly (infer Inner)[] } } ? Part | Inner : Part;
type PartsOf<Name extends string, Class, Options, Within extends Outer, Key = Kept<Class, Options>> = Key extends string
  ? WithTheirs<NewPart<Name, Key, ItemAt<Class, Key>, Options, Within>>
  : never;

interface Made<Name extends string, Class, Options, Within extends Outer> {
  readonly replicated: Given<Options, 'replicated', 'reliable'>;
  readonly propagates: Given<Options, 'propagates', 'serverAuthoritative'>;
  readonly fields: OwnFields<Options> & {
    readonly [Key in Kept<Class, Options> as Renamed<Key, Options>]: FieldOf<
      Member<Class, Key>,
      | NewPart<Name, Key, ItemAt<Class, Key>, Options, Within>
      | (Key extends keyof Given<Options, 'parts', None> ? never : OuterName<Within, ItemAt<Class, Key>>)
    >;
  };
  /** Never set: the archetypes that come into a catalog with it. */
  readonly '~parts': readonly PartsOf<Name, Class, Options, Within>[];
}

export type Converted<Name extends string, Class, Options, Within extends Outer = never> = Declared<
  Options extends { extends: unknown } ? 'mixin' : 'archetype',
  Name,
  Omit<Options, Exclude<keyof FromSchemaOptions, keyof ArchetypeOptions | 'extends'> | 'fields'> &
    Made<Name, Class, Options, Within | (Options extends { extends: unknown } ? never : readonly [Class, Name])>
>;

type PartName<Value> = Value extends ListMarker<infer Item> | DictionaryMarker<unknown, infer Item>
  ? PartName<Item>
  : Value extends PartMarker<infer Name, unknown>
    ? Name
    : never;

export type PartKeys<Of extends Shape> = {
  [Key in keyof Of['field'] & string]: [PartName<Of['field'][Key]['~value']>] extends [never] ? never : Key;
}[keyof Of['field'] & string];

export type PartOf<Of extends Shape, Key extends string> = Extract<
  WithTheirs<Of>,
  { name: PartName<Of['field'][Key]['~value']> }
>;
