import type { AnyHandle } from '../world/handle.ts';
import type { Session } from './session.ts';

export type ScopeKind = 'world' | 'player' | 'area' | 'cell';

/** Games get these as they are. The members with `$` are the engine's, and only `Scopes` changes them. */
export class Scope {
  readonly kind: ScopeKind;
  readonly name: string;
  /** For a cell, the area that it is part of. */
  readonly area: Scope | null;
  exists = true;
  readonly $id: number;
  /** For a player's own scope, whose it is. */
  readonly $holder: Session | null;
  $master: Session | null = null;
  /** In order of arrival. */
  readonly $sessions = new Set<Session>();
  /** Not kept for the world's scope, which nobody deletes. */
  readonly $slots = new Set<number>();
  /** An area's cells, or the world's areas. */
  readonly $children = new Map<string, Scope>();

  constructor(id: number, kind: ScopeKind, name: string, area: Scope | null = null, holder: Session | null = null) {
    this.$id = id;
    this.kind = kind;
    this.name = name;
    this.area = area;
    this.$holder = holder;
  }

  /** A game's `onJoin` may ask, and so a joining player counts where there is no other. */
  get master(): AnyHandle | null {
    return (this.$master ?? [...this.$sessions].find(({ isSpectator }) => !isSpectator))?.player ?? null;
  }

  get players(): AnyHandle[] {
    return [...this.$sessions].map((session) => session.player);
  }

  cell(name: string): Scope | undefined {
    return this.$children.get(name);
  }
}
