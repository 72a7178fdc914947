import type { Scope } from '../room/scope.ts';
import type { Session } from '../room/session.ts';
import type { AnyHandle } from '../world/handle.ts';
import { cut } from './preview.ts';
import type { EntityName, PlayerName } from './reports.ts';

const LONGEST_NAME = 64;
const NAMING = /name$/i;

function nameIn(entity: AnyHandle | null): string | undefined {
  if (!entity?.exists) return undefined;
  for (const { name } of entity.$table.plan.columns) {
    const value = NAMING.test(name) && entity[name];
    if (typeof value === 'string' && value !== '') return value;
  }
  return undefined;
}

/** A player goes by the first text field whose name ends in "name", on them or their character, or by session id. */
export const nameOf = ({ player, character, sessionId }: Session): PlayerName => ({
  netId: player.netId,
  name: cut(nameIn(player) ?? nameIn(character) ?? sessionId, LONGEST_NAME),
});

export const entityName = ({ netId, archetype }: AnyHandle): EntityName => ({ netId, archetype: archetype.name });

export function scopeName({ kind, name, area }: Scope): string {
  if (kind === 'world' || kind === 'player') return kind;
  return area ? `${area.name} / ${name}` : name;
}
