import type { z } from 'zod';
import type { Engine } from '../engine/engine.ts';
import type { Session } from '../room/session.ts';
import { otherBuildOf } from './builds.ts';
import { commonQuery, count, isAmong } from './filter.ts';
import type { Inspected } from './inspected.ts';
import { nameOf, scopeName } from './names.ts';
import type { Dot, PlayerSight, Sight, View } from './reports.ts';
import { scan } from './scan.ts';

const PLAYERS_ON_A_PAGE = 6;
const MOST_DOTS = 3000;
const MOST_VIEWS = 200;
/** Around a chosen player, the map reaches this many times their radius. */
const SURROUNDINGS = 2;

export const sightQuery = commonQuery.extend({ firstPlayer: count.default(0) });

const rounded = (value: number): number => Number(value.toPrecision(6));

/** Keeps at most `MOST_DOTS`. Which ones depends on their ids alone, so the map does not flicker. */
class DotSample {
  dots: Dot[] = [];
  oneIn = 1;

  takes(netId: number): boolean {
    return (Math.imul(netId, 0x9e3779b1) >>> 0) * this.oneIn < 2 ** 32;
  }

  add(dot: Dot): void {
    if (this.dots.push(dot) <= MOST_DOTS) return;
    this.oneIn *= 2;
    this.dots = this.dots.filter(([netId]) => this.takes(netId));
  }
}

/** One for each centre. A player who is not connected has none, nor has one in a room where distance hides nothing. */
function viewsOf(engine: Engine, session: Session): View[] {
  const view = engine.replication.viewerOf(session)?.view;
  if (!view) return [];
  const { centres, radius } = view;
  return centres
    .slice(0, MOST_VIEWS)
    .map(({ point: [x, y] }) => ({ ...nameOf(session), x: rounded(x), y: rounded(y), radius }));
}

function describePlayer(room: Inspected, session: Session): PlayerSight {
  const { engine } = room;
  const { store, scopes, teams } = room.model;
  const connection = engine.connections.of(session);
  const isBehind = engine.replication.viewerOf(session)?.state === 'behind';
  const channel = connection?.datagramsWork ? 'datagrams' : 'WebSocket';
  return {
    ...nameOf(session),
    roles: session.roles,
    area: scopeName(scopes.areaOf(session) ?? scopes.world),
    team: teams.teamOf(session)?.toString() ?? null,
    build: otherBuildOf(room, session),
    link: session.state !== 'playing' ? session.state : isBehind ? `${channel}, behind` : channel,
    sees: store.tables.map(() => 0),
  };
}

/** How many of each archetype a page of players see, and a map of the entities with what one player sees marked. */
export async function sightOf(
  room: Inspected,
  query: z.output<typeof sightQuery>,
  isWanted: () => boolean,
): Promise<Sight> {
  const { engine } = room;
  const { grid } = engine.compiled;
  const sessions = [...room.model.sessions];
  const lastPage = Math.max(0, Math.ceil(sessions.length / PLAYERS_ON_A_PAGE) - 1);
  const firstPlayer = Math.min(query.firstPlayer, lastPage * PLAYERS_ON_A_PAGE);
  const listed = sessions.slice(firstPlayer, firstPlayer + PLAYERS_ON_A_PAGE);
  const players = listed.map((session) => describePlayer(room, session));
  const chosen = room.sessionWith(query.player);
  const chosenName = chosen ? nameOf(chosen) : null;
  const shown = chosen ? [chosen] : sessions.slice(0, MOST_VIEWS);
  const views = shown.flatMap((session) => viewsOf(engine, session)).slice(0, MOST_VIEWS);
  // Several centres may be far apart, so the map then shows the whole room.
  const focus = chosen && views.length === 1 ? views[0] : null;
  const reach = focus?.radius ? focus.radius * SURROUNDINGS : Infinity;
  const sample = new DotSample();
  const point = new Float64Array(3);

  const scanMs = await scan(room.model.store, 0, isWanted, (entity, slot): undefined => {
    const { netId, $table: table } = entity;
    for (let i = 0; i < listed.length; i++) if (room.sees(listed[i], netId)) players[i].sees[table.index]++;
    if (!grid || !table.plan.position || !sample.takes(netId) || !isAmong(room, query, entity, slot)) return;
    grid.readRow(table, entity.$row, point);
    if (focus && Math.max(Math.abs(point[0] - focus.x), Math.abs(point[1] - focus.y)) > reach) return;
    const lit = !chosen || room.sees(chosen, netId);
    sample.add([netId, table.index, rounded(point[0]), rounded(point[1]), lit]);
  });

  const bounds = focus && reach < Infinity ? { x: focus.x, y: focus.y, reach } : null;
  return {
    players,
    firstPlayer,
    playersOnAPage: PLAYERS_ON_A_PAGE,
    playerCount: sessions.length,
    chosen: chosenName,
    scanMs,
    map: grid ? { axes: grid.axes, bounds, dots: sample.dots, oneIn: sample.oneIn, views } : null,
  };
}
