// What the server tells the page. Any text here may be a player's.

export interface RoomSummary {
  readonly roomId: string;
  readonly name: string;
  readonly clients: number;
  readonly entities: number;
}

export interface PlayerName {
  readonly netId: number;
  readonly name: string;
}

interface ByChannel {
  readonly websocket: number;
  readonly datagram: number;
}

export interface Overview {
  /** The server's clock, for turning counts into rates. */
  readonly atMs: number;
  readonly tick: number;
  readonly tickBudgetMs: number;
  readonly dilation: number;
  readonly tickTimes: readonly number[];
  readonly players: number;
  /** For a room that saves. With a null `world`, it stores only accounts. */
  readonly saving: { readonly world: string | null; readonly ageMs: number } | undefined;
  readonly archetypes: readonly {
    readonly name: string;
    readonly count: number;
    readonly bytes: number;
    readonly bytesByField: readonly (readonly [field: string, bytes: number])[];
  }[];
  readonly scopes: { readonly id: number; readonly name: string }[];
  readonly bytesSent: ByChannel;
  readonly bytesReceived: ByChannel;
  readonly slowClients: number;
  readonly errors: number;
  readonly clamps: number;
  readonly outOfBounds: number;
  readonly refusalsByCode: readonly (readonly [code: string, count: number])[];
  /** Newest first. */
  readonly refusals: readonly { tick: number; player: string; code: string; subject: string }[];
}

export interface EntityRow {
  readonly netId: number;
  readonly archetype: string;
  /** Null for the server. */
  readonly owner: PlayerName | null;
  readonly scope: string;
  readonly audience: string;
  readonly values: readonly (readonly [field: string, value: string])[];
}

export interface EntityPage {
  readonly rows: readonly EntityRow[];
  /** The `from` of the next page. */
  readonly next: number | null;
  readonly scanMs: number;
}

export interface EntityDetail extends Omit<EntityRow, 'values'> {
  readonly fields: readonly { readonly name: string; readonly value: string; readonly sentAs: readonly string[] }[];
  readonly seenBy: readonly PlayerName[];
  readonly seenByCount: number;
  readonly parent: { readonly netId: number; readonly archetype: string } | null;
  readonly childCount: number;
}

export interface PlayerSight extends PlayerName {
  readonly roles: readonly string[];
  readonly area: string;
  readonly link: string;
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
