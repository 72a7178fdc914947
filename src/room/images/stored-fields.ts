import { formerNamesOf } from '../../shape/check-shape.ts';
import { lineageOf, type Member, withPrefix } from '../../shape/members.ts';
import type { ArchetypeModel } from '../../shape/model.ts';
import { MainCharacter, Player } from '../../shape/shapes.ts';
import type { Column, RowPlan } from '../../world/columns.ts';
import type { Rename } from './image.ts';

export const isPlayers = ({ archetype }: ArchetypeModel): boolean =>
  archetype === Player || archetype === MainCharacter;

export const isSavedArchetype = ({ archetype }: ArchetypeModel): boolean =>
  lineageOf(archetype).find(({ options }) => options.saved !== undefined)?.options.saved === true;

/** Whether an image has this field. */
export function isCaptured({ definition, token: { shape } }: Member): boolean {
  const isLeftOut =
    definition.notSaved || shape === Player || (shape.kind === 'mixin' && shape.options.saved === false);
  return definition.kind === 'stored' && !isLeftOut;
}

/** Whether the database has it. */
export const isSaved = (model: ArchetypeModel, member: Member): boolean =>
  isCaptured(member) && (isPlayers(model) ? member.token.shape.options.saved === true : isSavedArchetype(model));

export const capturedColumns = ({ columns }: RowPlan): Column[] =>
  columns.filter(({ member }) => member && isCaptured(member));

/** A journey or a reload is no save, so what says `notSaved` comes along. */
export const carriedColumns = ({ columns }: RowPlan): Column[] =>
  columns.filter(({ member }) => member?.definition.kind === 'stored' && member.token.shape !== Player);

export const savedColumns = ({ columns, model }: RowPlan): Column[] =>
  columns.filter(({ member }) => member && isSaved(model, member));

export const formerFieldNames = ({ definition, prefix }: Member): string[] =>
  (definition.formerNames ?? []).map((name) => withPrefix(prefix, name));

export function renamesIn(archetypes: readonly ArchetypeModel[]): Rename[] {
  return archetypes
    .flatMap(({ name, archetype, members }): Rename[] => [
      { archetype: name, from: formerNamesOf(archetype) },
      ...members.map((member) => ({ archetype: name, field: member.name, from: formerFieldNames(member) })),
    ])
    .filter(({ from }) => from.length > 0);
}
