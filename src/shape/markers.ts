// What declarations tell the compiler. Nothing here exists at run time.

import type { CodecTrait } from '../codec/codec.ts';
import type { EntityMarker } from '../codec/references.ts';

/** One thing that clients get of a field. The name `''` stands for the field's own. */
export interface Sent<Name extends string, Value> {
  name: Name;
  value: Value;
}

// These stand for values that each end presents in its own way.
export interface ListMarker<Item> {
  readonly '~list': Item;
}
export interface DictionaryMarker<Key, Value> {
  readonly '~dictionary': [Key, Value];
}
export interface LocalMarker<Value> {
  readonly '~local': Value;
}
/** A reference to a part. `world.create` makes one from `First`. */
export interface PartMarker<Name extends string, First> extends EntityMarker<Name> {
  readonly '~first': First;
}
export interface OwnerMarker<Value> {
  readonly '~owner': Value;
}
export type PrivateIf<Private, Value> = true extends Private ? OwnerMarker<Value> : Value;
export type CollectionMarker = ListMarker<unknown> | DictionaryMarker<unknown, unknown>;

/** A projection reads the field of this name, and needs it to hold this type. */
export interface Reads<Name extends string, Value> {
  readonly '~reads': Name;
  readonly '~as': Value;
}

/** What is known of a field: its codec's traits, whom it is sent to, and whether it has what only an entity's may. */
export type Fact = CodecTrait | 'entityOption' | 'public' | 'private' | 'places' | Reads<string, unknown>;

/** A codec that is typed only as `Codec` might have any trait, and is left to the checks at run time. */
export type Known<Facts> = CodecTrait extends Facts ? Exclude<Facts, CodecTrait> : Facts;
