import { numbersFrom } from '../codec/blend.ts';
import { type Codec, writeValue } from '../codec/codec.ts';
import { byName } from '../codec/composites.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import { areaCodec, type BodyKind, MOST_REPORTED } from '../shape/physics.ts';
import { slotOf } from '../wire/net-id.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Body } from '../world/physics/body.ts';
import type { Simulation } from '../world/physics/simulation.ts';

export type ReportParts = Pick<RoomModel, 'store' | 'teleports'>;

/** A body as it is at the end of one tick. */
interface Encoded {
  readonly kind: BodyKind;
  readonly netId: number;
  readonly place: readonly number[];
  readonly bytes: Uint8Array;
  /** The entry that tells of a recent teleport, or no bytes. */
  readonly teleport: Uint8Array;
}

const writer = new ByteWriter();
const AREA = areaCodec();

const squaredDistance = (a: readonly number[], b: readonly number[]): number =>
  a.reduce((sum, part, i) => sum + (part - (b[i] ?? 0)) ** 2, 0);

/** Tells each client of the bodies that it is to predict. A body is encoded once a tick, however many are told. */
export class BodyReports {
  private readonly parts: ReportParts;
  private readonly simulationAround: (entity: AnyHandle) => Simulation | undefined;
  /** In the order of the wire. */
  private readonly kinds: readonly BodyKind[];
  private readonly encoded = new Map<Simulation, readonly Encoded[]>();

  constructor(parts: ReportParts, kinds: readonly BodyKind[], simulationAround: BodyReports['simulationAround']) {
    this.parts = parts;
    this.simulationAround = simulationAround;
    this.kinds = [...kinds].sort((a, b) => byName(a.shape, b.shape));
  }

  forget(): void {
    this.encoded.clear();
  }

  /**
   * A `BodiesReport`, and then the entries for its teleports. Of the bodies that the client is shown, it has its own
   * and the nearest to that, as many as fit in `room` bytes.
   */
  reportFor(connection: Connection, controlled: AnyHandle, room: number): Uint8Array {
    const simulation = this.simulationAround(controlled);
    const all = simulation ? this.encodedIn(simulation) : [];
    const own = all.find(({ netId }) => netId === controlled.netId);
    // One that is behind may still have an entity that it may no longer see.
    const isSeen = ({ netId }: Encoded): boolean => connection.shows(netId) && connection.isInView(netId);
    const others = all.filter((each) => each !== own && isSeen(each));
    const here = own?.place ?? this.placeOf(controlled);
    others.sort((a, b) => squaredDistance(a.place, here) - squaredDistance(b.place, here));

    writeValue(writer, AREA, simulation?.area ?? null, this.parts.store.context);
    const area = writer.take();
    // A count takes at most two bytes.
    let left = room - area.length - this.kinds.length * 2;
    const chosen = (own ? [own, ...others] : others)
      .filter(({ bytes, teleport }) => (left -= bytes.length + teleport.length) >= 0)
      .slice(0, MOST_REPORTED);

    writer.raw(area);
    for (const kind of this.kinds) {
      const ofKind = chosen.filter((each) => each.kind === kind);
      writer.varUInt(ofKind.length);
      for (const { bytes } of ofKind) writer.raw(bytes);
    }
    for (const each of chosen) if (each !== own) writer.raw(each.teleport);
    return writer.take();
  }

  private encodedIn(simulation: Simulation): readonly Encoded[] {
    const encoded = this.encoded.get(simulation) ?? [...simulation.bodies.values()].map((body) => this.encode(body));
    this.encoded.set(simulation, encoded);
    return encoded;
  }

  private encode(body: Body): Encoded {
    const { store, teleports } = this.parts;
    const { kind } = body;
    const entity = body.entity as AnyHandle;
    const state = body.read();
    writeValue(
      writer,
      kind.codec,
      kind.codec.is.store({ entity, state }, kind.shape.name, store.context),
      store.context,
    );
    const bytes = writer.take();
    teleports.writeEntry(writer, slotOf(entity.netId));
    const place = kind.place ? numbersFrom(kind.place.definition.codec as Codec, state[kind.place.name]) : [];
    return { kind, netId: entity.netId, place, bytes, teleport: writer.take() };
  }

  private placeOf(entity: AnyHandle): readonly number[] {
    const { position } = entity.$table.plan;
    return position ? numbersFrom(position.codecs[0], entity[position.name]) : [];
  }
}
