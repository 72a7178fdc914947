import type { Scope } from '../room/scope.ts';
import { countBuilds } from './builds.ts';
import type { Inspected } from './inspected.ts';
import { scopeName } from './names.ts';
import type { Commit, Overview, Saving } from './reports.ts';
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

function savingOf({ engine: { saving }, model }: Inspected, recent: readonly Commit[]): Saving | null {
  if (!saving) return null;
  const { count, failures, bytes, ageMilliseconds: ageMs } = model.stats.commits;
  const accounts = [...model.sessions].filter((session) => saving.accountOf(session)).length;
  return { world: saving.worldName, accounts, ageMs, count, failures, bytes, recent };
}

/** A room's counters. Nothing here grows with the number of its entities. */
export function overviewOf(room: Inspected): Overview {
  const { incidents } = room;
  const { store, sessions, scopes, time, stats, layout } = room.model;
  const { tickTimes, commits, archetypes, rates } = readWatch(room.binding);
  return {
    tick: time.tick,
    tickBudgetMs: time.seconds * 1000,
    dilation: time.dilation,
    tickTimes,
    players: sessions.size,
    slowClients: stats.slowClients,
    rates,
    saving: savingOf(room, commits),
    archetypes,
    contained: store.tree.size,
    scopes: listScopes(scopes.world),
    builds: countBuilds(room),
    errorCount: stats.errors,
    clamps: stats.clamps,
    outOfBounds: stats.outOfBounds,
    refusalsByCode: Object.entries(stats.refusals),
    refusals: stats.recentRefusals.toReversed().map((refusal) => incidents.describe(refusal)),
    errors: incidents.errors,
    mismatches: layout.messages.some(({ description }) => description.kind === 'input') ? incidents.mismatches : null,
  };
}
