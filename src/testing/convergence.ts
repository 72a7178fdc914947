import { ABSENT } from '../../client-sdk/binding/archetypes.ts';
import type { Replica } from '../../client-sdk/replica/replica.ts';
import type { Row } from '../../client-sdk/replica/row.ts';
import { plainValue, receivedValue, storedValue } from '../../client-sdk/replica/values.ts';
import { numbersFrom, turnOf, wrapTurn } from '../codec/blend.ts';
import { type Codec, readValue, sameValue, type Vector2, writeValue } from '../codec/codec.ts';
import { changeBetween } from '../codec/course.ts';
import type { Lane } from '../codec/lane.ts';
import type { Engine } from '../engine/engine.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import { pointAfter, startTickAt } from '../protocol/segments.ts';
import { BY_RULE, EVERYONE } from '../room/audiences.ts';
import type { Session } from '../room/session.ts';
import { NO_TEAM } from '../room/teams.ts';
import type { WirePlan } from '../shape/wire-plan.ts';
import { ByteReader } from '../wire/reader.ts';
import { ByteWriter } from '../wire/writer.ts';
import { squaredDistance } from '../world/grid.ts';
import { type AnyHandle, Handle } from '../world/handle.ts';

// Works out what a client should hold from the game's own values and rules, by brute force. It shares nothing with
// the buckets and baselines that it checks.

/** In tiles: how much farther than the radius and a tile's diagonal the slack lets an entity stay in view. */
const SLACK_TILES = 1;

type Sight = 'must' | 'may' | 'never';

function sightByDistance({ model, compiled }: Engine, session: Session, entity: AnyHandle): Sight {
  const { viewGrid: grid, store, viewSettings, scopes } = model;
  if (!grid || !entity.$table.plan.position) return 'must';
  const { centres: given, radius } = viewSettings.of(session);
  const living = given.filter((each) => !(each instanceof Handle) || each.exists);
  const own = [model.control.bodyOf(session), session.character].find((each) => each?.$table.plan.position);
  const here = living.filter((each) => {
    const home = each instanceof Handle ? scopes.homeOf(store.slotOf(each)) : scopes.world;
    return home === scopes.world || (home.area ?? home).$sessions.has(session);
  });
  const centres = here.length > 0 ? here : living.length === 0 && own ? [own] : living;
  // With nothing to follow, a view stays where it last was.
  if (centres.length === 0) return 'may';
  const [from, to] = [new Float64Array(3), new Float64Array(3)];
  grid.readRow(entity.$table, entity.$row, to);
  let nearest = Infinity;
  for (const centre of centres) {
    if (centre instanceof Handle) grid.readRow(centre.$table, store.rowAt(store.slotOf(centre)), from);
    else grid.readPoint(centre as Vector2, from);
    nearest = Math.min(nearest, Math.sqrt(squaredDistance(from, to)));
  }
  const beyond = nearest - (radius ?? (compiled.settings.viewRadius as number));
  return beyond <= 0 ? 'must' : beyond <= grid.tileSize * (Math.sqrt(grid.dimensions) + SLACK_TILES) ? 'may' : 'never';
}

function sightOf(engine: Engine, session: Session, entity: AnyHandle): Sight {
  const { store, scopes, audiences, teams, sessions } = engine.model;
  const slot = store.slotOf(entity);
  if (entity.owner === session.player) return 'must';
  const isJoiners = [sessions.ownerAt(slot), scopes.at(slot).$holder].some((each) => each?.state === 'joining');
  if (isJoiners || !scopes.homeOf(slot).$sessions.has(session)) return 'never';
  const parent = store.parentOf(slot);
  // A child's rule is not asked about a player who cannot see the parent.
  const outer = parent && (parent.$table.plan.model.description ? sightOf(engine, session, parent) : 'never');
  if (outer === 'never') return 'never';
  const audience = store.audienceAt(slot);
  const allowed =
    audience === BY_RULE
      ? audiences.rules.get(slot)?.(session.player, entity) === true
      : audience === EVERYONE || audience === teams.idOf(session);
  return allowed ? (outer ?? sightByDistance(engine, session, entity)) : 'never';
}

/** Where distance leaves it open whether a parent is seen, the client's own answer for the parent decides. */
function expectedSight(engine: Engine, session: Session, replica: Replica, entity: AnyHandle): Sight {
  const { store } = engine.model;
  const sight = sightOf(engine, session, entity);
  const parent = store.parentOf(store.slotOf(entity));
  return sight !== 'may' || !parent ? sight : replica.bySlot[store.slotOf(parent)] ? 'must' : 'never';
}

function hasRightFamily({ model: { store } }: Engine, { families }: Replica, row: Row, entity: AnyHandle): boolean {
  const parentIdOf = (child: AnyHandle | null): number => {
    const parent = child && store.parentOf(store.slotOf(child));
    return parent?.$table.plan.model.description ? parent.netId : 0;
  };
  const isChild = ({ alive, handle }: Row): boolean =>
    alive && parentIdOf(store.entityOf(handle.netId)) === entity.netId;
  return families.parentIdOf(row) === parentIdOf(entity) && families.childrenOf(row).every(isChild);
}

function isTeammates({ model: { store, sessions, teams } }: Engine, session: Session, entity: AnyHandle): boolean {
  const owner = sessions.ownerAt(store.slotOf(entity));
  return owner !== undefined && teams.idOf(owner) !== NO_TEAM && teams.idOf(owner) === teams.idOf(session);
}

