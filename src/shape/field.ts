import { type Codec, type CodecTrait, isCodec, type Vector2 } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import type { EntityMarker } from '../codec/references.ts';
import { typed } from '../codec/typed.ts';
import type {
  DictionaryMarker,
  Fact,
  ListMarker,
  LocalMarker,
  OwnerMarker,
  PrivateIf,
  Reads,
  Sent,
} from './markers.ts';
import type { Origin } from './origin.ts';
import {
  type ComputedOptions,
  type FractionOptions,
  type HeadingOptions,
  type MotionOptions,
  type PlainOptions,
  type PositionOptions,
  type Projection,
  projections,
  type SpinOptions,
} from './projection.ts';
import type { Schema } from './schema.ts';

export interface CollectionDefinition {
  /** Set for a dictionary. */
  readonly key?: Codec;
  readonly max: number;
}

export interface FieldDefinition {
  readonly kind: 'stored' | 'local' | 'computed';
  /** The value's codec, or for a collection each entry's. */
  readonly codec?: Codec;
  readonly collection?: CollectionDefinition;
  /** Undefined until one is chosen, which means plain. */
  readonly projections?: readonly Projection[];
  readonly notSent?: boolean;
  readonly notSaved?: boolean;
  readonly formerNames?: readonly string[];
  migrate?(stored: unknown, entity: Readonly<Record<string, unknown>>): unknown;
  readonly initial?: unknown;
  readonly threshold?: number;
  readonly indexed?: boolean;
  readonly bigint?: boolean;
  readonly schema?: Schema;
  // Only `fromSchema` sets the rest.
  /** The property of a new instance that is each entity's first value. */
  readonly from?: { readonly origin: Origin; readonly key: string };
  /** If it has this, a write of undefined or null stores it. */
  readonly empty?: unknown;
  /** The list is a set. */
  readonly unique?: boolean;
  /** Gives the archetype of the entities that it holds, which its own entity contains. It may be that entity's own. */
  readonly part?: () => { readonly kind: 'archetype' };
}

type Also<Seen, Name extends string, As> = Exclude<Seen, undefined> | Sent<NoInfer<Name>, As>;
/** What a field's schema must give: for a collection, one entry. An entity is each end's own kind of handle. */
type Checked<Value> = Value extends ListMarker<infer Entry> | DictionaryMarker<unknown, infer Entry>
  ? Checked<Entry>
  : Value extends EntityMarker
    ? unknown
    : Value extends Uint8Array
      ? Value
      : Value extends bigint
        ? number | bigint
        : { readonly [Key in keyof Value]: Checked<Value[Key]> };
/** What `motion()` means for a codec: a spin, or else a path. */
type Moving<Facts, Path, Spin> = 'position' extends Facts ? Path : 'turning' extends Facts ? Spin : Path;
type Holding<Value> = { readonly '~value': Value };
type Assignable<Value> =
  Value extends ListMarker<infer Item>
    ? readonly Item[]
    : Value extends DictionaryMarker<infer Key, infer Entry>
      ? Iterable<readonly [Key, Entry]>
      : Value extends LocalMarker<infer Local>
        ? Local
        : Value;

/** A codec that a stored value can be sent in. */
export type Carrier<Value> = Codec<
  Value extends ListMarker<infer Entry> | DictionaryMarker<unknown, infer Entry>
    ? Entry
    : Value extends bigint
      ? number
      : Value,
  [Value] extends [bigint] ? 'saturating' : CodecTrait
>;

/** A field with options. Each call returns a new field. `Seen` is what clients get: `undefined` means plain. */
export class Field<Value = unknown, Seen = unknown, Facts = Fact> {
  declare readonly '~value': Value;
  declare readonly '~seen': Seen;
  declare readonly '~facts': Facts;
  readonly definition: FieldDefinition;

  constructor(definition: FieldDefinition) {
    this.definition = Object.freeze(definition);
  }

  /** The value that a new entity starts with, or that a message has when its sender's catalog lacks the field. */
  default(initial: Assignable<Value>): Field<Value, Seen, Facts> {
    return this.with({ initial });
  }

  /** Lets `world.lookup` find entities by this field. */
  indexed(): Field<Value, Seen, Facts | 'entityOption'> {
    return this.with({ indexed: true });
  }

  /** How far a full-width float may be from the last value sent before it is sent again. */
  threshold(threshold: number): Field<Value, Seen, Facts | 'entityOption'> {
    return this.with({ threshold });
  }

  /** Stores a `bigint`. The codec must `saturate()`, since no 64-bit integer reaches the wire. */
  bigint(this: Field & Holding<number>): Field<bigint, Seen, Facts | 'entityOption'> {
    return this.with({ bigint: true });
  }

