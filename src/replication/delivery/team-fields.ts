import type { RoomModel } from '../../room/model.ts';
import type { Session } from '../../room/session.ts';
import { NO_TEAM } from '../../room/teams.ts';
import type { Journal } from '../catch-up/journal.ts';
import type { Encoders } from '../encode/encoders.ts';
import type { TeamSink } from '../encode/sink.ts';
import { HELD, NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { Published } from './published.ts';
import type { Viewer } from './viewer.ts';
import type { Viewers } from './viewers.ts';

type Parts = Pick<RoomModel, 'layout' | 'sessions' | 'teams' | 'ownership' | 'teleports'> & {
  readonly records: TickBuffer;
  readonly encoders: Encoders;
  readonly published: Published;
  readonly viewers: Viewers;
};

interface Member {
  readonly session: Session;
  readonly netId: number;
  readonly team: number;
}

/**
 * Addresses team fields to those who see an entity and are in its owner's team. A client is first given them whole, and
 * then their changes. Whenever anyone but a newcomer to the entity gains the right to them, they are *renewed*: all of
 * the team gets them whole again, so nothing is kept for a viewer and an entity.
 */
export class TeamFields implements TeamSink {
  /** Some archetype has team fields. In any other room nobody is in a team here. */
  private readonly areDeclared: boolean;
  private readonly parts: Parts;
  /** By the player's slot, as of the tick that is being sent. */
  private readonly members = new Map<number, Member>();
  /** By viewer. */
  private readonly teamByNumber: number[] = [NO_TEAM];
  private version = -1;
  private journal: Journal | null = null;
  // What this tick has brought, by slot.
  private readonly renewed = new Set<number>();
  private readonly newcomers = new Map<number, number[]>();

  constructor(parts: Parts) {
    this.parts = parts;
    this.areDeclared = parts.layout.archetypes.some(({ teamSections }) => teamSections.length > 0);
  }

  admit({ number, slot }: Viewer): void {
    this.teamByNumber[number] = this.teamOfPlayer(slot);
  }

  teamOfPlayer(slot: number): number {
    return this.members.get(slot)?.team ?? NO_TEAM;
  }

  /** The team that gets this entity's team fields, if it has any. */
  teamOf(slot: number): number {
    const { encoders, published } = this.parts;
    return this.members.size > 0 && encoders.hasTeamFields(slot) ? this.teamOfPlayer(published.ownerOf(slot)) : NO_TEAM;
  }

  /** Whether a player who has the entity as of that tick lacks something of its team fields. */
  hasNews(slot: number, player: number, asOf: number): boolean {
    const team = this.teamOf(slot);
    return team !== NO_TEAM && team === this.teamOfPlayer(player) && this.parts.encoders.teamChangedAt(slot) > asOf;
  }

  /** Takes in who has changed team. It must come before the tick's changes. */
  beginTick(journal: Journal | null): void {
    const { teams } = this.parts;
    this.journal = journal;
    if (!this.areDeclared || this.version === teams.version) return;
    this.version = teams.version;
    this.regroup();
  }

  /** It is new, or has a new owner. */
  noteOwner(slot: number): void {
    if (this.teamOf(slot) !== NO_TEAM) this.renewed.add(slot);
  }

  /** It has moved into this viewer's sight. */
  noteNewcomer(slot: number, viewer: number): void {
    const team = this.teamByNumber[viewer];
    if (team === NO_TEAM || team !== this.teamOf(slot)) return;
    this.newcomers.get(slot)?.push(viewer) ?? this.newcomers.set(slot, [viewer]);
  }

  wantsChanges(slot: number): boolean {
    return this.teamOf(slot) !== NO_TEAM && !this.renewed.has(slot);
  }

  share(slot: number, buffer: TickBuffer): void {
    if (buffer !== this.parts.records) this.parts.teleports.writeEntry(buffer, slot);
    this.giveToTeam(slot, buffer, buffer.collect(), this.newcomers.get(slot));
    this.journal?.noteTeamNews(slot);
  }

  /** Gives team fields whole. It must come after the tick's enter records have been handed out. */
  endTick(): void {
    const { renewed, newcomers } = this;
    if (renewed.size + newcomers.size === 0) return;
    const { records, encoders, published } = this.parts;
    for (const slot of renewed) {
      if (!published.bucketOf(slot) || this.teamOf(slot) === NO_TEAM) continue;
      encoders.noteRenewal(slot);
      this.giveToTeam(slot, records, this.whole(slot), undefined);
      this.journal?.noteTeamNews(slot);
    }
    for (const [slot, viewers] of newcomers) {
      if (renewed.has(slot)) continue;
      const whole = this.whole(slot);
      for (const viewer of viewers) records.give(whole, viewer);
    }
    renewed.clear();
    newcomers.clear();
  }

  private whole(slot: number): number {
    const { records, encoders } = this.parts;
    encoders.writeTeamFields(records.to(HELD), slot, -Infinity);
    return records.collect();
  }

  private giveToTeam(slot: number, buffer: TickBuffer, piece: number, except: readonly number[] | undefined): void {
    const { published, viewers } = this.parts;
    const watchers = published.bucketOf(slot)?.watchers;
    if (piece === NONE || !watchers) return;
    const team = this.teamOf(slot);
    const owner = viewers.at(published.ownerOf(slot))?.number;
    for (let i = 0; i < watchers.length; i++) {
      const viewer = watchers[i];
      if (this.teamByNumber[viewer] === team && viewer !== owner && !except?.includes(viewer))
        buffer.give(piece, viewer);
    }
  }

  private regroup(): void {
    const { sessions, teams, viewers, ownership } = this.parts;
    const { members } = this;
    for (const [slot, member] of members) {
      if (teams.idOf(member.session) === member.team) continue;
      // What a player who has left owned is deleted or handed on, and a leave listener may still read it.
      if (sessions.at(slot) === member.session) this.part(member);
      members.delete(slot);
    }
    const joined = new Set<Session>();
    const reinforced = new Set<number>();
    for (const session of sessions) {
      const { slot, player } = session;
      const team = teams.idOf(session);
      if (team === NO_TEAM || members.has(slot)) continue;
      members.set(slot, { session, netId: player.netId, team });
      joined.add(session);
      // One who has no view yet gets the team's fields with it.
      if ((viewers.at(slot)?.state ?? 'joining') !== 'joining') reinforced.add(team);
    }
    for (const { session, team } of members.values())
      if (joined.has(session) || reinforced.has(team))
        for (const slot of ownership.ownedBy(session))
          if (this.parts.encoders.hasTeamFields(slot)) this.renewed.add(slot);
    for (const viewer of viewers.all) this.admit(viewer);
  }

  /** Has a player's client forget its team's fields, and the team's clients forget the player's. */
  private part({ session, netId, team }: Member): void {
    for (const viewer of this.parts.viewers.all) {
      if (this.teamByNumber[viewer.number] !== team) continue;
      viewer.notes.noteParting(viewer.slot === session.slot ? 0 : netId);
      viewer.wake();
    }
  }
}
