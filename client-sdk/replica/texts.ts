import { readTextKey } from '../../src/protocol/notes.ts';
import { WireError } from '../../src/wire/errors.ts';
import type { ByteReader } from '../../src/wire/reader.ts';
import type { Transaction } from './transaction.ts';

/** The interned texts that this connection has been told. */
export class Texts {
  private readonly transaction: Transaction;
  private known = new Map<number, string>();

  constructor(transaction: Transaction) {
    this.transaction = transaction;
  }

  readonly read = (reader: ByteReader, head: number): string => {
    const text = this.known.get(readTextKey(reader, head));
    if (text === undefined) throw new WireError('a text is unknown');
    return text;
  };

  define(reader: ByteReader): void {
    const { known } = this;
    const key = readTextKey(reader, reader.varUInt());
    const before = known.get(key);
    known.set(key, reader.text(Infinity));
    this.transaction.effects.undo.push(() => (before === undefined ? known.delete(key) : known.set(key, before)));
  }

  forget(): void {
    const { known } = this;
    this.transaction.effects.undo.push(() => (this.known = known));
    this.known = new Map();
  }

  /** Between packets. */
  clear(): void {
    this.known.clear();
  }
}
