import { z } from 'zod';
import type { WirePlan } from '../shape/wire-plan.ts';
import type { AnyHandle } from '../world/handle.ts';
import { ClientLens } from './client-lens.ts';
import { count } from './filter.ts';
import type { Inspected } from './inspected.ts';
import { type Field, type Lens, SERVER_LENS, Unknown } from './lens.ts';
import { entityName, nameOf, scopeName } from './names.ts';
import { preview } from './preview.ts';
import type { EntityAnswer, EntityHead, EntityName, EntityRow, FieldValue } from './reports.ts';

/** Characters of one value. */
const IN_A_ROW = 80;
const IN_DETAIL = 4000;
const MOST_NAMES = 50;

const SENT_TO = { everyone: '', owner: ', to its owner', team: ", to its owner's team", enter: ', on entering view' };

/** `viewer` is the net id of the player whose client's values are wanted. */
export const detailQuery = z.object({ netId: count.positive(), viewer: count.optional() });

function shown(entity: AnyHandle, { name, read }: Field, room: number): FieldValue {
  const value = read(entity);
  try {
    if (value instanceof Unknown) return { name, value: value.which, isUnknown: true };
    return { name, value: preview(value, room) };
  } catch {
    // A local value may be a proxy that throws.
    return { name, value: 'cannot be read', isUnknown: true };
  }
}

function audienceOf({ model }: Inspected, entity: AnyHandle, slot: number): string {
  if (!entity.$table.plan.model.description) return 'nobody';
  const audience = model.audiences.at(slot);
  if (typeof audience === 'function') return 'a rule';
  return typeof audience === 'string' ? audience : `team ${audience.team}`;
}

/** The first of an entity's children that the lens has, and how many it has in all. */
function childrenOf({ model: { store } }: Inspected, lens: Lens, slot: number): [first: EntityName[], count: number] {
  const slots = store.tree.childrenOf(slot);
  const first: EntityName[] = [];
  let total = 0;
  for (const child of slots) {
    if (lens === SERVER_LENS && total === MOST_NAMES) return [first, slots.size];
    const entity = store.handleAt(child);
    if (lens.has(entity) && total++ < MOST_NAMES) first.push(entityName(entity));
  }
  return [first, total];
}

function headOf(room: Inspected, lens: Lens, entity: AnyHandle, slot: number): EntityHead {
  const { store, sessions, scopes } = room.model;
  const owner = sessions.ownerAt(slot);
  const parent = store.parentOf(slot);
  return {
    ...entityName(entity),
    owner: owner ? nameOf(owner) : null,
    parent: parent && lens.has(parent) ? entityName(parent) : null,
    childCount: childrenOf(room, lens, slot)[1],
    placing: lens.viewer ? null : { scope: scopeName(scopes.at(slot)), audience: audienceOf(room, entity, slot) },
  };
}

export const rowOf = (room: Inspected, lens: Lens, entity: AnyHandle, slot: number): EntityRow => ({
  ...headOf(room, lens, entity, slot),
  values: lens.fieldsOf(entity).map((field) => shown(entity, field, IN_A_ROW)),
});

function describeWire({ name, codec, projection, description }: WirePlan, field: Field): string {
  const as = name === field.name ? '' : `${name}: `;
  const how = projection.kind === 'plain' ? codec : `${projection.kind} ${codec}`;
  return `${as}${how}${description.unreliable ? ', unreliable' : ''}${SENT_TO[description.audience]}`;
}

export function describeEntity(room: Inspected, query: z.output<typeof detailQuery>): EntityAnswer {
  const { store, sessions } = room.model;
  const lens = query.viewer === undefined ? SERVER_LENS : new ClientLens(room, room.sessionWith(query.viewer));
  const viewer = lens.viewer ? nameOf(lens.viewer) : null;
  const entity = store.entityOf(query.netId);
  if (!entity || !lens.has(entity)) return { viewer, entity: entity ? 'unseen' : 'deleted' };
  const slot = store.slotOf(entity);
  const ancestors: EntityName[] = [];
  for (let above = store.parentOf(slot); above && lens.has(above); above = store.parentOf(store.slotOf(above)))
    ancestors.unshift(entityName(above));
  const seeing = [...sessions].filter((session) => room.sees(session, entity.netId));
  const fields = lens.fieldsOf(entity).map((field) => ({
    ...shown(entity, field, IN_DETAIL),
    sentAs: field.wires.map((wire) => describeWire(wire, field)),
  }));
  const seenBy = viewer ? null : { first: seeing.slice(0, MOST_NAMES).map(nameOf), count: seeing.length };
  const [children] = childrenOf(room, lens, slot);
  return { viewer, entity: { ...headOf(room, lens, entity, slot), fields, ancestors, children, seenBy } };
}
