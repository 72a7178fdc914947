// Faults for `npm run fuzz -- --plant NAME`.

import { NoteReader } from '../../client-sdk/replica/note-reader.ts';
import { Texts } from '../../client-sdk/replica/texts.ts';
import { Transaction } from '../../client-sdk/replica/transaction.ts';
import { WriteChecks } from '../../src/gate/write-checks.ts';
import { Note } from '../../src/protocol/records.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import { RoomContext } from '../../src/world/context.ts';
import { faultIn, type Plant } from '../support/planting.ts';
import { Replayer } from './replayer.ts';

const LEFT_BEHIND = /a refused packet (left|changed what)|only because of one that was refused/;

export const PLANTS: Record<string, Plant> = {
  'numbers-not-taken-back': faultIn(Transaction, 'rollBack', /a refused packet changed the replica/, (self, back) => {
    self.undoCount = 0;
    back();
  }),
  'texts-not-taken-back': faultIn(Texts, 'forget', LEFT_BEHIND, (texts) => texts.clear()),
  'index-unchecked': faultIn(ByteReader, 'pick', /TypeError/, (reader, _, choices) => choices[reader.varUInt()]),
  'length-trusted': faultIn(ByteReader, 'count', /made memory grow/, (reader, count, most) => {
    reader.scratch = new Uint8Array(new ByteReader(reader.bytes, reader.at).varUInt() >>> 4);
    return count(most);
  }),
  'endless-loop': faultIn(NoteReader, 'read', /it hung/, (_, read, ...note) => {
    try {
      read(...note);
    } catch (error) {
      while (note[1] === Note.halt);
      throw error;
    }
  }),
  'catalog-unchecked': faultIn(Replayer, 'readControl', /TypeError/, (_, read, bytes) => {
    let control: { type?: string; catalog?: unknown };
    try {
      control = JSON.parse(Buffer.from(bytes.subarray(1)).toString());
    } catch {
      return read(bytes);
    }
    if (control?.type !== 'welcome') return read(bytes);
    const { catalog, ...rest } = control;
    return { ...read(Buffer.from(` ${JSON.stringify(rest)}`)), catalog };
  }),
  'write-stored-early': faultIn(WriteChecks, 'consult', /refused as \w+ changed/, (_, consult, column, write) => {
    const value = consult(column, write);
    if (!write.creating && column.kind !== 'collection') write.entity[column.name] = value;
    return value;
  }),
  'numbers-unchecked': faultIn(RoomContext, 'with', /does not decode was not refused/, (_, derive, changed) =>
    derive({ ...changed, strict: false }),
  ),
};
