import { RecordWriter } from '../protocol/records.ts';
import type { InternedText } from './texts.ts';

/** A list that keeps its storage when it is emptied, which an array does not. */
export class Reusable<Item> {
  readonly items: Item[] = [];
  count = 0;

  push(item: Item): void {
    this.items[this.count++] = item;
  }
}

/** Records that were encoded once, on this tick, for any number of frames to copy. */
export class Block extends RecordWriter {
  /** The interned texts that its records name. */
  readonly texts = new Reusable<InternedText>();
  /** In a block of datagram entries: where each ends. In a snapshot: an owner's slot, a start and an end, repeated. */
  readonly marks = new Reusable<number>();
  /** Counts its uses, so that a text can tell whether this use has listed it. */
  uses = 0;

  cut(): void {
    this.marks.push(this.at);
  }

  /** Adds records that start with no reference to what came before. */
  append(records: Block): void {
    this.raw(records.bytes, 0, records.at);
    this.detach();
    for (let i = 0; i < records.texts.count; i++) this.texts.push(records.texts.items[i]);
  }

  clear(): this {
    this.at = this.texts.count = this.marks.count = 0;
    this.uses++;
    this.detach();
    return this;
  }
}

/** A block that grew past this, for a first view or a mass spawn, gives the memory back. */
const KEPT_BYTES = 256 * 1024;

export class BlockPool {
  private readonly blocks: Block[] = [];
  private used = 0;

  take(): Block {
    if (this.used === this.blocks.length) this.blocks.push(new Block());
    return this.blocks[this.used++].clear();
  }

  releaseAll(): void {
    const { blocks } = this;
    for (let i = 0; i < this.used; i++) if (blocks[i].bytes.length > KEPT_BYTES) blocks[i] = new Block();
    this.used = 0;
  }
}
