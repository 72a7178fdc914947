export type { Client, Delayed } from '@colyseus/core';
export { closeDatagrams, configureDatagrams, type DatagramSettings } from './colyseus/datagrams.ts';
export { type Guest, guestWith } from './colyseus/guests.ts';
export { listRooms } from './colyseus/lobby.ts';
export { logger } from './colyseus/logger.ts';
export { closeDatabase } from './colyseus/process-database.ts';
export { type OwnerWrite, type ReplicatedRoom, replicatedRoom, type Sender } from './colyseus/room.ts';
export type { Arrival } from './colyseus/seat.ts';
export type { RoomOptions } from './engine/options.ts';
export { colyseusLogger } from './host/colyseus-log.ts';
export { type GameServer, type ServeOptions, serve } from './host/serve.ts';
export { SettingsError } from './host/settings.ts';
export { type InspectorOptions, inspector } from './inspector/index.ts';
export { MOVING, TRAVELLED } from './protocol/reentry.ts';
export { Refusal, type RefusalCode } from './protocol/refusal.ts';
export type { Route } from './replication/delivery/recipients.ts';
export type {
  AnyEntity,
  CharacterOf,
  EntitiesByName,
  Entity,
  EntityWithAll,
  PlayerOf,
  Scope,
  ServerEntity,
  Values,
} from './room/handles.ts';
export type { Image, ImageEntity } from './room/images/image.ts';
export type { Limits } from './room/limits.ts';
export type { PlayerState } from './room/session.ts';
export type { RoomStats } from './room/stats.ts';
export type { Audience, CreateOptions, RestoreOptions, ViewOptions, World } from './room/world.ts';
export { type StorageCode, StorageError } from './storage/database.ts';
export type { Dictionary, List } from './world/collections.ts';
export type { Unsubscribe } from './world/listeners.ts';
export type { Query } from './world/query.ts';
