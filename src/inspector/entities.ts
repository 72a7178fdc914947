import { z } from 'zod';
import type { AnyHandle } from '../world/handle.ts';
import { ClientLens } from './client-lens.ts';
import { rowOf } from './describe.ts';
import { commonQuery, count, isAmong } from './filter.ts';
import type { Inspected } from './inspected.ts';
import { SERVER_LENS } from './lens.ts';
import { nameOf } from './names.ts';
import type { EntityPage, EntityRow } from './reports.ts';
import { scan } from './scan.ts';
import { type Found, Search } from './search.ts';
import { termsOf } from './search-terms.ts';

export const entityQuery = commonQuery.extend({
  /** `owned`, `seen` and `unseen` are about `player`, and `seen` gives the values that their client has. */
  only: z.enum(['serverOwned', 'playerOwned', 'contained', 'owned', 'seen', 'unseen']).optional(),
  text: z.string().trim().max(200).default(''),
  from: count.default(0),
  limit: count.min(1).max(100).default(15),
});

/** One page of the entities that pass a filter and a search. */
export async function listEntities(
  room: Inspected,
  query: z.output<typeof entityQuery>,
  isWanted: () => boolean,
): Promise<EntityPage> {
  const { store } = room.model;
  const session = room.sessionWith(query.player);
  const lens = query.only === 'seen' ? new ClientLens(room, session) : SERVER_LENS;
  const viewer = lens.viewer ? nameOf(lens.viewer) : null;
  const isOfKind = {
    any: () => true,
    serverOwned: ({ owner }: AnyHandle) => owner === null,
    playerOwned: ({ owner }: AnyHandle) => owner !== null,
    contained: (_: AnyHandle, slot: number) => store.tree.parentOf(slot) !== 0,
    owned: ({ owner }: AnyHandle) => owner === session?.player,
    seen: (entity: AnyHandle) => lens.has(entity),
    unseen: ({ netId }: AnyHandle) => !room.sees(session, netId),
  }[query.only ?? 'any'];
  const passes = (entity: AnyHandle, slot: number): boolean =>
    isAmong(room, query, entity, slot) && isOfKind(entity, slot);

  const rows: EntityRow[] = [];
  let next: number | null = null;
  function add(entity: AnyHandle, slot: number, found: Found | undefined): void {
    // A search may have paused, and the entity gone out of view meanwhile.
    if (!found || !lens.has(entity)) return;
    if (rows.length === query.limit) next = slot;
    else rows.push({ ...rowOf(room, lens, entity, slot), ...found });
  }

  const terms = query.text ? termsOf(query.text) : undefined;
  const named = terms?.netId ? store.entityOf(terms.netId) : null;
  if (named && query.from === 0 && passes(named, store.slotOf(named))) add(named, store.slotOf(named), {});
  if (terms && !terms.test) return { viewer, rows, next, scanMs: 0 };

  const search = terms && new Search(room.model, lens, terms);
  function* visit(entity: AnyHandle, slot: number): Generator<void> {
    add(entity, slot, search ? yield* search.find(entity, slot) : {});
  }
  const scanMs = await scan(
    store,
    query.from,
    () => next === null && isWanted(),
    (entity, slot) => (entity !== named && passes(entity, slot) ? visit(entity, slot) : undefined),
  );
  return { viewer, rows, next, scanMs };
}
