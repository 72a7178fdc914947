import type { Codec, Vector2 } from '../codec/codec.ts';
import { typed } from '../codec/typed.ts';
import { type Carrier, plainProjection } from './field.ts';
import type { DictionaryMarker, ListMarker, LocalMarker, OwnerMarker, PrivateIf, Sent } from './markers.ts';
import {
  type ComputedOptions,
  type FractionOptions,
  type HeadingOptions,
  type MotionOptions,
  type PlainOptions,
  type PositionOptions,
  type Projection,
  projections,
} from './projection.ts';
import type { WithHandles } from './types.ts';

type Key<Members> = keyof Members & string;
type KeyOf<Members, Value> = { [K in Key<Members>]: Members[K] extends Value ? K : never }[Key<Members>];
type NumberKey<Members> = KeyOf<Members, number | bigint>;
/** A field as a computed value's function reads it. */
type Argument<Value> =
  Value extends ListMarker<infer Item>
    ? Iterable<Argument<Item>> & { readonly count: number }
    : Value extends DictionaryMarker<infer Key, infer Entry>
      ? Iterable<[Key, Argument<Entry>]> & { readonly count: number }
      : Value extends LocalMarker<infer Local>
        ? Local
        : WithHandles<Value, { readonly netId: number }>;
type Adding<Members, Seen, Name extends string, Value> = ProjectionBuilder<Members, Seen | Sent<Name, Value>>;

/** Says how an archetype reaches clients, apart from its shapes. A field that it does not name is not sent. */
export class ProjectionBuilder<Members = Record<string, unknown>, Seen = never> {
  declare readonly '~seen': Seen;
  /** @internal */
  readonly projections: readonly Projection[];

  constructor(list: readonly Projection[] = []) {
    this.projections = list;
  }

  /** Sent to all who see the entity. */
  replicate<K extends Key<Members>, const Name extends string = K>(
    source: K,
    options?: PlainOptions<Name> & { codec?: Carrier<Members[K]> },
  ): Adding<Members, Seen, NoInfer<Name>, Members[K]> {
    return this.add(source, plainProjection('everyone', options));
  }

  /** Sent to the owner alone. */
  owner<K extends Key<Members>, const Name extends string = K>(
    source: K,
    options?: PlainOptions<Name> & { codec?: Carrier<Members[K]> },
  ): Adding<Members, Seen, NoInfer<Name>, OwnerMarker<Members[K]>> {
    return this.add(source, plainProjection('owner', options));
  }

  /** Sent to the owner, and to those in the owner's team who see the entity. */
  team<K extends Key<Members>, const Name extends string = K>(
    source: K,
    options?: PlainOptions<Name> & { codec?: Carrier<Members[K]> },
  ): Adding<Members, Seen, NoInfer<Name>, OwnerMarker<Members[K]>> {
    return this.add(source, plainProjection('team', options));
  }

  /** Sent only as the entity comes into view. */
  onEnter<K extends Key<Members>, const Name extends string = K>(
    source: K,
    options?: { name?: Name; codec?: Carrier<Members[K]> },
  ): Adding<Members, Seen, NoInfer<Name>, Members[K]> {
    return this.add(source, plainProjection('enter', options));
  }

  fraction<K extends NumberKey<Members>, const Name extends string = K>(
    source: K,
    max: NumberKey<Members>,
    options?: FractionOptions<Name>,
  ): Adding<Members, Seen, NoInfer<Name>, number> {
    return this.add(source, projections.fraction(max, options));
  }

  heading<K extends NumberKey<Members>, const Name extends string = K>(
    source: K,
    options?: HeadingOptions<Name>,
  ): Adding<Members, Seen, NoInfer<Name>, number> {
    return this.add(source, projections.special('heading', options));
  }

  position<K extends KeyOf<Members, Vector2>, const Name extends string = K>(
    source: K,
    options?: PositionOptions<Name>,
  ): Adding<Members, Seen, NoInfer<Name>, Members[K]> {
    return this.add(source, projections.special('position', options));
  }

  motion<K extends KeyOf<Members, Vector2 | number>, const Name extends string = K>(
    source: K,
    options?: MotionOptions<Name, KeyOf<Members, Vector2>>,
  ): Adding<Members, Seen, NoInfer<Name>, Members[K]> {
    return this.add(source, projections.special('motion', options));
  }

  /** A function of the named fields, run when one of them changes. */
  computed<
    const Name extends string,
    Value,
    const Inputs extends readonly Key<Members>[],
    const Private extends boolean = false,
  >(
    name: Name,
    as: Codec<Value>,
    inputs: Inputs,
    compute: (...values: { [I in keyof Inputs]: Argument<Members[Inputs[I]]> }) => NoInfer<Value>,
    options?: ComputedOptions<Private>,
  ): Adding<Members, Seen, Name, NoInfer<PrivateIf<Private, Value>>> {
    return this.add(undefined, { ...projections.computed(as, inputs, typed(compute), options), name });
  }

  private add<Next>(source: string | undefined, projection: Projection): Next {
    return typed(new ProjectionBuilder([...this.projections, { ...projection, source }]));
  }
}
