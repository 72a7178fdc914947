// What the server tells the page. Any text here may be a player's.

/** Every answer of the inspector's has this header, so the page can tell it from a proxy's or another server's. */
export const SIGNATURE = 'Shapewire-Inspector';

export interface RoomSummary {
  readonly roomId: string;
  readonly name: string;
  readonly clients: number;
  /** The public address of its process, or else that process's id. */
  readonly process: string;
}

export interface RoomList {
  readonly rooms: readonly RoomSummary[];
  /** False if the matchmaker did not answer, so that only this process's rooms are known. */
  readonly isWhole: boolean;
}

export interface PlayerName {
  readonly netId: number;
  readonly name: string;
}

interface ByChannel {
  readonly websocket: number;
  readonly datagram: number;
}

/** In bytes a second. */
export interface Rates {
  /** How long a time they are the average of. */
  readonly seconds: number;
  readonly sent: ByChannel;
  readonly received: ByChannel;
  readonly committed: number;
  /** In the order of the overview's archetypes, and of each one's fields. */
  readonly archetypes: readonly { readonly all: number; readonly fields: readonly number[] }[];
}

export interface Commit {
  readonly tick: number;
  readonly ms: number;
  readonly bytes: number;
}

export interface Saving {
  /** Null in a room that stores only accounts. */
  readonly world: string | null;
  readonly accounts: number;
  readonly ageMs: number;
  readonly count: number;
  readonly failures: number;
  readonly bytes: number;
  /** Those that landed while the room was watched, oldest first. */
  readonly recent: readonly Commit[];
}

/** The catalog that a client was built with. */
export interface Build {
  /** Empty for a client with no shapes compiled in. */
  readonly hash: string;
  /** Null where the client has not said it. */
  readonly version: number | null;
}

export interface RefusalReport {
  readonly tick: number;
  readonly player: string;
  readonly code: string;
  readonly subject: string;
  readonly message: string;
}

/** One kind of error. All but the count is of the latest. */
export interface ErrorReport {
  readonly id: number;
  readonly count: number;
  readonly tick: number;
  readonly player: string | null;
  readonly subject: string;
  readonly summary: string;
  readonly stack: string;
}

/** One field of one input, as one player's client says it. All but the count is of the latest. */
export interface MismatchReport {
  readonly count: number;
  readonly tick: number;
  readonly player: string;
  readonly input: string;
  readonly field: string;
  readonly predicted: string;
  readonly actual: string;
}

export interface Overview {
  readonly tick: number;
  readonly tickBudgetMs: number;
  readonly dilation: number;
  readonly tickTimes: readonly number[];
  readonly players: number;
  readonly slowClients: number;
  /** Null until the room has been watched for long enough. */
  readonly rates: Rates | null;
  /** Null in a room that saves nothing. */
  readonly saving: Saving | null;
  readonly archetypes: readonly {
    readonly name: string;
    readonly count: number;
    readonly bytes: number;
    readonly bytesByField: readonly (readonly [field: string, bytes: number])[];
  }[];
  readonly contained: number;
  readonly scopes: { readonly id: number; readonly name: string }[];
  /** The room's own comes first. */
  readonly builds: readonly (Build & { readonly players: number })[];
  readonly errorCount: number;
  readonly clamps: number;
  readonly outOfBounds: number;
  readonly refusalsByCode: readonly (readonly [code: string, count: number])[];
  // These three have the newest first.
  readonly refusals: readonly RefusalReport[];
  readonly errors: readonly ErrorReport[];
  /** Null in a game with no inputs. */
  readonly mismatches: readonly MismatchReport[] | null;
}

export interface EntityName {
  readonly netId: number;
  readonly archetype: string;
}

export interface EntityHead extends EntityName {
  /** Null for the server. */
  readonly owner: PlayerName | null;
  readonly parent: EntityName | null;
  readonly childCount: number;
  /** Null as a client has the entity, since it is told neither. */
  readonly placing: { readonly scope: string; readonly audience: string } | null;
}

export interface FieldValue {
  readonly name: string;
  readonly value: string;
  /** The value cannot be had, and `value` has words in its place. */
  readonly isUnknown?: true;
}

export interface EntityRow extends EntityHead {
  readonly values: readonly FieldValue[];
  /** The field in which the search found its text. */
  readonly foundIn?: string;
}

export interface EntityPage {
  /** Whose client has the entities so. Null for the server's own values. */
  readonly viewer: PlayerName | null;
  readonly rows: readonly EntityRow[];
  /** The `from` of the next page. */
  readonly next: number | null;
  readonly scanMs: number;
}

export interface EntityDetail extends EntityHead {
  readonly fields: readonly (FieldValue & { readonly sentAs: readonly string[] })[];
  /** What it is inside, from the outermost. */
  readonly ancestors: readonly EntityName[];
  /** The first of them. */
  readonly children: readonly EntityName[];
  /** Null as a client has the entity. */
  readonly seenBy: { readonly first: readonly PlayerName[]; readonly count: number } | null;
}

export interface EntityAnswer {
  readonly viewer: PlayerName | null;
  readonly entity: EntityDetail | 'deleted' | 'unseen';
}

export interface PlayerSight extends PlayerName {
  readonly roles: readonly string[];
  readonly area: string;
  readonly team: string | null;
  readonly link: string;
  /** Null if it is the room's own. */
  readonly build: Build | null;
  /** Counts, in the order of the overview's archetypes. */
  readonly sees: number[];
}

export interface View extends PlayerName {
  readonly x: number;
  readonly y: number;
  readonly radius: number;
}

/** `lit` is false for what the chosen player does not see. */
export type Dot = readonly [netId: number, archetype: number, x: number, y: number, lit: boolean];

/** A square: its centre, and half of its side. */
export interface Bounds {
  readonly x: number;
  readonly y: number;
  readonly reach: number;
}

export interface WorldMap {
  readonly axes: string;
  /** Null for the whole world. */
  readonly bounds: Bounds | null;
  readonly dots: readonly Dot[];
  /** A crowded map has only one entity in so many. */
  readonly oneIn: number;
  readonly views: readonly View[];
}

export interface Sight {
  readonly players: readonly PlayerSight[];
  readonly firstPlayer: number;
  readonly playersOnAPage: number;
  readonly playerCount: number;
  readonly chosen: PlayerName | null;
  readonly scanMs: number;
  /** Null in a room with no grid. */
  readonly map: WorldMap | null;
}
