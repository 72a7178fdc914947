import type { Members } from '../codec/codec.ts';
import { defaultOf } from '../shape/defaults.ts';
import type { ArchetypeModel } from '../shape/model.ts';
import type { Origin } from '../shape/origin.ts';
import { EXPLICITLY_UNDEFINED } from '../world/table.ts';

export const isConverted = ({ members }: ArchetypeModel): boolean => members.some(({ definition }) => definition.from);

/**
 * Completes the values for an entity whose shapes were converted from classes. What is left out comes from one new
 * instance of each class, so a default such as `Date.now()` is this entity's own.
 */
export function firstValues({ members }: ArchetypeModel, given: object, withParts: boolean): Members {
  const origin = members.find(({ definition }) => definition.from)?.definition.from?.origin;
  const values = { ...origin?.read(given as Members) };
  const instances = new Map<Origin, Members>();
  for (const { name, definition } of members) {
    const { from, part } = definition;
    if (!from || values[name] !== undefined || (part && !withParts)) continue;
    if (!instances.has(from.origin)) instances.set(from.origin, from.origin.make(given as Members));
    const first = instances.get(from.origin)?.[from.key] ?? defaultOf(definition);
    values[name] = first === undefined ? EXPLICITLY_UNDEFINED : first;
  }
  return values;
}
