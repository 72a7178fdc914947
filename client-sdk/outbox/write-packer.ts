import {
  leastChargeOf,
  type WriteRecord,
  type WritesPacket,
  writeWriteRecord,
} from '../../src/protocol/client-packets.ts';
import { MOST_ENTRY_BYTES } from '../../src/protocol/datagrams.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import { Collection } from '../../src/world/collections.ts';
import type { Replica } from '../replica/replica.ts';

export interface WritePackerHost {
  readonly messageBytes: number;
  send(packet: WritesPacket, unreliably: boolean): void;
}

/** The most that a packet takes besides its records. */
const HEADER_BYTES = 10;

/** Puts records of writes into packets that the server takes, and numbers those. */
export class WritePacker {
  /** The number of the last packet. */
  sequence = 0;
  private readonly replica: Replica;
  private readonly host: WritePackerHost;
  private readonly measure = new ByteWriter();

  constructor(replica: Replica, host: WritePackerHost) {
    this.replica = replica;
    this.host = host;
  }

  /** What a record takes of the room's byte rate. */
  chargeOf(record: WriteRecord): number {
    return Math.max(this.sizeOf(record), leastChargeOf(record));
  }

  send(records: readonly WriteRecord[], unreliably: boolean): void {
    const most = Math.min(MOST_ENTRY_BYTES, this.host.messageBytes - HEADER_BYTES);
    let batch: WriteRecord[] = [];
    let size = 0;
    for (const record of records) {
      const bytes = this.sizeOf(record);
      if (bytes > most && !unreliably) {
        this.sendLarge(record);
        continue;
      }
      if (size + bytes > most) {
        this.emit(batch, unreliably);
        [batch, size] = [[], 0];
      }
      batch.push(record);
      size += bytes;
    }
    this.emit(batch, unreliably);
  }

  /** What is more than one message holds goes field by field, and a collection's edits in parts. */
  private sendLarge(record: WriteRecord): void {
    const { values } = record;
    const [[, first]] = values;
    const fits = this.sizeOf(record) <= this.host.messageBytes - HEADER_BYTES;
    const edits = !fits && first instanceof Collection ? (first.$edits ?? first.$asEdits()) : [];
    if (!fits && values.length > 1) {
      for (const value of values) this.sendLarge({ ...record, values: [value] });
    } else if (edits.length > 1) {
      for (const half of [edits.slice(0, edits.length >> 1), edits.slice(edits.length >> 1)]) {
        (first as Collection).$edits = half;
        this.sendLarge(record);
      }
    } else {
      this.emit([record], false);
    }
  }

  private sizeOf(record: WriteRecord): number {
    this.measure.at = 0;
    writeWriteRecord(this.measure, record, this.replica.context);
    return this.measure.at;
  }

  private emit(records: WriteRecord[], unreliably: boolean): void {
    if (records.length === 0) return;
    this.sequence = (this.sequence + 1) >>> 0;
    this.host.send({ kind: 'writes', seenTick: this.replica.tick, sequence: this.sequence, records }, unreliably);
  }
}
