export { Refusal, type RefusalCode } from '../src/protocol/refusal.ts';
export type { Dictionary, Edit, List } from '../src/world/collections.ts';
export type { Unsubscribe } from '../src/world/listeners.ts';
export type { Query } from '../src/world/query.ts';
export type { Conditions } from './connection/conditions.ts';
export { type ClientLog, JoinError } from './connection/dialer.ts';
export type { Closure, ReconnectReason, Status } from './connection/session.ts';
export type { Binding, DrawnWorld } from './drawn/world.ts';
export { guestToken } from './guest.ts';
export type {
  AnyEntity,
  ClientDictionary,
  ClientEntity,
  ClientList,
  DynamicEntity,
  EntitiesByName,
  Entity,
  EntityWithAll,
  OwnCharacter,
  OwnEntity,
  OwnPlayer,
  Values,
} from './handles.ts';
export { type JoinOptions, join } from './join.ts';
export type { RoomClock } from './netcode/clock.ts';
export type { FieldMapping, ShapeMapping } from './outbox/mappings.ts';
export type { Mismatch, Prediction } from './prediction/prediction.ts';
export type { LeaveReason } from './replica/row.ts';
export type { ClientRoom, ClientScope } from './room.ts';
export type { ClientWorld } from './world.ts';
