import { DeclarationError } from '../codec/errors.ts';
import type { Json } from '../room/images/image.ts';
import { formerFieldNames, isPlayers, isSavedArchetype, savedColumns } from '../room/images/stored-fields.ts';
import { demand, formerNamesOf } from '../shape/check-shape.ts';
import type { ArchetypeModel, GameModel } from '../shape/model.ts';
import type { Column, RowPlan } from '../world/columns.ts';
import { CREATED, DELETED, PLACED, TRANSFERRED } from '../world/rows.ts';
import { BlockLayout } from './log/segment-writer.ts';

/** What may have happened to a row besides a write. */
export const MOVED = CREATED | DELETED | TRANSFERRED | PLACED;

const isNumeric = ({ width }: Column): boolean => width > 0;

/** What is saved of an archetype. It reserves room in each row for what has changed since the last commit. */
export class SavedPlan {
  readonly columns: readonly Column[];
  /** Its fields that are made of numbers, which are copied as they are. */
  readonly layout: BlockLayout;
  /** The others. */
  readonly values: readonly Column[];
  /** For each dirty word: the bits that matter here, and the offset of the int32 that gathers them. */
  readonly masks: readonly number[];
  readonly marks: readonly number[];
  /** Of those bits, all but the numbers'. */
  readonly otherMasks: readonly number[];
  /** The offset of a float64 for the entity's id. */
  readonly idAt: number;

  constructor(plan: RowPlan) {
    const columns = savedColumns(plan);
    const numeric = columns.filter(isNumeric);
    this.columns = columns;
    this.layout = new BlockLayout(
      plan.model.name,
      numeric.map(({ name, codecs: [{ is }] }) => ({ name, axes: is.axes, choices: is.choices as Json[] | undefined })),
      numeric.flatMap(({ at, width }) => Array.from({ length: width }, (_, axis) => at + axis)),
    );
    this.values = columns.filter((column) => !isNumeric(column));
    const masksOf = (some: readonly Column[]): number[] =>
      plan.dirtyWords.map((_, index) =>
        some.reduce((mask, { word, bit }) => (word === index ? mask | bit : mask), index === 0 ? MOVED : 0),
      );
    this.masks = masksOf(columns);
    this.otherMasks = masksOf(this.values);
    this.marks = plan.dirtyWords.map(() => plan.reserve('ints'));
    this.idAt = plan.reserve('numbers');
  }
}

/** Which of a room's two hooks a catalog needs. */
export interface Saves {
  readonly worlds: boolean;
  readonly accounts: boolean;
}

const hasSavedMixin = ({ shapes }: ArchetypeModel): boolean => [...shapes].some(({ options }) => options.saved);

/** Undefined for a catalog that saves nothing. */
export function savesOf({ archetypes }: GameModel): Saves | undefined {
  const worlds = archetypes.some(isSavedArchetype);
  const accounts = archetypes.some((model) => isPlayers(model) && hasSavedMixin(model));
  return worlds || accounts ? { worlds, accounts } : undefined;
}

function demandDistinct(named: readonly (readonly [name: string, former: readonly string[]])[], within: string): void {
  const taken = new Map(named.map(([name]) => [name, name]));
  for (const [name, formerNames] of named) {
    for (const former of formerNames) {
      const other = taken.get(former) ?? name;
      if (other !== name)
        throw new DeclarationError(
          'duplicateName',
          within + name,
          `it is renamed from "${former}", which ${other} has too`,
        );
      taken.set(former, name);
    }
  }
}

/** Refuses declarations that promise to save something and would not, or that could load it into two places. */
export function checkSaved(game: GameModel): void {
  const { archetypes, declarations, messages } = game;
  for (const shape of declarations) {
    if (shape.kind !== 'mixin' || !shape.options.saved) continue;
    const isUsed = archetypes.some((model) => model.shapes.has(shape) && (isSavedArchetype(model) || isPlayers(model)));
    demand(isUsed, 'badOption', shape.name, 'no archetype that has this mixin is saved; say `saved: true` on one');
  }
  for (const { name, message } of savesOf(game) ? [] : messages)
    demand(!message.options.durable, 'badOption', name, 'it is durable, and no shape says `saved: true`');
  demandDistinct(
    archetypes.map(({ name, archetype }) => [name, formerNamesOf(archetype)]),
    '',
  );
  for (const { name, members } of archetypes)
    demandDistinct(
      members.map((member) => [member.name, formerFieldNames(member)]),
      `${name}.`,
    );
}
