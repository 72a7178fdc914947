import type { ImageArea, Json, Placing, Rename } from '../../room/images/image.ts';

// A running world as JSON, for the same game to take up after an edit. Unlike an image, it has the players, and says
// which hook made what. An id below 0 is that of an entity which the database has, negated.

export type ScopeState = { readonly area: string; readonly cell?: string } | { readonly player: number };

export interface EntityState {
  readonly id: number;
  readonly archetype: string;
  readonly fields: Readonly<Record<string, Json>>;
  readonly parent?: number;
  /** Its place among its parent's children. */
  readonly rank?: number;
  /** A `Player`'s id. */
  readonly owner?: number;
  readonly scope?: ScopeState;
  readonly visibleTo?: Placing['visibleTo'] | 'rule';
  /** Its id in the database, should a closing room's hooks put it there. */
  readonly storedAs?: number;
  /** It is in the world's part, and this says only that the player had it. */
  readonly isLent?: boolean;
}

/** What comes back at one time: the world, or one player. */
export interface Part {
  /** Oldest first. */
  readonly entities: readonly EntityState[];
  readonly areas: readonly ImageArea[];
  /** By archetype, the entities that its hook made, in order, and whether or not they still exist. */
  readonly born: Readonly<Record<string, readonly number[]>>;
  readonly bornAreas: readonly string[];
}

export interface PlayerPart extends Part {
  readonly player: number;
  readonly character?: number;
  /** What they controlled. */
  readonly body?: number;
  readonly sessionId: string;
  readonly account: string | null;
  readonly team?: Json;
  readonly area?: string;
  readonly cells: readonly string[];
  readonly view?: { readonly centres: readonly Json[]; readonly radius?: number; readonly bytesPerSecond?: number };
}

export interface WorldPart extends Part {
  readonly tick: number;
  readonly lastId: number;
  readonly renames: readonly Rename[];
}

/** Of the entities that come back with it. */
export const idsIn = ({ entities }: Part): number[] => entities.flatMap(({ id, isLent }) => (isLent ? [] : id));

/** A copy that has the new session id wherever it had the old one. */
export const withSessionId = <State extends Part | EntityState>(state: State, from: string, to: string): State =>
  JSON.parse(JSON.stringify(state).replaceAll(from, () => to));