  /** A zod schema that a client's value must pass, in a message or in an owner's write. */
  check(schema: Schema<unknown, Checked<Value>>): Field<Value, Seen, Facts> {
    return this.with({ schema });
  }

  /** Sent to all who see the entity. Needed only for another codec, a wire name or a group. */
  replicate<const Name extends string = ''>(
    options?: PlainOptions<Name>,
  ): Field<Value, Also<Seen, Name, Value>, Facts | 'public'>;
  replicate<const Name extends string = ''>(
    as: Carrier<Value>,
    options?: PlainOptions<Name>,
  ): Field<Value, Also<Seen, Name, Value>, Facts | 'public'>;
  replicate(first?: Codec | PlainOptions, second?: PlainOptions): unknown {
    return this.project(plainProjection('everyone', first, second));
  }

  /** Sent to the owner alone. */
  owner<const Name extends string = ''>(
    options?: PlainOptions<Name>,
  ): Field<Value, Also<Seen, Name, OwnerMarker<Value>>, Facts | 'private'>;
  owner<const Name extends string = ''>(
    as: Carrier<Value>,
    options?: PlainOptions<Name>,
  ): Field<Value, Also<Seen, Name, OwnerMarker<Value>>, Facts | 'private'>;
  owner(first?: Codec | PlainOptions, second?: PlainOptions): unknown {
    return this.project(plainProjection('owner', first, second));
  }

  /** Sent to the owner, and to those in the owner's team who see the entity. */
  team<const Name extends string = ''>(
    options?: PlainOptions<Name>,
  ): Field<Value, Also<Seen, Name, OwnerMarker<Value>>, Facts | 'private'>;
  team<const Name extends string = ''>(
    as: Carrier<Value>,
    options?: PlainOptions<Name>,
  ): Field<Value, Also<Seen, Name, OwnerMarker<Value>>, Facts | 'private'>;
  team(first?: Codec | PlainOptions, second?: PlainOptions): unknown {
    return this.project(plainProjection('team', first, second));
  }

  /** Sent only as the entity comes into view. */
  onEnter<const Name extends string = ''>(options?: {
    name?: Name;
  }): Field<Value, Also<Seen, Name, Value>, Facts | 'public'>;
  onEnter<const Name extends string = ''>(
    as: Carrier<Value>,
    options?: { name?: Name },
  ): Field<Value, Also<Seen, Name, Value>, Facts | 'public'>;
  onEnter(first?: Codec | PlainOptions, second?: PlainOptions): unknown {
    return this.project(plainProjection('enter', first, second));
  }

  /** Stays on the server. */
  notSent(): Field<Value, Exclude<Seen, undefined>, Facts | 'entityOption'> {
    return this.with({ notSent: true });
  }

  /** Is left out of what is stored, and comes back as its default. */
  notSaved(): Field<Value, Seen, Facts | 'entityOption'> {
    return this.with({ notSaved: true });
  }

  /** Takes over what was stored under these names, and is what other catalogs know by them. */
  renamedFrom(...formerNames: [string, ...string[]]): Field<Value, Seen, Facts> {
    return this.with({ formerNames: [...(this.definition.formerNames ?? []), ...formerNames] });
  }

  /** Converts a stored value that no longer fits the codec. `entity` has all the stored fields, by their stored names. */
  migrate<Stored = unknown>(
    migrate: (stored: Stored, entity: Readonly<Record<string, unknown>>) => Assignable<Value>,
  ): Field<Value, Seen, Facts | 'entityOption'> {
    return this.with({ migrate });
  }

  /** Sent as this field divided by the field named `max`, from 0 to 1. */
  fraction<const Max extends string, const Name extends string = ''>(
    this: Field & Holding<number | bigint>,
    max: Max,
    options?: FractionOptions<Name>,
  ): Field<Value, Also<Seen, Name, number>, Facts | Reads<NoInfer<Max>, number | bigint>> {
    return this.project(projections.fraction(max, options));
  }

  /** An angle in radians, sent once it has turned by more than a tolerance. */
  heading<const Name extends string = ''>(
    this: Field & Holding<number>,
    options?: HeadingOptions<Name>,
  ): Field<Value, Also<Seen, Name, number>, Facts | 'public'> {
    return this.project(projections.special('heading', options));
  }

  /** Places the entity in the room's grid. */
  position<const Name extends string = ''>(
    this: Field & Holding<Vector2>,
    options?: PositionOptions<Name>,
  ): Field<Value, Also<Seen, Name, Value>, Facts | 'public' | 'places'> {
    return this.project(projections.special('position', options));
  }

