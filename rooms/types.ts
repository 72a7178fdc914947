import type { MainCharacter } from 'shapewire';
import type { Entity, PlayerOf, ReplicatedRoom, Scope } from 'shapewire/server';
import type { ArenaGame, Body } from '../shapes/index.ts';

export type Room = ReplicatedRoom<ArenaGame>;
export type Area = Scope<ArenaGame>;
export type ArenaPlayer = PlayerOf<ArenaGame>;
export type Character = Entity<ArenaGame, typeof MainCharacter>;
/** A character, a bot or a creature. */
export type AnyBody = Entity<ArenaGame, typeof Body>;
