// What each player was entitled to on each tick, from the soak's own record of what it asked the room to do.
import { Player } from 'shapewire';
import { RADIUS, Record, SIZE } from './game.ts';

/** The radius, a cell's diagonal and the slack. */
const FARTHEST = RADIUS * 1.65;
const clamp = (value) => Math.max(-SIZE, Math.min(SIZE, value));

export class Oracle {
  /** By entity: 'owner', { team } or a rule. */
  audiences = new Map();
  /** By player. */
  teams = new Map();
  /** By player: the entities that their view follows, in place of their character. */
  centres = new Map();
  /** The session ids of those whose `onJoin` has not let them in. */
  joining = new Set<string>();
  /** By tick, then by session id: a map from each net id that may be seen to whether it is owned. */
  private entitled = new Map();
  /** By tick, then by player's net id. */
  private pastTeams = new Map();
  /** By text: the session ids that may have been sent it. */
  private readers = new Map();
  /** By number, from 1. */
  events = [];
  private texts = 0;

  constructor(
    private world,
    readonly hasRadius: boolean,
  ) {}

  newText() {
    return `#${this.texts++}#`;
  }

  newEvent(about) {
    return this.events.push({ netId: about.netId, tick: this.world.tick });
  }

  /** Runs just before a tick is sent. */
  record() {
    const { world } = this;
    const entities = [...world.query(Record)];
    const players = [...world.query(Player)].filter(({ sessionId }) => !this.joining.has(sessionId));
    const bySession = new Map();
    for (const player of players) {
      const seen = new Map(players.map((other) => [other.netId, other === player]));
      for (const { sessionId } of players) this.allow(sessionId, player);
      for (const entity of entities) {
        const owns = entity.owner === player;
        if (!owns && !this.maySee(player, entity)) continue;
        seen.set(entity.netId, owns);
        this.allow(entity.label, player);
        if (owns) this.allow(entity.secret, player);
        if (owns || this.areTeammates(player, entity.owner))
          for (const text of [entity.plan, entity.signal]) this.allow(text, player);
      }
      bySession.set(player.sessionId, seen);
    }
    this.entitled.set(world.tick, bySession);
    this.pastTeams.set(world.tick, new Map(players.map((player) => [player.netId, this.teams.get(player)])));
  }

  setTeam(player, team: string | null) {
    this.teams.set(player, team);
    this.world.setTeam(player, team);
  }

  /** A text for those who are in the team now. */
  newTextFor(team: string) {
    const text = this.newText();
    for (const [player, its] of this.teams) if (its === team && player.exists) this.allow(text, player);
    return text;
  }

  /** Undefined for a player who had left by then. */
  wereTeammates(tick: number, netId: number, otherId: number) {
    const teams = this.pastTeams.get(tick);
    return teams.has(otherId) ? Boolean(teams.get(netId)) && teams.get(netId) === teams.get(otherId) : undefined;
  }

  at(tick: number, sessionId: string) {
    return this.entitled.get(tick)?.get(sessionId);
  }

  mayRead(text: string, sessionId: string) {
    return text === sessionId || this.readers.get(text)?.has(sessionId) === true;
  }

  private areTeammates(player, other) {
    return Boolean(this.teams.get(player)) && this.teams.get(player) === this.teams.get(other);
  }

  private allow(text: string, player) {
    if (!this.readers.has(text)) this.readers.set(text, new Set());
    this.readers.get(text).add(player.sessionId);
  }

  private maySee(player, entity) {
    const { scope, owner } = entity;
    if (this.joining.has(owner?.sessionId) || (scope?.kind === 'player' && this.joining.has(scope.name))) return false;
    if (scope && scope.kind !== 'player' && !scope.players.includes(player)) return false;
    const audience = this.audiences.get(entity) ?? 'everyone';
    if (audience === 'owner' || (typeof audience === 'function' && !audience(player, entity))) return false;
    if (audience.team && audience.team !== this.teams.get(player)) return false;
    if (entity.parent) return this.maySee(player, entity.parent);
    if (!this.hasRadius || !entity.position) return true;
    const centres = (this.centres.get(player) ?? []).filter(({ exists }) => exists);
    const to = entity.position;
    return (centres.length > 0 ? centres : [player.character]).some(
      ({ position: from }) => Math.hypot(clamp(from.x) - clamp(to.x), clamp(from.y) - clamp(to.y)) <= FARTHEST,
    );
  }
}
