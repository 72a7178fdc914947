import { valueFrom } from '../codec/blend.ts';
import { type Codec, type CodecContext, loadValue, readValue, writeValue } from '../codec/codec.ts';
import { fromCode, type Lane, wrapCode } from '../codec/lane.ts';
import { isRotation, unpackRotation } from '../codec/rotation.ts';
import type { FieldLayout } from '../protocol/layout.ts';
import { type MotionLayout, pointAfter, startTickAt } from '../protocol/segments.ts';
import type { Replication } from '../replication/replication.ts';
import type { Session } from '../room/session.ts';
import type { WirePlan } from '../shape/wire-plan.ts';
import { slotOf } from '../wire/net-id.ts';
import { ByteReader } from '../wire/reader.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { RowPlan } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Inspected } from './inspected.ts';
import { type Field, type Lens, trueValue, Unknown } from './lens.ts';
import { Parts, partsOf } from './parts.ts';

type Standing = ReturnType<Replication['standingOf']>;

const AS_IT_ENTERED = new Unknown('as it entered view');

/**
 * The entities as one player's client has them. It reads what the encoders last sent, which every client in step
 * holds, and leaves out each field that is not sent to this one.
 */
export class ClientLens implements Lens {
  readonly viewer: Session | undefined;
  private readonly room: Inspected;
  /** It counts no clamps, since a look must change nothing. */
  private readonly context: CodecContext;
  private readonly writer = new ByteWriter();
  /** By table. */
  private readonly fields: Record<Standing, Field[][]> = { owner: [], team: [], everyone: [] };

  constructor(room: Inspected, viewer: Session | undefined) {
    this.room = room;
    this.viewer = viewer;
    this.context = room.model.store.context.with({ onClamp: undefined });
  }

  has({ netId }: AnyHandle): boolean {
    return this.room.sees(this.viewer, netId);
  }

  fieldsOf(entity: AnyHandle): readonly Field[] {
    const { engine, model } = this.room;
    const { index, plan } = entity.$table;
    const standing = engine.replication.standingOf(this.viewer as Session, model.store.slotOf(entity));
    return (this.fields[standing][index] ??= this.fieldsFor(plan, standing));
  }

  private fieldsFor(plan: RowPlan, standing: Standing): Field[] {
    const { fields = [] } = this.room.model.layout.archetypes.find(({ name }) => name === plan.model.name) ?? {};
    return fields.flatMap((field) => {
      const { audience } = field.description;
      if (audience === 'owner' ? standing !== 'owner' : audience === 'team' && standing === 'everyone') return [];
      const wire = plan.model.wire[field.index];
      const isCurrent = (standing === 'owner' && field.writable) || field.kind === 'collection';
      const read = (entity: AnyHandle): unknown => {
        if (audience === 'enter' && !plan.model.static) return AS_IT_ENTERED;
        return this.outdated(entity) ?? (isCurrent ? this.current : this.sent)(entity, wire, field);
      };
      return { name: field.name, column: plan.sourceOf(wire), wires: [wire], read };
    });
  }

  /** A client that is behind may hold older values than the encoders do. */
  private outdated({ netId }: AnyHandle): Unknown | undefined {
    const viewer = this.room.engine.replication.viewerOf(this.viewer as Session);
    if (!viewer?.backlog) return undefined;
    const slot = slotOf(netId);
    const asOf = viewer.backlog.asOf(slot);
    return !viewer.isInView(netId) || viewer.backlog.hasNews(slot, asOf)
      ? new Unknown(`as of tick ${asOf}`)
      : undefined;
  }

  /** A collection has no baseline, and an owner holds what it wrote itself. */
  private readonly current = (entity: AnyHandle, wire: WirePlan, { codec, kind }: FieldLayout): unknown => {
    const value = trueValue(entity, entity.$table.plan.sourceOf(wire));
    const received = (given: unknown): unknown =>
      this.received(codec, codec.is.store(typeof given === 'bigint' ? Number(given) : given, '', this.context));
    if (kind !== 'collection') return received(value);
    const { areKeyed, entries } = partsOf(value) as Parts;
    return new Parts(areKeyed, {
      *[Symbol.iterator]() {
        for (const [key, item] of entries) yield [key, received(item)];
      },
    });
  };

  private readonly sent = (entity: AnyHandle, wire: WirePlan, field: FieldLayout): unknown => {
    const { $table: table, $row: row } = entity;
    const { codec, lane, motion } = field;
    const { array, at, count } = table.plan.baselineOf(wire);
    const start = row * table.plan[array] + at;
    if (array === 'objects') return this.received(codec, table.objects[start]);
    if (motion) return valueFrom(codec, this.pointOf(motion, table.ints, start));
    const codes = [...table[array].subarray(start, start + count)];
    if (isRotation(codec)) return unpackRotation(codes[0]);
    const decoded = (code: number): number => fromCode(lane as Lane, wrapCode(lane as Lane, code));
    return valueFrom(codec, array === 'numbers' ? codes : codes.map(decoded));
  };

  /** Where a segment has got to on the last tick that was sent. */
  private pointOf(motion: MotionLayout, ints: Int32Array, at: number): number[] {
    const segment = [...ints.subarray(at, at + motion.size)];
    for (let i = 0; i < motion.starts; i++) segment[i] = wrapCode(motion.start, segment[i]);
    const point = new Array<number>(motion.course.width).fill(0);
    pointAfter(motion, segment, 0, (this.room.model.time.tick - 1 - segment[startTickAt(motion)]) | 0, point);
    return point;
  }

  /** A stored value after the wire's rounding. A reference to an entity that the client lacks reads null. */
  private received(codec: Codec, stored: unknown): unknown {
    const { writer, context, room, viewer } = this;
    writeValue(writer, codec, stored, context);
    const read = readValue(new ByteReader(writer.take()), codec, context);
    return loadValue(codec, read, (netId) => (room.sees(viewer, netId) ? room.model.store.entityOf(netId) : null));
  }
}
