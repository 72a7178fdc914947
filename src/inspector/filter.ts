import { z } from 'zod';
import type { AnyHandle } from '../world/handle.ts';
import type { Inspected } from './inspected.ts';

export const count = z.coerce.number().int().min(0);

/** What the table and the map both take. `player` is a net id, and `scope` an id from the overview. */
export const commonQuery = z.object({
  archetype: z.string().optional(),
  scope: z.union([z.literal('player'), count]).optional(),
  player: count.optional(),
});

/** An area takes in its cells. */
export function isAmong(
  { model }: Inspected,
  query: z.output<typeof commonQuery>,
  entity: AnyHandle,
  slot: number,
): boolean {
  if (query.archetype !== undefined && entity.archetype.name !== query.archetype) return false;
  if (query.scope === undefined) return true;
  const { kind, $id, area } = model.scopes.at(slot);
  return query.scope === kind || query.scope === $id || query.scope === area?.$id;
}