/** A client on another catalog reads with a codec of its own. */
function throughWire(engine: Engine, codec: Codec, stored: unknown, readAs = codec): unknown {
  const { store } = engine.model;
  const context = store.context.with({ onClamp: undefined });
  const writer = new ByteWriter();
  writeValue(writer, codec, stored, context);
  return readValue(new ByteReader(writer.take()), readAs, context);
}

/** The server's value of a wire field, in stored form and not yet rounded. */
function trueValue(entity: AnyHandle, wire: WirePlan): unknown {
  const table = entity.$table;
  const column = table.plan.sourceOf(wire);
  if (wire.projection.kind === 'fraction') {
    const max = Number(entity[wire.inputs[0].name]);
    const part = Number(entity[column.name]);
    const steps = (wire.codec.is.lane as Lane).multiplier;
    if (!(max > 0 && part > 0)) return 0;
    return part >= max ? 1 : Math.min(Math.max((part / max) * steps, 1), steps - 1) / steps;
  }
  return column.kind === 'bigint' ? Number(entity[column.name]) : table.plainValue(entity.$row, column);
}

function fieldMatches(
  engine: Engine,
  replica: Replica,
  row: Row,
  field: FieldLayout,
  entity: AnyHandle,
  exactly: boolean,
): boolean {
  const wire = entity.$table.plan.model.wire[field.index];
  const truth = trueValue(entity, wire);
  const own = row.mine && field.writable;
  // Both sides go through the codec: an owner keeps exactly what it wrote, and a very old tick reads as one of many.
  const same = (held: unknown, wanted: unknown): boolean =>
    sameValue(throughWire(engine, field.codec, held), throughWire(engine, wire.codec, wanted, field.codec));
  if (field.kind === 'collection') {
    const [held, wanted] = [plainValue(replica, row, field), truth] as unknown[][];
    const sameEntry = (a: unknown, b: unknown): boolean =>
      field.keyCodec
        ? (a as unknown[])[0] === (b as unknown[])[0] && same((a as unknown[])[1], (b as unknown[])[1])
        : same(a, b);
    return held.length === wanted.length && held.every((entry, i) => sameEntry(entry, wanted[i]));
  }
  if (!field.lane) return same(own ? storedValue(replica, row, field) : row.objects[field.at], truth);
  const rounded = throughWire(engine, field.codec, truth);
  if (own) return same(storedValue(replica, row, field), truth) || sameValue(storedValue(replica, row, field), rounded);

  const { motion } = field;
  const held = numbersFrom(field.codec, receivedValue(replica, row, field));
  if (motion) {
    const at = row.at + field.at;
    pointAfter(motion, replica.numbers, at, engine.world.tick - 1 - replica.numbers[at + startTickAt(motion)], held);
  }
  const wanted = numbersFrom(field.codec, rounded);
  if (sameValue(held, wanted)) return true;
  const atRest = entity.$table.flagsAt(entity.$row) === 0;
  if (exactly || atRest) return false;
  if (motion) return changeBetween(motion.course, held, 0, wanted, 0, []) <= motion.tolerance + motion.rounding;
  const turn = turnOf(field.codec);
  const gap = Math.hypot(...held.map((part, i) => wrapTurn(part - wanted[i], turn)));
  if (wire.threshold === 0) return false;
  return (
    gap <=
    (turn
      ? (wire.threshold / 360) * turn + turn / field.lane.multiplier
      : wire.threshold + Math.hypot(...wanted) * 1e-7)
  );
}

/**
 * One line for each way in which a replica is not what the server would show it. Unless `exactly` is set, a value
 * that is still changing may be off by its threshold or tolerance.
 */
export function differencesOf(engine: Engine, session: Session, replica: Replica, exactly: boolean): string[] {
  const found: string[] = [];
  const { store } = engine.model;
  for (const row of replica.bySlot) {
    if (row && !store.entityOf(row.handle.netId))
      found.push(`has ${row.table.name} ${row.handle.netId}, which is deleted`);
  }
  for (const { roster, plan } of store.tables) {
    const table = replica.tables.find(({ layout }) => layout?.name === plan.model.name);
    for (const entity of table && !table.isSkipped ? roster.entries : []) {
      if (!entity) continue;
      const name = `${plan.model.name} ${entity.netId}`;
      const row = replica.entityOf(entity.netId)?.$row;
      const sight = expectedSight(engine, session, replica, entity);
      if (sight === (row ? 'never' : 'must')) found.push(row ? `has ${name}, which it may not see` : `lacks ${name}`);
      if (!row) continue;
      const mine = entity.owner === session.player;
      if (row.ownerId !== (entity.owner?.netId ?? 0) || row.mine !== mine)
        found.push(`has the wrong owner for ${name}`);
      if (!hasRightFamily(engine, replica, row, entity)) found.push(`has the wrong parent or children for ${name}`);
      for (const field of row.table.fields.filter(({ index }) => index !== ABSENT)) {
        const { audience } = field.description;
        const isEntitled = mine || (audience === 'team' ? isTeammates(engine, session, entity) : audience !== 'owner');
        if (audience === 'team' && isEntitled === row.hides(field.section))
          found.push(isEntitled ? `lacks ${name}.${field.name}` : `has ${name}.${field.name}, which is another team's`);
        if (audience === 'enter' || !isEntitled || row.hides(field.section)) continue;
        if (fieldMatches(engine, replica, row, field, entity, exactly)) continue;
        const [held, truth] = [plainValue(replica, row, field), trueValue(entity, plan.model.wire[field.index])].map(
          (value) => JSON.stringify(value),
        );
        found.push(`has ${name}.${field.name} = ${held}, and the server ${truth}`);
      }
    }
  }
  return found;
}