  /** A position, an angle or a rotation that is sent as segments, which clients extrapolate. */
  motion<const Name extends string = '', const Velocity extends string = never>(
    this: Field & Holding<Moving<Facts, Vector2, unknown>>,
    options?: Moving<Facts, MotionOptions<Name, Velocity>, SpinOptions<Name>>,
  ): Field<
    Value,
    Also<Seen, Name, Value>,
    Facts | 'public' | Moving<Facts, 'places', never> | Reads<NoInfer<Velocity>, Value>
  > {
    return this.project(projections.special('motion', options));
  }

  private with<Next>(changes: Partial<FieldDefinition>): Next {
    return typed(new Field({ ...this.definition, ...changes }));
  }

  private project<Next>(projection: Projection): Next {
    return this.with({ projections: [...(this.definition.projections ?? []), projection] });
  }
}

export function plainProjection(
  audience: Projection['audience'],
  first?: Codec | PlainOptions,
  second?: PlainOptions,
): Projection {
  return isCodec(first)
    ? projections.plain(audience, first, second)
    : projections.plain(audience, (first as { codec?: Codec })?.codec, first);
}

function requireCodec(of: unknown, where: string): Codec {
  if (isCodec(of)) return of;
  throw new DeclarationError('unsendable', where, 'takes a codec, such as codec.u8; for any other value use local()');
}

/** Gives a codec options: a default, an index, or a projection. */
export function field<Value, Facts extends Fact>(
  of: Codec<Value, Facts> | Field<Value, undefined, Facts>,
): Field<Value, undefined, Facts> {
  return of instanceof Field ? of : new Field({ kind: 'stored', codec: requireCodec(of, 'field()') });
}

/** Any JavaScript value, on a shape that is not replicated. A function makes each entity's first value. */
export function local<Value>(): Field<LocalMarker<Value | null>, undefined, 'entityOption'>;
export function local<Value>(initial: () => Value): Field<LocalMarker<Value>, undefined, 'entityOption'>;
export function local(initial?: () => unknown): unknown {
  return new Field({ kind: 'local', initial });
}

const MOST_ENTRIES = 1_000_000;

function collection<Declared>(where: string, of: Codec, max: number, key?: Codec): Declared {
  if (!Number.isInteger(max) || max < 1 || max > MOST_ENTRIES) {
    throw new DeclarationError('badOption', where, `the most entries must be from 1 to ${MOST_ENTRIES}, not ${max}`);
  }
  return typed(new Field({ kind: 'stored', codec: requireCodec(of, where), collection: { key, max } }));
}

/** A list that sends only the entries that changed. */
export function listOf<Item>(of: Codec<Item>, max = 256): Field<ListMarker<Item>, undefined, 'entityOption'> {
  return collection('listOf()', of, max);
}

/** A dictionary that sends only the entries that changed. Keys are integers, enum names, booleans or strings. */
export function dictionaryOf<Key extends string | number | boolean, Value>(
  key: Codec<Key>,
  of: Codec<Value>,
  max = 256,
): Field<DictionaryMarker<Key, Value>, undefined, 'entityOption'> {
  const { lane, axes, saturating, initial } = requireCodec(key, 'dictionaryOf()').is;
  // A key that rounds or clamps could become another key on the way.
  const exact = !saturating && (typeof lane === 'object' ? lane.form === 'integer' && !axes : initial === '');
  if (!exact) throw new DeclarationError('codecMismatch', 'dictionaryOf()', `${key} cannot be a key: it is not exact`);
  return collection('dictionaryOf()', of, max, key);
}

/** A value that only clients have: a function of the named fields, run when one of them changes. */
export function computed<Value, const Inputs extends readonly string[], const Private extends boolean = false>(
  as: Codec<Value>,
  inputs: Inputs,
  compute: (...values: never[]) => NoInfer<Value>,
  options?: ComputedOptions<Private>,
): Field<never, Sent<'', NoInfer<PrivateIf<Private, Value>>>, Reads<NoInfer<Inputs[number]>, unknown>> {
  const projection = projections.computed(as, inputs, compute, options);
  return new Field({ kind: 'computed', projections: [projection] });
}

export type CodecOrField = Codec | Pick<Field, '~value' | '~seen' | '~facts' | 'definition'>;
export type Fields = Readonly<Record<string, CodecOrField>>;

export function definitionOf(declared: unknown): FieldDefinition | undefined {
  if (isCodec(declared)) return { kind: 'stored', codec: declared };
  return declared instanceof Field ? declared.definition : undefined;
}
