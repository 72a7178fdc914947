import type { FieldLayout } from '../../src/protocol/layout.ts';
import type { BaseHandle } from '../replica/handle.ts';
import { goneError, type Handle, type Row } from '../replica/row.ts';
import { asPlain } from '../replica/values.ts';
import type { DrawnTable, Figure, View } from './figure.ts';
import type { Scene } from './scene.ts';

/** What views read from. */
export interface ViewSource {
  /** Brings the drawn world up to the render time. */
  advance(): Scene;
  read(figure: Figure, field: FieldLayout, place: number): unknown;
  stored(figure: Figure, field: FieldLayout, place: number): unknown;
}

type ViewClass = new (row: Row) => View;

const classes = new WeakMap<DrawnTable, ViewClass>();

/** A view inherits from its entity's handle whatever has no time: its id, shapes, local fields and `override`. */
function classFor(source: ViewSource, { row }: Figure): ViewClass {
  const { constructor: TableHandle, $accessors } = row.handle as BaseHandle;
  const figureOf = (view: View): Figure => {
    source.advance();
    if (view.$figure.state !== 'drawn' && !view.exists) throw goneError(view.$row);
    return view.$figure;
  };

  class TableView extends (TableHandle as typeof BaseHandle) {
    #figure!: Figure;

    get $figure(): Figure {
      return this.#figure;
    }

    set $figure(figure: Figure) {
      this.#figure = figure;
    }

    override get exists(): boolean {
      source.advance();
      const { state, row } = this.#figure;
      return state === 'unlisted' ? row.alive : state !== 'gone';
    }

    override get isMine(): boolean {
      return figureOf(this).mine;
    }

    override get owner(): Handle | null {
      return source.advance().entityOf(figureOf(this).ownerId);
    }

    override get parent(): Handle | null {
      const scene = source.advance();
      return scene.entityOf(scene.families.parentIdOf(figureOf(this).row));
    }

    override get children(): Handle[] {
      const scene = source.advance();
      return scene.families.childrenOf(figureOf(this).row).map((child) => scene.figures.get(child)?.view as View);
    }

    override $plainValue(field: FieldLayout, place: number): unknown {
      return field.lane ? this[field.name] : asPlain(field, source.stored(this.#figure, field, place));
    }
  }

  // The fields that are sent come first.
  const drawn = row.table.fields.map((field, place) => ({
    ...$accessors[place],
    get(this: View): unknown {
      return source.read(figureOf(this), field, place);
    },
  }));
  Object.defineProperty(TableView.prototype, '$accessors', { value: [...drawn, ...$accessors.slice(drawn.length)] });
  return Object.defineProperty(TableView, 'name', { value: row.table.name });
}

export function makeView(source: ViewSource, figure: Figure): View {
  const TableView = classes.get(figure.table) ?? classFor(source, figure);
  classes.set(figure.table, TableView);
  const view = new TableView(figure.row);
  view.$figure = figure;
  return view;
}
