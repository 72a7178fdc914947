import { textKey, writeTextId } from '../protocol/notes.ts';
import type { Block } from './block.ts';

export interface InternedText {
  readonly table: number;
  readonly index: number;
  readonly key: number;
  readonly text: string;
  /** The block, and the use of it, that listed this text last. */
  listedIn: Block | null;
  listedUse: number;
}

/** The interned texts of one audience. Apart from the others, its numbers say nothing of what they are shown. */
export class TextTable {
  private readonly id: number;
  private readonly room: { spareTexts: number };
  private readonly texts = new Map<string, InternedText>();

  constructor(id: number, room: { spareTexts: number }) {
    this.id = id;
    this.room = room;
  }

  /** Returns false if the room's tables are full, and the text must go inline. */
  write(block: Block, text: string): boolean {
    let known = this.texts.get(text);
    if (!known) {
      if (this.room.spareTexts === 0) return false;
      this.room.spareTexts--;
      const index = this.texts.size;
      known = { table: this.id, index, key: textKey(this.id, index), text, listedIn: null, listedUse: 0 };
      this.texts.set(text, known);
    }
    writeTextId(block, known.table, known.index);
    if (known.listedIn !== block || known.listedUse !== block.uses) block.texts.push(known);
    known.listedIn = block;
    known.listedUse = block.uses;
    return true;
  }

  release(): void {
    this.room.spareTexts += this.texts.size;
  }
}
