import { z } from 'zod';
import { BY_RULE, EVERYONE, OWNER_ALONE } from '../room/audiences.ts';
import type { WirePlan } from '../shape/wire-plan.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import { commonQuery, count, isAmong } from './filter.ts';
import type { Inspected } from './inspected.ts';
import { nameOf, scopeName, sessionWithNetId } from './names.ts';
import type { EntityDetail, EntityPage, EntityRow } from './page/reports.ts';
import { preview } from './preview.ts';
import { scan } from './scan.ts';

/** Characters of one value. */
const IN_A_ROW = 80;
const IN_DETAIL = 4000;
const MOST_NAMES = 50;

const AUDIENCES: Record<number, string> = { [EVERYONE]: 'everyone', [OWNER_ALONE]: 'owner', [BY_RULE]: 'a rule' };
const SENT_TO = { everyone: '', owner: ', to its owner', team: ", to its owner's team", enter: ', on entering view' };

export const entityQuery = commonQuery.extend({
  /** `owned`, `seen` and `unseen` are about `player`. */
  only: z.enum(['serverOwned', 'playerOwned', 'owned', 'seen', 'unseen']).optional(),
  text: z.string().trim().toLowerCase().max(200).default(''),
  from: count.default(0),
  limit: count.min(1).max(100).default(15),
});

const storedColumns = (entity: AnyHandle): Column[] => entity.$table.plan.columns.filter(({ member }) => member);

const valuesOf = (entity: AnyHandle): EntityRow['values'] =>
  storedColumns(entity).map((column) => [column.name, preview(entity, column, IN_A_ROW)]);

const mentions = (entity: AnyHandle, text: string): boolean =>
  text.startsWith('#') && Number(text.slice(1)) > 0
    ? text === `#${entity.netId}`
    : valuesOf(entity).some(([name, value]) => `${name}=${value}`.toLowerCase().includes(text));

function headOf(room: Inspected, entity: AnyHandle, slot: number): Omit<EntityRow, 'values'> {
  const owner = room.sessions.ownerAt(slot);
  return {
    netId: entity.netId,
    archetype: entity.archetype.name,
    owner: owner ? nameOf(owner) : null,
    scope: scopeName(room.scopes.at(slot)),
    audience: entity.$table.plan.model.description ? (AUDIENCES[room.store.audienceAt(slot)] ?? 'a team') : 'nobody',
  };
}

export async function listEntities(
  room: Inspected,
  query: z.output<typeof entityQuery>,
  isWanted: () => boolean,
): Promise<EntityPage> {
  const session = sessionWithNetId(room, query.player);
  const isSeen = ({ netId }: AnyHandle): boolean => room.sees(session, netId);
  const passes = {
    any: () => true,
    serverOwned: ({ owner }: AnyHandle) => owner === null,
    playerOwned: ({ owner }: AnyHandle) => owner !== null,
    owned: ({ owner }: AnyHandle) => owner === session?.player,
    seen: isSeen,
    unseen: (entity: AnyHandle) => !isSeen(entity),
  }[query.only ?? 'any'];
  const rows: EntityRow[] = [];
  let next: number | null = null;
  const goesOn = (): boolean => next === null && isWanted();
  const scanMs = await scan(room.store, query.from, goesOn, (entity, slot) => {
    if (!isAmong(room, query, entity, slot) || !passes(entity) || (query.text && !mentions(entity, query.text))) return;
    if (rows.length === query.limit) next = slot;
    else rows.push({ ...headOf(room, entity, slot), values: valuesOf(entity) });
  });
  return { rows, next, scanMs };
}

function describeWire({ name, codec, projection, description }: WirePlan, column: Column): string {
  const as = name === column.name ? '' : `${name}: `;
  const how = projection.kind === 'plain' ? codec : `${projection.kind} ${codec}`;
  return `${as}${how}${description.unreliable ? ', unreliable' : ''}${SENT_TO[description.audience]}`;
}

/** Null once the entity is deleted. */
export function describeEntity(room: Inspected, netId: number): EntityDetail | null {
  const entity = room.store.entityOf(netId);
  if (!entity) return null;
  const { plan } = entity.$table;
  const seeing = [...room.sessions].filter((session) => room.sees(session, netId));
  const slot = room.store.slotOf(entity);
  const parent = room.store.parentOf(slot);
  return {
    ...headOf(room, entity, slot),
    parent: parent && { netId: parent.netId, archetype: parent.archetype.name },
    childCount: room.store.tree.childrenOf(slot).size,
    fields: plan.columns.map((column) => {
      const wires = plan.model.wire.filter((wire) => plan.sourceOf(wire) === column);
      return {
        name: column.member ? column.name : wires[0].name,
        value: preview(entity, column, IN_DETAIL),
        sentAs: wires.map((wire) => describeWire(wire, column)),
      };
    }),
    seenBy: seeing.slice(0, MOST_NAMES).map(nameOf),
    seenByCount: seeing.length,
  };
}
