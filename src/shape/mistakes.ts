// The declaration mistakes that the compiler can see. Each is also checked at run time: see docs/errors.md.
import type { CollectionMarker, Fact, Known, LocalMarker, Sent } from './markers.ts';
import type { ArchetypeOptions, FieldsOf, IsReplicated, Propagation, ShapeOptions } from './shape-types.ts';

/** No declaration is one of these, so the compiler's error shows the text. */
export interface Mistake<Text> {
  readonly '~mistake': Text;
}
type Refuse<Text> = [Text] extends [never] ? unknown : Mistake<Text>;

type OnLocalShape<Value, Seen, Facts> =
  | (Value extends CollectionMarker ? 'localCollection: use a plain Array or Map in local()' : never)
  | (Facts extends 'interned' ? 'localInterning: nothing is sent, so use codec.str' : never)
  | (Facts extends 'quantized' | 'position' ? 'localQuantizing: nothing is sent, so use codec.f64' : never)
  | (Seen extends Sent<string, unknown> ? 'localProjection: nothing is sent, so remove the projection' : never);

type OnReplicatedShape<Value, Seen, Facts> =
  | (Value extends LocalMarker<unknown> ? 'unsendable: local() is for a shape that is not replicated' : never)
  | ('places' extends Facts ? ('position' extends Facts ? never : 'notAPosition: use codec.pos2 or codec.pos3') : never)
  | (Seen extends Sent<string, unknown>
      ? 'public' | 'private' extends Facts
        ? 'publicAndOwner: everyone would get the private value'
        : never
      : Value extends bigint
        ? 'saturating' extends Facts
          ? never
          : 'unsaturatedBigint: its codec must saturate()'
        : never);

type FieldMistakes<Declared, Replicated> = Declared extends { '~value': infer Value; '~facts': infer Facts }
  ? Fact extends Facts
    ? never
    : [Replicated] extends [true]
      ? OnReplicatedShape<Value, Declared extends { '~seen': infer Seen } ? Seen : undefined, Facts>
      : [Replicated] extends [false]
        ? OnLocalShape<Value, Declared extends { '~seen': infer Seen } ? Seen : undefined, Known<Facts>>
        : never
  : never;

type HasFields<Options> = [keyof FieldsOf<Options>] extends [never] ? false : true;
/** Options that hold another mistake are taken as their constraint, and nothing more is said of them. */
type IsWidened<Options> = keyof ShapeOptions extends keyof Options
  ? undefined extends Options[keyof Options & 'fields']
    ? true
    : IsVague<Options>
  : IsVague<Options>;
type IsVague<Options> =
  boolean extends IsReplicated<Options> ? true : string extends keyof FieldsOf<Options> ? true : false;

type PropagationRule<Options> =
  IsWidened<Options> extends true
    ? unknown
    : HasFields<Options> | IsReplicated<Options> extends true
      ? { readonly propagates: Propagation }
      : { readonly propagates?: Mistake<'needlessPropagation: this shape sends no fields of its own'> };

type NoSuchOption<Key> = Key extends 'extends'
  ? 'misplacedOption: an archetype derives from another with `base`, and has mixins with `includes`'
  : Key extends keyof ArchetypeOptions
    ? `misplacedOption: only an archetype has "${Key}"`
    : `badOption: there is no option "${Key & string}"`;

/** What a shape's options must also be. */
export type ShapeRules<Options, Allowed> = PropagationRule<Options> & {
  readonly [Key in Exclude<keyof Options, keyof Allowed>]: Mistake<NoSuchOption<Key>>;
} & {
  readonly fields?: {
    readonly [Key in keyof FieldsOf<Options>]: Refuse<FieldMistakes<FieldsOf<Options>[Key], IsReplicated<Options>>>;
  };
};

export type MixinRule<Options> = [IsReplicated<Options>, HasFields<Options>] extends [true, false]
  ? Mistake<'emptyMixin: give it fields, or remove `replicated`'>
  : unknown;

type HasNoCodec<Input> = Input extends bigint | symbol | Date | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
  ? 'noDefaultCodec: write field(codec).check(schema)'
  : never;

/** What a message's fields must also be. */
export type MessageRules<Declared> = {
  readonly [Key in keyof Declared]: Declared[Key] extends {
    '~standard': { types?: { input: infer Input } | undefined };
  }
    ? Refuse<unknown extends Input ? never : HasNoCodec<Input>>
    : unknown;
};
