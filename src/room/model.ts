import type { Layout } from '../protocol/layout.ts';
import type { Game } from '../shape/catalog.ts';
import type { Grid } from '../world/grid.ts';
import { EntityStore, type StoreOptions } from '../world/store.ts';
import { Attendance } from './attendance.ts';
import { Audiences } from './audiences.ts';
import { Containment } from './containment.ts';
import { Control } from './control.ts';
import { Creations } from './creations.ts';
import { Entities } from './entities.ts';
import { EntityListeners } from './entity-listeners.ts';
import { Holds } from './holds.ts';
import { Joins } from './joins.ts';
import type { Limits } from './limits.ts';
import { Moves } from './moves.ts';
import { Nesting } from './nesting.ts';
import { Ownership } from './ownership.ts';
import { OwnershipTags } from './ownership-tags.ts';
import { PastOwners } from './past-owners.ts';
import { Players } from './players.ts';
import { type Log, Reporter } from './reporter.ts';
import { Scopes } from './scopes.ts';
import type { Session } from './session.ts';
import { Sessions } from './sessions.ts';
import { RoomStats } from './stats.ts';
import { Teams } from './teams.ts';
import { Teleports } from './teleports.ts';
import type { RoomTime } from './time.ts';
import { Undo } from './undo.ts';
import { Vantages } from './vantages.ts';
import { ViewSettings } from './view-settings.ts';

export interface ModelOptions {
  readonly game: Game;
  readonly layout: Layout;
  readonly limits: Limits;
  readonly grid: Grid | undefined;
  /** The grid again, but undefined where distance hides nothing. */
  readonly viewGrid: Grid | undefined;
  readonly viewRadius: number | undefined;
  readonly time: RoomTime;
  readonly log: Log;
}

/** The parts of one room's model. It does nothing itself, and each user of it names the parts that it needs. */
export interface RoomModel extends ModelOptions {
  readonly stats: RoomStats;
  readonly reporter: Reporter;
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly attendance: Attendance;
  readonly scopes: Scopes;
  readonly teams: Teams;
  readonly audiences: Audiences;
  readonly viewSettings: ViewSettings;
  readonly listeners: EntityListeners;
  readonly creations: Creations;
  readonly joins: Joins;
  readonly pastOwners: PastOwners;
  readonly ownership: Ownership;
  readonly entities: Entities;
  readonly containment: Containment;
  readonly control: Control;
  readonly vantages: Vantages;
  readonly nesting: Nesting;
  readonly holds: Holds;
  readonly moves: Moves;
  readonly teleports: Teleports;
  readonly players: Players;
  readonly undo: Undo;
}

/** Each part is built from those before it, and knows of none after it. */
export function buildModel(
  options: ModelOptions,
  rows: Pick<StoreOptions, 'archetypes' | 'firstGeneration'>,
): RoomModel {
  const { game, layout, limits, viewGrid, time, log } = options;
  const stats = new RoomStats();
  const reporter = new Reporter(log, stats);
  const store: EntityStore = new EntityStore({
    ...rows,
    position: layout.position,
    onClamp: () => stats.clamps++,
    surroundings: {
      time,
      report: reporter.report,
      scopeOf: (slot) => (store.scopeIdAt(slot) === 0 ? null : scopes.at(slot)),
      playerAt: (slot) => sessions.at(slot) as Session,
    },
  });
  const sessions = new Sessions(store);
  const attendance = new Attendance();
  const scopes = new Scopes(store, sessions, attendance);
  const teams = new Teams(store.undoLog);
  const audiences = new Audiences(store, teams);
  const viewSettings = new ViewSettings(store, viewGrid);
  const listeners = new EntityListeners(store.tables, store.undoLog, limits.entities, reporter.report);
  const creations = new Creations(store.undoLog);
  const joins = new Joins({ store, sessions, scopes });
  const pastOwners = new PastOwners(store, attendance);
  const ownership = new Ownership({ store, sessions, joins, pastOwners, listeners });
  const entities = new Entities({ game, limits, store, listeners, ownership, scopes, audiences, creations, joins });
  const holds = new Holds({ store, sessions, scopes, audiences, ownership });
  const containment = new Containment({ store, sessions, scopes, joins, ownership, entities, holds });
  const nesting = new Nesting({ store, entities, containment, listeners, reporter });
  const tags = new OwnershipTags({ store, sessions, attendance, scopes, ownership, entities, holds });
  const moves = new Moves({ store, sessions, scopes, entities, joins, holds, tags });
  const built = { stats, reporter, store, sessions, scopes, teams, audiences, viewSettings, listeners, creations };
  const parts = { ...built, nesting, attendance, joins, pastOwners, ownership, entities, containment, holds, moves };
  const teleports = new Teleports({ store, layout, time });
  const control = new Control(parts);
  return {
    ...options,
    ...parts,
    teleports,
    control,
    vantages: new Vantages({ ...options, ...parts, control }),
    players: new Players(parts),
    undo: new Undo(parts),
  };
}
