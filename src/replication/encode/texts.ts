import { textKey, writeTextId } from '../../protocol/notes.ts';
import type { InternedText, TickBuffer } from './tick-buffer.ts';

/** The interned texts of one audience. Apart from the others, its numbers say nothing of what they are shown. */
export class TextTable {
  private readonly id: number;
  private readonly room: { spareTexts: number };
  private readonly texts = new Map<string, InternedText>();

  constructor(id: number, room: { spareTexts: number }) {
    this.id = id;
    this.room = room;
  }

  /** Returns false if the text has no number and gets none, and so must go inline. */
  write(buffer: TickBuffer, text: string, mayAdd: boolean): boolean {
    let known = this.texts.get(text);
    if (!known) {
      if (!mayAdd || this.room.spareTexts === 0) return false;
      this.room.spareTexts--;
      const index = this.texts.size;
      known = { table: this.id, index, key: textKey(this.id, index), text, listedAt: -1 };
      this.texts.set(text, known);
    }
    writeTextId(buffer, known.table, known.index);
    buffer.noteText(known);
    return true;
  }

  release(): void {
    this.room.spareTexts += this.texts.size;
  }
}
