import type { ClientPacket, WriteRecord } from '../../src/protocol/client-packets.ts';
import { Refusal } from '../../src/protocol/refusal.ts';
import type { Row } from '../replica/row.ts';

export interface RowRecord extends WriteRecord {
  readonly row: Row;
}

/** One packet of the reliable stream. */
export interface Outgoing {
  readonly packet: ClientPacket;
  /** What `onRefusal` is told if it is lost. Undefined where a promise tells, or nothing is lost with it. */
  readonly subject: string | undefined;
  bytes: Uint8Array;
  /** What it takes of the room's byte rate. */
  readonly charge: number;
  /** `sent` may or may not have arrived. It is `unsent` again once the server has said that it did not. */
  state: 'unsent' | 'sent' | 'taken';
  /** When it was made, and then when it was last sent. */
  at: number;
  /** For a message that has been sent: the server's count of the stream once it has it. */
  place?: number;
}

export type Loss = Pick<Outgoing, 'subject' | 'state'>;

/** What can be said of a packet that will get no answer. */
export const lossOf = ({ state }: Pick<Outgoing, 'state'>): Refusal =>
  state === 'unsent'
    ? new Refusal('offline', 'it did not reach the room, as the connection is down')
    : new Refusal('outcomeUnknown', 'the connection dropped; it may or may not have run');
