import { type Course, courseOf } from '../../src/codec/course.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { Listeners } from '../../src/world/listeners.ts';
import { Roster } from '../../src/world/query.ts';
import type { Handle, LeaveReason, Row, Table } from '../replica/row.ts';
import type { Track } from './tracks.ts';

/** What a game holds of a figure. Its `$row` is the replica's, so it stands for its entity wherever one is taken. */
export interface View extends Handle {
  $row: Row;
  $figure: Figure;
}

/** One archetype's part of the drawn world. */
export class DrawnTable {
  readonly table: Table;
  readonly shapes: ReadonlySet<string>;
  readonly isSkipped: boolean;
  readonly courses: readonly Course[];
  /** Each field's place in `table.fields`. */
  readonly places: ReadonlyMap<FieldLayout, number>;
  readonly roster = new Roster<View>();
  readonly onEnter = new Listeners<[View]>();
  readonly onChange = new Listeners<[View, readonly string[]]>();
  readonly onLeave = new Listeners<[View, LeaveReason]>();

  constructor(table: Table) {
    this.table = table;
    this.shapes = table.shapes;
    this.isSkipped = table.isSkipped;
    this.courses = table.fields.map(courseOf);
    this.places = new Map(table.fields.map((field, place) => [field, place]));
  }
}

/** An entity at the render time. It is made when the entity arrives, and outlives its row until its leave is drawn. */
export class Figure {
  readonly row: Row;
  readonly table: DrawnTable;
  view!: View;
  /** By the field's place: a track if it glides, and otherwise a value in stored form. */
  readonly tracks: (Track | undefined)[] = [];
  readonly values: unknown[] = [];
  /** This client's own values that the server has replaced, each drawn until the tick of that. */
  held: Map<FieldLayout, { readonly stored: unknown; readonly until: number }> | undefined;
  ownerId: number;
  mine: boolean;
  shared: boolean;
  /** Whether it was this client's in the newest state. */
  wasMine: boolean;
  /** Its place in the roster, or -1. */
  place = -1;
  /** `leaving` lasts while its leave is announced. An `unlisted` one is in no step, and so ends with its row. */
  state: 'unlisted' | 'coming' | 'drawn' | 'leaving' | 'gone' = 'unlisted';

  constructor(row: Row, table: DrawnTable) {
    this.row = row;
    this.table = table;
    this.ownerId = row.ownerId;
    this.shared = row.shared;
    this.mine = this.wasMine = row.mine;
  }
}

/** What this client writes itself is already where it should be drawn. */
export const isOwn = (row: Row, field: FieldLayout): boolean =>
  (row.mine && field.writable) || row.overrides?.has(field) === true;
