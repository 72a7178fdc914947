import { invariant } from '../world/invariant.ts';
import type { UndoLog } from '../world/undo-log.ts';
import type { Session } from './session.ts';

export type Team = string | number;

export const NO_TEAM = 0;

export function demandTeam(team: unknown): asserts team is Team {
  // NaN is what arithmetic makes of undefined, and would put everyone whose lookup failed in one team.
  if (typeof team !== 'string' && (typeof team !== 'number' || Number.isNaN(team)))
    throw new TypeError('A team is a string or a number');
}

/** Numbers the teams that some player is in or some entity is shown to, and forgets the rest. */
export class Teams {
  /** Counts changes to who is in which team. */
  version = 0;
  private readonly ids = new Map<Team, number>();
  private readonly uses = new Map<number, { readonly team: Team; count: number }>();
  private readonly ofPlayers = new Map<Session, number>();
  private readonly log: UndoLog;
  private lastId = NO_TEAM;

  constructor(log: UndoLog) {
    this.log = log;
  }

  idOf(session: Session): number {
    return this.ofPlayers.get(session) ?? NO_TEAM;
  }

  teamWith(id: number): Team | undefined {
    return this.uses.get(id)?.team;
  }

  teamOf(session: Session): Team | undefined {
    return this.teamWith(this.idOf(session));
  }

  membersOf(team: Team): Session[] {
    demandTeam(team);
    const wanted = this.ids.get(team);
    const members: Session[] = [];
    for (const [session, id] of this.ofPlayers) if (id === wanted) members.push(session);
    return members;
  }

  set(session: Session, team: Team | null): void {
    const former = this.idOf(session);
    if (team === null) this.log.unset(this.ofPlayers, session);
    else this.log.set(this.ofPlayers, session, this.hold(team));
    if (former !== NO_TEAM) this.release(former);
    this.version++;
    session.invalidateView(this.log);
  }

  /** The team's id, which is above 0. It stands until each `hold` has had its `release`. */
  hold(team: Team): number {
    demandTeam(team);
    const id = this.ids.get(team) ?? this.unusedId();
    const use = this.uses.get(id) ?? { team, count: 0 };
    this.log.keep(use, 'count');
    use.count++;
    this.log.set(this.ids, team, id);
    this.log.set(this.uses, id, use);
    return id;
  }

  release(id: number): void {
    const use = this.uses.get(id);
    invariant(use, 'a team is released no more often than it is held');
    this.log.keep(use, 'count');
    if (--use.count > 0) return;
    this.log.unset(this.uses, id);
    this.log.unset(this.ids, use.team);
  }

  verify(heldByEntities: number): void {
    const held = [...this.uses.values()].reduce((sum, { count }) => sum + count, 0);
    const exact = held === heldByEntities + this.ofPlayers.size && this.ids.size === this.uses.size;
    invariant(exact && [...this.ofPlayers.keys()].every(({ isOver }) => !isOver), 'only teams in use are kept');
  }

  /** An id that was just released is not taken again, since views keep it until the tick ends. */
  private unusedId(): number {
    do this.lastId = (this.lastId % 0x7fffffff) + 1;
    while (this.uses.has(this.lastId));
    return this.lastId;
  }
}
