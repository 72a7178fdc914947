import { type AnyHandle, Handle } from '../world/handle.ts';
import { invariant } from '../world/invariant.ts';
import type { EntityStore } from '../world/store.ts';
import { demandNarrowing } from './narrowing.ts';
import { demandTeam, type Team, type Teams } from './teams.ts';

// The audience of a slot is one of these, or a team's id, which is above zero.
export const EVERYONE = 0;
export const OWNER_ALONE = -1;
export const BY_RULE = -2;

export type Rule = (player: AnyHandle, entity: AnyHandle) => boolean;
export type AnyAudience = 'everyone' | 'owner' | { readonly team: Team } | Rule;

const TEAM_OPTIONS = ['team'];

/** Throws for anything unknown: a misspelt audience must not fall back to everyone. */
export function demandAudience(audience: unknown): asserts audience is AnyAudience {
  if (typeof audience === 'function' || audience === 'everyone' || audience === 'owner') return;
  // A player with a field named `team` would otherwise stand for all of that team.
  if (typeof audience !== 'object' || audience === null || audience instanceof Handle)
    throw new TypeError(`An audience is 'everyone', 'owner', { team } or a function`);
  demandNarrowing('An audience', audience, TEAM_OPTIONS);
  demandTeam((audience as { team?: unknown }).team);
}

/** Who, among those in an entity's scope and range, may see it. Its owner always does. */
export class Audiences {
  /** Counts changes, so that what is worked out from audiences can be kept until the next. */
  version = 0;
  private readonly store: EntityStore;
  private readonly teams: Teams;
  private readonly bySlot = new Map<number, Rule>();

  constructor(store: EntityStore, teams: Teams) {
    this.store = store;
    this.teams = teams;
  }

  /** By slot. */
  get rules(): ReadonlyMap<number, Rule> {
    return this.bySlot;
  }

  at(slot: number): AnyAudience {
    const code = this.store.audienceAt(slot);
    if (code === BY_RULE) return this.bySlot.get(slot) as Rule;
    return code > 0 ? { team: this.teams.teamWith(code) as Team } : code === OWNER_ALONE ? 'owner' : 'everyone';
  }

  set(slot: number, audience: AnyAudience): void {
    const code = this.hold(audience);
    const former = this.store.audienceAt(slot);
    if (former > 0) this.teams.release(former);
    if (typeof audience === 'function') this.store.undoLog.set(this.bySlot, slot, audience);
    else if (former === BY_RULE) this.store.undoLog.unset(this.bySlot, slot);
    if (code === former) return;
    this.version++;
    this.store.setAudience(slot, code);
  }

  /** For an entity that is being deleted. */
  remove(slot: number): void {
    const code = this.store.audienceAt(slot);
    if (code === BY_RULE) this.store.undoLog.unset(this.bySlot, slot);
    else if (code > 0) this.teams.release(code);
  }

  verify(): void {
    const codes = this.store.liveSlots().map((slot) => this.store.audienceAt(slot));
    invariant(codes.filter((code) => code === BY_RULE).length === this.bySlot.size, 'each rule has its entity');
    this.teams.verify(codes.filter((code) => code > 0).length);
  }

  private hold(audience: AnyAudience): number {
    if (typeof audience === 'object') return this.teams.hold(audience.team);
    return typeof audience === 'function' ? BY_RULE : audience === 'owner' ? OWNER_ALONE : EVERYONE;
  }
}
