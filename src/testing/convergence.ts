import type { Replica } from '../../client-sdk/replica/replica.ts';
import type { Row } from '../../client-sdk/replica/row.ts';
import { plainValue, receivedValue, storedValue } from '../../client-sdk/replica/values.ts';
import { numbersFrom, turnOf, wrapTurn } from '../codec/blend.ts';
import { type Codec, readValue, sameValue, type Vector2, writeValue } from '../codec/codec.ts';
import type { Engine } from '../engine/engine.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import { positionAt } from '../protocol/segments.ts';
import { BY_RULE, EVERYONE } from '../room/audiences.ts';
import type { Session } from '../room/session.ts';
import type { WirePlan } from '../shape/wire-plan.ts';
import { ByteReader } from '../wire/reader.ts';
import { ByteWriter } from '../wire/writer.ts';
import { DIRTY } from '../world/columns.ts';
import { squaredDistance } from '../world/grid.ts';
import { type AnyHandle, Handle } from '../world/handle.ts';
import { AUDIENCE } from '../world/store.ts';

// Works out what a client should hold from the game's own values and rules, by brute force. It shares nothing with
// the buckets and baselines that it checks.

/** In cells: how much farther than the radius and a cell's diagonal the slack lets an entity stay in view. */
const SLACK_CELLS = 1;

type Sight = 'must' | 'may' | 'never';

function sightByDistance({ router: { grid, store }, compiled }: Engine, session: Session, entity: AnyHandle): Sight {
  if (!grid || !entity.$table.plan.position) return 'must';
  const given = session.view.centre;
  const centre = (given instanceof Handle && !given.exists ? null : given) ?? session.character;
  const [from, to] = [new Float64Array(3), new Float64Array(3)];
  // With nothing to follow, a view stays where it last was.
  if (centre === null || (centre instanceof Handle && !centre.$table.plan.position)) return 'may';
  if (centre instanceof Handle) grid.readRow(centre.$table, store.rowAt(store.slotOf(centre)), from);
  else grid.readPoint(centre as Vector2, from);
  grid.readRow(entity.$table, entity.$row, to);
  const beyond =
    Math.sqrt(squaredDistance(from, to)) - (session.view.radius ?? (compiled.settings.viewRadius as number));
  return beyond <= 0 ? 'must' : beyond <= grid.cellSize * (Math.sqrt(grid.dimensions) + SLACK_CELLS) ? 'may' : 'never';
}

function sightOf(engine: Engine, session: Session, entity: AnyHandle): Sight {
  const { store, scopes, audiences } = engine.realm;
  const slot = store.slotOf(entity);
  if (entity.owner === session.player) return 'must';
  const audience = store.get(slot, AUDIENCE);
  const inScope = scopes.seenThrough(scopes.at(slot)).$sessions.has(session);
  if (!inScope) return 'never';
  const allowed =
    audience === BY_RULE
      ? audiences.rules.get(slot)?.(session.player, entity) === true
      : audience === EVERYONE || audience === session.team;
  return allowed ? sightByDistance(engine, session, entity) : 'never';
}

function throughWire(engine: Engine, codec: Codec, stored: unknown): unknown {
  const context = { ...engine.realm.store.context, onClamp: undefined };
  const writer = new ByteWriter();
  writeValue(writer, codec, stored, context);
  return readValue(new ByteReader(writer.take()), codec, context);
}

/** The server's value of a wire field, in stored form and not yet rounded. */
function trueValue(entity: AnyHandle, wire: WirePlan): unknown {
  const table = entity.$table;
  const column = table.plan.sourceOf(wire);
  if (wire.projection.kind === 'fraction') {
    const max = Number(entity[wire.inputs[0].name]);
    return max > 0 ? Number(entity[column.name]) / max : 0;
  }
  return column.kind === 'bigint' ? Number(entity[column.name]) : table.plainValue(entity.$row, column);
}

function fieldMatches(
  engine: Engine,
  replica: Replica,
  copy: Row,
  field: FieldLayout,
  entity: AnyHandle,
  exactly: boolean,
): boolean {
  const wire = entity.$table.plan.model.wire[field.index];
  const truth = trueValue(entity, wire);
  const own = copy.mine && field.writable;
  // Both sides go through the codec: an owner keeps exactly what it wrote, and a very old tick reads as one of many.
  const same = (a: unknown, b: unknown): boolean =>
    sameValue(throughWire(engine, field.codec, a), throughWire(engine, field.codec, b));
  if (field.kind === 'collection') {
    const [held, wanted] = [plainValue(replica, copy, field), truth] as unknown[][];
    const sameEntry = (a: unknown, b: unknown): boolean =>
      field.keyCodec
        ? (a as unknown[])[0] === (b as unknown[])[0] && same((a as unknown[])[1], (b as unknown[])[1])
        : same(a, b);
    return held.length === wanted.length && held.every((entry, i) => sameEntry(entry, wanted[i]));
  }
  if (!field.lane) return same(own ? storedValue(replica, copy, field) : copy.objects[field.at], truth);
  const rounded = throughWire(engine, field.codec, truth);
  if (own)
    return same(storedValue(replica, copy, field), truth) || sameValue(storedValue(replica, copy, field), rounded);

  const { motion } = field;
  const lastTick = engine.world.tick - 1;
  const held = motion
    ? Array.from({ length: motion.axes }, (_, axis) =>
        positionAt(motion, replica.numbers, copy.at + field.at, axis, lastTick),
      )
    : numbersFrom(field.codec, receivedValue(replica, copy, field));
  const wanted = numbersFrom(field.codec, rounded);
  if (sameValue(held, wanted)) return true;
  const atRest = entity.$table.ints[entity.$row * entity.$table.plan.ints + DIRTY] === 0;
  if (exactly || atRest) return false;
  const turn = turnOf(field.codec);
  const gap = Math.hypot(...held.map((part, i) => wrapTurn(part - wanted[i], turn)));
  if (motion) return gap <= motion.tolerance + motion.position.divisor;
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
  const { store } = engine.realm;
  for (const copy of replica.bySlot) {
    if (copy && !store.entityOf(copy.handle.netId))
      found.push(`has ${copy.table.name} ${copy.handle.netId}, which is deleted`);
  }
  for (const { roster, plan } of store.tables) {
    for (const entity of plan.model.description ? roster.entries : []) {
      if (!entity) continue;
      const name = `${plan.model.name} ${entity.netId}`;
      const copy = replica.entityOf(entity.netId)?.$row;
      const sight = sightOf(engine, session, entity);
      if (sight === (copy ? 'never' : 'must')) found.push(copy ? `has ${name}, which it may not see` : `lacks ${name}`);
      if (!copy) continue;
      const mine = entity.owner === session.player;
      if (copy.ownerId !== (entity.owner?.netId ?? 0) || copy.mine !== mine)
        found.push(`has the wrong owner for ${name}`);
      for (const field of copy.table.layout?.fields ?? []) {
        const { audience } = field.description;
        if (audience === 'enter' || (audience === 'owner' && !(mine && copy.mine))) continue;
        if (fieldMatches(engine, replica, copy, field, entity, exactly)) continue;
        const [held, truth] = [plainValue(replica, copy, field), trueValue(entity, plan.model.wire[field.index])].map(
          (value) => JSON.stringify(value),
        );
        found.push(`has ${name}.${field.name} = ${held}, and the server ${truth}`);
      }
    }
  }
  return found;
}
