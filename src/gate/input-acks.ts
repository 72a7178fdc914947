import { sameValue, writeValue } from '../codec/codec.ts';
import { Entry, MOST_ENTRY_BYTES } from '../protocol/datagrams.ts';
import { writeUnreliableNote } from '../protocol/notes.ts';
import type { Connection } from '../room/connection.ts';
import { NO_ENTITIES } from '../room/message-queue.ts';
import type { RoomModel } from '../room/model.ts';
import { slotOf } from '../wire/net-id.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { BodyReports } from './body-reports.ts';
import type { Steering } from './steering.ts';

type Parts = Pick<RoomModel, 'store' | 'time' | 'teleports'>;

const writer = new ByteWriter();

/** Tells one client the state that its inputs of one kind have led to. */
export class InputAcks {
  /** The last tick changed nothing. */
  atRest = false;
  private readonly parts: Parts;
  private readonly connection: Connection;
  private readonly steering: Steering;
  private readonly settleTicks: number;
  private readonly reports: BodyReports | undefined;
  private term = -1;
  private applied = 0;
  private state: unknown;
  private bodies: Uint8Array | undefined;
  /** The tick on which the last acknowledgement is repeated reliably, or -1. */
  private settlesAt = -1;

  constructor(parts: Parts, connection: Connection, steering: Steering, settleTicks: number, reports?: BodyReports) {
    this.reports = reports;
    this.parts = parts;
    this.connection = connection;
    this.steering = steering;
    this.settleTicks = settleTicks;
  }

  /** `applied` is the number of the last input that was run. */
  acknowledge(applied: number): void {
    const { context } = this.parts.store;
    const { tick } = this.parts.time;
    const { connection, steering } = this;
    const { layout, term, state } = steering;
    this.atRest = sameValue(state, this.state);
    this.state = state;
    if (!state) return;
    const isFirst = term !== this.term;
    const body = steering.body as AnyHandle;
    const bodies = this.reports?.reportFor(connection, body, MOST_ENTRY_BYTES - layout.reply.is.maxBytes);
    const news = isFirst || applied !== this.applied || !this.atRest || !sameValue(bodies, this.bodies);
    this.bodies = bodies;
    if (!news && this.settlesAt !== tick) return;
    const reliable = !news || isFirst;
    if (news) this.settlesAt = tick + this.settleTicks;
    this.applied = applied;
    this.term = term;
    writer.varUInt(Entry.inputAck).varUInt(layout.index).varUInt(term).varUInt(applied);
    writeValue(writer, layout.reply, state, context);
    if (bodies) writer.raw(bodies);
    this.parts.teleports.writeEntry(writer, slotOf(body.netId));
    const entry = writer.take();
    if (reliable)
      connection.send({
        bytes: writeUnreliableNote(writer, entry.length).raw(entry).take(),
        about: NO_ENTITIES,
        handled: null,
      });
    else connection.sendUnreliably(entry);
  }
}
