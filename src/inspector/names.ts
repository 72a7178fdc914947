import type { Scope } from '../room/scope.ts';
import type { Session } from '../room/session.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Inspected } from './inspected.ts';
import type { PlayerName } from './page/reports.ts';

const LONGEST_NAME = 64;

function nameIn(entity: AnyHandle | null): string | undefined {
  if (!entity?.exists) return undefined;
  const values = entity.$table.plan.columns.filter(({ name }) => /name$/i.test(name)).map(({ name }) => entity[name]);
  return values.find((value): value is string => typeof value === 'string' && value !== '');
}

/** A player goes by the first text field whose name ends in "name", on them or their character, or by session id. */
export const nameOf = ({ player, character, sessionId }: Session): PlayerName => ({
  netId: player.netId,
  name: (nameIn(player) ?? nameIn(character) ?? sessionId).slice(0, LONGEST_NAME),
});

export function scopeName({ kind, name, area }: Scope): string {
  if (kind === 'world' || kind === 'player') return kind;
  return area ? `${area.name} / ${name}` : name;
}

export function sessionWithNetId({ store, sessions }: Inspected, netId: number | undefined): Session | undefined {
  const player = netId === undefined ? null : store.entityOf(netId);
  return player ? sessions.at(store.slotOf(player)) : undefined;
}
