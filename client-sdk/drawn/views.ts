import type { FieldLayout } from '../../src/protocol/layout.ts';
import { goneError } from '../replica/row.ts';
import { asPlain } from '../replica/values.ts';
import type { Figure, View } from './figure.ts';
import type { Scene } from './scene.ts';

/** What views read from. */
export interface ViewSource {
  /** Brings the drawn world up to the render time. */
  advance(): Scene;
  read(figure: Figure, field: FieldLayout, place: number): unknown;
  stored(figure: Figure, field: FieldLayout, place: number): unknown;
}

/** A view inherits from its entity's handle whatever has no time: its id, shapes, local fields and `override`. */
function prototypeFor(source: ViewSource, { row }: Figure): object {
  const inherited = Object.getPrototypeOf(row.handle);
  const { fields } = row.table;
  const figureOf = (view: View): Figure => {
    source.advance();
    if (view.$figure.state !== 'drawn' && !view.exists) throw goneError(view.$row);
    return view.$figure;
  };
  const family: Record<string, (figure: Figure, scene: Scene) => unknown> = {
    isMine: ({ mine }) => mine,
    owner: ({ ownerId }, scene) => scene.entityOf(ownerId),
    parent: ({ row }, scene) => scene.entityOf(scene.families.parentIdOf(row)),
    children: ({ row }, scene) => scene.families.childrenOf(row).map((child) => scene.figures.get(child)?.view),
  };
  const prototype = Object.create(inherited);
  const define = (name: string, get: (this: View) => unknown): void => {
    Object.defineProperty(prototype, name, { ...Object.getOwnPropertyDescriptor(inherited, name), get });
  };
  define('exists', function () {
    source.advance();
    const { state, row } = this.$figure;
    return state === 'unlisted' ? row.alive : state !== 'gone';
  });
  for (const [name, read] of Object.entries(family)) {
    if (Object.hasOwn(inherited, name)) continue;
    define(name, function () {
      return read(figureOf(this), source.advance());
    });
  }
  fields.forEach((field, place) => {
    define(field.name, function () {
      return source.read(figureOf(this), field, place);
    });
  });
  prototype.toJSON = function (this: View): object {
    const { netId, exists, $figure, $row } = this;
    const plain = (field: FieldLayout, place: number): unknown[] => [
      field.name,
      field.lane ? this[field.name] : asPlain(field, source.stored($figure, field, place)),
    ];
    return { netId, ...(exists && { ...Object.fromEntries(fields.map(plain)), ...$row.locals }) };
  };
  return prototype;
}

export function makeView(source: ViewSource, figure: Figure): View {
  const view: View = Object.create((figure.table.prototype ??= prototypeFor(source, figure)));
  view.$row = figure.row;
  view.$figure = figure;
  return view;
}
