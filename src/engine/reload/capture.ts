import { BY_RULE } from '../../room/audiences.ts';
import type { Json } from '../../room/images/image.ts';
import { areasOf, audienceOf, scopeToImage } from '../../room/images/placing.ts';
import { carriedColumns, renamesIn } from '../../room/images/stored-fields.ts';
import { fieldToJson, toJson } from '../../room/images/values.ts';
import type { RoomModel } from '../../room/model.ts';
import type { Session } from '../../room/session.ts';
import { type AnyHandle, Handle } from '../../world/handle.ts';
import type { Births, Brood } from './births.ts';
import type { Identities } from './identities.ts';
import type { EntityState, Part, PlayerPart, ScopeState, WorldPart } from './states.ts';

export type ReloadParts = RoomModel & { readonly identities: Identities; readonly births: Births };

export function stateOf(parts: ReloadParts, entity: AnyHandle): EntityState {
  const { store, scopes, identities } = parts;
  const slot = store.slotOf(entity);
  const table = store.tableAt(slot);
  const id = identities.idOf(entity);
  const parent = store.parentOf(slot);
  const owner = parent ? null : store.ownerOf(slot);
  const scope = parent ? scopes.world : scopes.at(slot);
  const fields: Record<string, Json> = {};
  for (const column of carriedColumns(table.plan))
    fields[column.name] = fieldToJson(table, store.rowAt(slot), column, identities.idOfNetId);
  return {
    id,
    archetype: table.plan.model.name,
    fields,
    parent: parent ? identities.idOf(parent) : undefined,
    owner: owner ? identities.idOf(owner) : undefined,
    scope: scope.$holder ? { player: identities.idOf(scope.$holder.player) } : (scopeToImage(scope) as ScopeState),
    visibleTo: store.audienceAt(slot) === BY_RULE ? 'rule' : audienceOf(parts, slot),
    storedAs: id > 0 ? identities.storedIdOf(entity) : undefined,
  };
}

/** The ids of a brood's entities, by archetype. What the database has is none of a reload's business. */
export function bornOf({ identities }: ReloadParts, brood: Brood): Record<string, number[]> {
  if (brood.inherited) return brood.inherited;
  const born: Record<string, number[]> = {};
  for (const entity of brood.entities) (born[entity.archetype.name] ??= []).push(identities.idOf(entity));
  return born;
}

function describe(parts: ReloadParts, session: Session, part: Part): PlayerPart {
  const { identities, scopes, teams, viewSettings } = parts;
  const [area, ...cells] = scopes.enteredBy(session);
  const team = teams.teamOf(session);
  const body = parts.control.bodyOf(session);
  const { centres, ...view } = viewSettings.of(session);
  return {
    ...part,
    player: identities.idOf(session.player),
    character: session.character ? identities.idOf(session.character) : undefined,
    body: body ? identities.idOf(body) : undefined,
    sessionId: session.sessionId,
    account: session.account,
    team: team === undefined ? undefined : toJson(team),
    area: area?.name,
    cells: cells.map(({ name }) => name),
    view: {
      ...view,
      centres: centres.map((each) => (each instanceof Handle ? { $entity: identities.idOf(each) } : toJson(each))),
    },
  };
}

/**
 * Splits a room into the world's part and each player's. A player's has what would go if they left, and what their
 * `onJoin` made. `elsewhere` has the ids in the parts of players who have not come back since the last reload.
 */
export function captureParts(
  parts: ReloadParts,
  elsewhere: ReadonlySet<number>,
): { world: WorldPart; players: Map<Session, PlayerPart> } {
  const { store, sessions, scopes, births, identities, time, game } = parts;
  const states = new Map<Session | undefined, [age: number, state: EntityState][]>([[undefined, []]]);
  const makers = new Map<AnyHandle, Session>();
  for (const session of sessions) {
    states.set(session, []);
    for (const entity of births.of(session).entities) makers.set(entity, session);
  }
  const roomsOwn = new Set(Object.values(bornOf(parts, births.ofRoom)).flat());
  let rank = 0;
  for (const root of store.liveSlots().filter((slot) => store.tree.parentOf(slot) === 0)) {
    const entity = store.handleAt(root);
    const id = identities.idOf(entity);
    const holder = sessions.ownerAt(root) ?? scopes.at(root).$holder ?? undefined;
    const stays = id < 0 || roomsOwn.has(id) || entity.$table.plan.model.tags.includes('transferOnLeave');
    const keeper = stays && !sessions.isPlayerOrCharacter(root) ? undefined : (holder ?? makers.get(entity));
    if (holder && !keeper) states.get(holder)?.push([0, { ...stateOf(parts, entity), fields: {}, isLent: true }]);
    for (const slot of store.tree.subtree(root)) {
      const each = store.handleAt(slot);
      const state = { ...stateOf(parts, each), rank: rank++ };
      if (keeper || !elsewhere.has(state.id)) states.get(keeper)?.push([births.ageOf(each), state]);
    }
  }
  const areas = areasOf(scopes);
  const playersAreas = new Set([...sessions].flatMap((session) => births.of(session).areas));
  const partOf = (session: Session | undefined, brood: Brood): Part => ({
    entities: (states.get(session) ?? []).sort(([a], [b]) => a - b).map(([, state]) => state),
    areas: areas.filter(({ name }) => (session ? brood.areas.includes(name) : !playersAreas.has(name))),
    born: bornOf(parts, brood),
    bornAreas: brood.areas,
  });
  const players = new Map(
    Array.from(sessions, (session) => [session, describe(parts, session, partOf(session, births.of(session)))]),
  );
  const world = { ...partOf(undefined, births.ofRoom), tick: time.tick, renames: renamesIn(game.model.archetypes) };
  return { world: { ...world, lastId: identities.lastId }, players };
}
