import type { AnyHandle } from '../world/handle.ts';
import { AUDIENCE, type EntityStore } from '../world/store.ts';

// The `AUDIENCE` of a slot is one of these, or a team's id, which is above zero.
export const EVERYONE = 0;
export const OWNER_ALONE = -1;
export const BY_RULE = -2;

export type Team = string | number;
export type Rule = (player: AnyHandle, entity: AnyHandle) => boolean;
export type Audience = 'everyone' | 'owner' | { readonly team: Team } | Rule;

/** Who, among those in an entity's scope and range, may see it. Its owner always does. */
export class Audiences {
  /** By slot. */
  readonly rules = new Map<number, Rule>();
  private readonly store: EntityStore;
  private readonly teams = new Map<Team, number>();

  constructor(store: EntityStore) {
    this.store = store;
  }

  teamId(team: Team): number {
    if (typeof team !== 'string' && typeof team !== 'number') throw new TypeError('A team is a string or a number');
    if (!this.teams.has(team)) this.teams.set(team, this.teams.size + 1);
    return this.teams.get(team) as number;
  }

  /** Throws for anything unknown: a misspelt audience must not fall back to everyone. */
  codeOf(audience: Audience): number {
    if (typeof audience === 'function') return BY_RULE;
    if (audience === 'everyone' || audience === 'owner') return audience === 'owner' ? OWNER_ALONE : EVERYONE;
    if (typeof audience === 'object' && audience !== null) return this.teamId(audience.team);
    throw new TypeError(`An audience is 'everyone', 'owner', { team } or a function`);
  }

  set(slot: number, audience: Audience): void {
    const code = this.codeOf(audience);
    if (typeof audience === 'function') this.rules.set(slot, audience);
    else this.rules.delete(slot);
    if (this.store.get(slot, AUDIENCE) !== code) this.store.set(slot, AUDIENCE, code);
  }
}
