import type { Binding } from '../colyseus/binding.ts';
import type { Scope } from '../room/scope.ts';
import { nameOf, scopeName } from './names.ts';
import type { Overview } from './page/reports.ts';
import { readWatch } from './watch.ts';

const MOST_SCOPES = 200;

function listScopes(scope: Scope, found: Overview['scopes'] = []): Overview['scopes'] {
  found.push({ id: scope.$id, name: scopeName(scope) });
  for (const child of scope.$children.values()) {
    if (found.length === MOST_SCOPES) break;
    listScopes(child, found);
  }
  return found;
}

/** A room's counters. Nothing here grows with the number of its entities. */
export function overviewOf(binding: Binding): Overview {
  const { engine, environment } = binding;
  const { stats, world, saving } = engine;
  const { store, sessions, scopes, time } = engine.model;
  const { tickTimes, bytesByField } = readWatch(binding);
  return {
    atMs: environment.now(),
    tick: world.tick,
    tickBudgetMs: time.seconds * 1000,
    dilation: time.dilation,
    tickTimes,
    players: sessions.size,
    saving: saving && { world: saving.worldName, ageMs: stats.commits.ageMilliseconds },
    archetypes: store.tables.map(({ plan: { model }, roster }) => ({
      name: model.name,
      count: roster.size,
      bytes: stats.bytesEncoded[model.name] ?? 0,
      bytesByField: Object.entries(bytesByField[model.name] ?? {}),
    })),
    scopes: listScopes(scopes.world),
    bytesSent: stats.bytesSent,
    bytesReceived: stats.bytesReceived,
    slowClients: stats.slowClients,
    errors: stats.errors,
    clamps: stats.clamps,
    outOfBounds: stats.outOfBounds,
    refusalsByCode: Object.entries(stats.refusals),
    refusals: stats.recentRefusals.toReversed().map(({ tick, sessionId, code, subject }) => {
      const session = binding.seats.get(sessionId)?.session;
      return { tick, code, subject, player: session ? nameOf(session).name : sessionId };
    }),
  };
}
