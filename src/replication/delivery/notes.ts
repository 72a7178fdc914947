import { writeClock, writeControl, writeParting, writePlace, writeTextId } from '../../protocol/notes.ts';
import { Note, noteByte, Op, type RecordWriter } from '../../protocol/records.ts';
import type { RoomModel } from '../../room/model.ts';
import { slotOf } from '../../wire/net-id.ts';
import { NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { View } from '../interest/view.ts';

type Parts = Pick<RoomModel, 'store' | 'time' | 'limits' | 'scopes' | 'control'>;

/** What one connection has been told besides records, and the notes that bring that up to date. */
export class Notes {
  private readonly parts: Parts;
  private readonly view: View;
  private readonly startedAt: number;
  /** 0 until it has been told the clock. */
  private dilation = 0;
  private viewVersion = -1;
  private place = '[]';
  private term = 0;
  private synced = false;
  /** The keys of the interned texts that it has. */
  private readonly texts = new Set<number>();
  private inherited: readonly number[];
  /** The net ids of players who have left its team, or 0 if it has left that itself. */
  private partings: Set<number> | null = null;

  /** `inherited` is the net ids that the client still has from its last connection. */
  constructor(parts: Parts, view: View, inherited: readonly number[]) {
    this.parts = parts;
    this.view = view;
    this.startedAt = parts.time.tick;
    this.inherited = inherited;
  }

  /** What it inherited, until a frame has told it which of those were deleted. */
  get unreviewed(): readonly number[] {
    return this.inherited;
  }

  get areDue(): boolean {
    return (
      this.dilation !== this.parts.time.dilation || this.viewVersion !== this.view.version || this.partings !== null
    );
  }

  noteParting(playerId: number): void {
    (this.partings ??= new Set()).add(playerId);
  }

  /** These go ahead of the records. `lostClock` says that the tick's low byte is not enough. */
  writeHead(head: RecordWriter, lostClock: boolean): void {
    const { store, time, scopes } = this.parts;
    if (lostClock || this.dilation !== time.dilation) writeClock(head, time.tick, time.dilation);
    this.dilation = time.dilation;
    if (this.partings) for (const playerId of this.partings) writeParting(head, playerId);
    this.partings = null;
    if (this.viewVersion === this.view.version) return;
    this.viewVersion = this.view.version;
    const place = scopes.placeOf(this.view.session);
    const text = JSON.stringify(place);
    if (text !== this.place) writePlace(head, place);
    this.place = text;
    const term = this.parts.control.termOf(this.view.session);
    if (term && term.number !== this.term) writeControl(head, (this.term = term.number), term.body?.netId ?? 0);
    head.detach();
    for (const netId of this.inherited) if (!store.entityOf(netId)) head.op(slotOf(netId), Op.delete);
    this.inherited = [];
  }

  /** Says, once, that the first view is complete. Nothing from before `oldestUnsent` is still to come. */
  writeSynced(tail: RecordWriter, oldestUnsent: number): void {
    if (this.synced || oldestUnsent <= this.startedAt) return;
    tail.u8(noteByte(Note.synced));
    this.synced = true;
  }

  /** Defines the interned texts that its records name, and that it lacks. */
  writeTexts(head: RecordWriter, records: TickBuffer): void {
    // Tables come and go with their scopes, so a client that stays long starts its list again.
    if (this.texts.size > this.parts.limits.internedTexts) {
      this.texts.clear();
      head.u8(noteByte(Note.forgetTexts));
    }
    for (let item = records.firstItem(this.view.number); item !== NONE; item = records.nextItem(item)) {
      for (let i = records.textsFromAt(item); i < records.textsToAt(item); i++) {
        const { key, table, index, text } = records.texts.items[i];
        if (this.texts.has(key)) continue;
        this.texts.add(key);
        writeTextId(head.u8(noteByte(Note.text)), table, index);
        head.text(text);
      }
    }
  }
}
