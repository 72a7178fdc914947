import { slotOf } from '../../wire/net-id.ts';
import type { Column, RowPlan } from '../../world/columns.ts';
import type { Table } from '../../world/table.ts';
import type { RoomModel } from '../model.ts';
import { IMAGE_VERSION, type Image, type ImageEntity } from './image.ts';
import { areasOf, audienceOf, scopeToImage } from './placing.ts';
import { capturedColumns, isPlayers, renamesIn } from './stored-fields.ts';
import { fieldToJson } from './values.ts';

type Parts = Pick<RoomModel, 'store' | 'sessions' | 'scopes' | 'audiences' | 'time'>;

/** Oldest first in each archetype. */
function worldsRoots({ store }: Parts): number[] {
  return store.tables
    .flatMap(({ plan, roster }) => (isPlayers(plan.model) ? [] : roster.entries))
    .flatMap((entity) => (entity ? slotOf(entity.netId) : []))
    .filter((slot) => store.tree.parentOf(slot) === 0);
}

/** A player comes with their character. One that is inside another of them comes only with that. */
function rootsAmong({ store, sessions }: Parts, entities: Iterable<unknown>): number[] {
  const given = new Set<number>();
  for (const entity of entities) {
    const slot = store.slotOf(entity);
    const character = sessions.at(slot)?.character;
    given.add(slot);
    if (character) given.add(store.slotOf(character));
  }
  const isInside = (slot: number): boolean => {
    const parent = store.tree.parentOf(slot);
    return parent !== 0 && (given.has(parent) || isInside(parent));
  };
  return [...given].filter((slot) => !isInside(slot));
}

/** These entities and all that they contain, or everything but the players. Parents come first. */
export const slotsToCapture = (parts: Parts, given?: Iterable<unknown>): number[] =>
  (given ? rootsAmong(parts, given) : worldsRoots(parts)).flatMap((root) => parts.store.tree.subtree(root));

export function capture(parts: Parts, given?: Iterable<unknown>): Image {
  const { entities, ...head } = imageOfSlots(parts, slotsToCapture(parts, given), capturedColumns);
  const areas = given ? [] : areasOf(parts.scopes);
  return { ...head, ...(areas.length > 0 && { areas }), entities };
}

/** An entity's id is its place among the slots, from 1. */
export function imageOfSlots(parts: Parts, slots: readonly number[], columnsOf: (plan: RowPlan) => Column[]): Image {
  const { store, scopes, time } = parts;
  const ids = new Map(slots.map((slot, index) => [store.netIdAt(slot), index + 1]));
  const idOf = (netId: number): number => ids.get(netId) ?? 0;
  const columns = store.tables.map(({ plan }) => columnsOf(plan));
  const tables = new Set<Table>();
  const entities = slots.map((slot, index): ImageEntity => {
    const table = store.tableAt(slot);
    const parent = idOf(store.parentOf(slot)?.netId ?? 0);
    const scope = parent === 0 && !isPlayers(table.plan.model) && scopeToImage(scopes.at(slot));
    const visibleTo = audienceOf(parts, slot);
    const fields = columns[table.index].map((column) => [
      column.name,
      fieldToJson(table, store.rowAt(slot), column, idOf),
    ]);
    tables.add(table);
    return {
      id: index + 1,
      archetype: table.plan.model.name,
      ...(parent !== 0 && { parent }),
      ...(scope && { scope }),
      ...(visibleTo && { visibleTo }),
      fields: Object.fromEntries(fields),
    };
  });
  const renames = renamesIn(Array.from(tables, ({ plan }) => plan.model));
  return {
    version: IMAGE_VERSION,
    tick: time.tick,
    ...(renames.length > 0 && { renames }),
    entities,
  };
}
