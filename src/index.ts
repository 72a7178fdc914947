export { predicted } from '../client-sdk/making/predicted.ts';
export { input } from '../client-sdk/prediction/input.ts';
export { physics } from '../client-sdk/prediction/physics.ts';
export type { TextCodec } from './codec/bytes.ts';
export type { Codec, CodecSpec, CodecTrait, Quaternion, Vector2, Vector3 } from './codec/codec.ts';
export { type DeclarationCode, DeclarationError, ValueError } from './codec/errors.ts';
export { codec } from './codec/index.ts';
export type { IntegerCodec } from './codec/numbers.ts';
export type { EntityMarker } from './codec/references.ts';
export { type FromSchemaOptions, fromSchema, partOf } from './from-schema/index.ts';
export type { Converted } from './from-schema/types.ts';
export { Refusal, type RefusalCode } from './protocol/refusal.ts';
export type { ProjectionBuilder } from './shape/builder.ts';
export { type Catalog, catalog, type Game, type GameWith } from './shape/catalog.ts';
export type { CatalogDescription } from './shape/description.ts';
export {
  computed,
  dictionaryOf,
  type Field,
  field,
  listOf,
  local,
} from './shape/field.ts';
export { Listed } from './shape/listed.ts';
export type { Maker } from './shape/making.ts';
export type {
  DictionaryMarker,
  ListMarker,
  LocalMarker,
  OwnerMarker,
  PartMarker,
  Reads,
  Sent,
} from './shape/markers.ts';
export { command, event, type Message, rpc } from './shape/messages.ts';
export type { BodyHooks, Physics, WorldHooks } from './shape/physics.ts';
export {
  type Archetype,
  archetype,
  type Declared,
  type Delivery,
  type FieldToken,
  MainCharacter,
  type Mixin,
  mixin,
  type OwnershipTag,
  Player,
  type Propagation,
  type Shape,
} from './shape/shapes.ts';
export type { StepContext, StepEntity, StepState } from './shape/step.ts';
