// What one shape's fields give to an archetype. Nothing here exists at run time.
//
// An editor follows a member back to its declaration, to go there or to rename it, only through types of the form
// `[Key in keyof Fields]`, whose `as` may leave keys out and may not change them. Keep to that form wherever a field
// keeps its name.
import type { Flat } from '../codec/codec.ts';
import type { Known, Sent } from './markers.ts';
import type { IsReplicated } from './shape-types.ts';

export type WithPrefix<Prefix extends string, Name extends string> = Prefix extends ''
  ? Name
  : `${Prefix}${Capitalize<Name>}`;
type Prefixed<Prefix extends string, Members> = Prefix extends ''
  ? Members
  : { [Key in keyof Members & string as `${Prefix}${Capitalize<Key>}`]: Members[Key] };

type Carried<Field, Key> = Field[Key & keyof Field];
type Stored<Fields> = {
  [Key in keyof Fields as [Carried<Fields[Key], '~value'>] extends [never] ? never : Key]: Carried<
    Fields[Key],
    '~value'
  >;
};

/** What clients get of a field. With no projection that is its value, unless it is only there to steer a motion. */
type Projected<Seen, Field> =
  Seen extends Sent<string, unknown>
    ? Seen
    : 'velocity' extends Known<Carried<Field, '~facts'>>
      ? never
      : Sent<'', Carried<Field, '~value'>>;
type Seen<Field> = Projected<Field extends { '~seen': infer Chosen } ? Chosen : undefined, Field>;
type Unnamed<Each> = Each extends { name: ''; value: infer Value } ? Value : never;

export type ByWireName<Each> = {
  [One in Each as Exclude<Carried<One, 'name'>, ''> & string]: Carried<One, 'value'>;
};
type SentFields<Fields> = {
  [Key in keyof Fields as '' extends Carried<Seen<Fields[Key]>, 'name'> ? Key : never]: Unnamed<Seen<Fields[Key]>>;
} & ByWireName<Seen<Fields[keyof Fields]>>;

/** One shape of an archetype. Its members still have markers in their types. */
export interface Part<Of, Prefix extends string> {
  name: Carried<Of, 'name'>;
  prefix: Prefix;
  fields: Of extends { options: { fields: infer Fields } } ? Fields : Record<never, never>;
  replicated: IsReplicated<Carried<Of, 'options'>>;
  propagates: Carried<Carried<Of, 'options'>, 'propagates'>;
  /** The fields that the server keeps. */
  stored: Flat<Prefixed<Prefix, Stored<Part<Of, Prefix>['fields']>>>;
  /** What clients get if it is replicated, by wire name. */
  sent: Flat<Prefixed<Prefix, SentFields<Part<Of, Prefix>['fields']>>>;
}
