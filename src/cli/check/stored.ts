import { codecFromSpec } from '../../codec/index.ts';
import type { Game } from '../../shape/catalog.ts';
import { formerNamesOf } from '../../shape/check-shape.ts';
import { type Named, pairUp } from '../../shape/pairing.ts';
import { type Domain, domainOf, isWithin } from './domains.ts';
import type { Findings } from './findings.ts';
import { likelyRenames } from './renames.ts';
import { type StoredField, type StoredShape, storedShapesOf } from './stored-shapes.ts';

/** A value must be within each. */
function domainsOf({ codec, sentAs, collection, bigint }: StoredField): Domain[] {
  if (bigint) return [{ of: 'bigints' }];
  return (sentAs ? [codec, sentAs] : [codec]).map(domainOf).map((entry): Domain => {
    if (!collection) return entry;
    const { key, max } = collection;
    return key ? { of: 'dictionaries', key: domainOf(key), entry, max } : { of: 'lists', entry, min: 0, max };
  });
}

function textOf({ codec, sentAs, collection, bigint }: StoredField): string {
  const [entry, key, sent] = [codec, collection?.key, sentAs].map((spec) => spec && codecFromSpec(spec, 1));
  const held = !collection
    ? entry
    : key
      ? `dictionaryOf(${key}, ${entry}, ${collection.max})`
      : `listOf(${entry}, ${collection.max})`;
  return bigint ? 'a bigint' : `${held}${sent ? ` sent as ${sent}` : ''}`;
}

function aboutFormerNames(where: string, before: Named, now: Named): string[] {
  const dropped = (before.formerNames ?? []).filter((name) => name !== now.name && !now.formerNames?.includes(name));
  return dropped.map(
    (name) =>
      `${where} is no longer renamedFrom '${name}', so what has not been loaded since that rename will be left behind`,
  );
}

/** Whether each entity that had a shape has the other now. */
function shapeTestOf({ model }: Game): (before: string, now: string) => boolean {
  const namesByArchetype = model.archetypes.map(({ shapes }) =>
    [...shapes].flatMap((shape) => [shape.name, ...formerNamesOf(shape)]),
  );
  return (before, now) => namesByArchetype.every((names) => !names.includes(before) || names.includes(now));
}

/** What becomes of data that was stored in the shapes `before`, when this game loads it. */
export function checkStored(before: readonly StoredShape[], game: Game): Findings {
  const { problems, warnings }: Findings = { problems: [], warnings: [] };
  const now = storedShapesOf(game);
  const isShape = shapeTestOf(game);
  const fits = (old: StoredField, field: StoredField): boolean =>
    domainsOf(field).every((outer) => domainsOf(old).some((inner) => isWithin(inner, outer, isShape)));
  const looksLike = (gone: StoredShape, added: StoredShape): boolean =>
    !gone.retired &&
    gone.fields.every(({ name, retired }) => retired || added.fields.some((each) => each.name === name));

  for (const [{ name: gone }, { name: added }] of likelyRenames(before, now, looksLike))
    warnings.push(
      `${gone} is no longer saved and ${added} is new. If it is the same shape, add renamedFrom: '${gone}', or what is stored will be left behind`,
    );
  for (const [oldShape, shape] of pairUp(before, now)) {
    warnings.push(...aboutFormerNames(shape.name, oldShape, shape));
    for (const [gone, added] of likelyRenames(oldShape.fields, shape.fields, (a, b) => !a.retired && fits(a, b)))
      warnings.push(
        `${shape.name}.${gone.name} is no longer saved and ${shape.name}.${added.name} is new. If it is the same field, add .renamedFrom('${gone.name}'), or what is stored will be left behind`,
      );
    for (const [old, field] of pairUp(oldShape.fields, shape.fields)) {
      const where = `${shape.name}.${field.name}`;
      warnings.push(...aboutFormerNames(where, old, field));
      if (field.migrates) continue;
      if (!fits(old, field)) {
        const when = old.retired || oldShape.retired ? ' before it was removed' : '';
        problems.push(
          `${where} was stored as ${textOf(old)}${when}, and not every such value fits ${textOf(field)}. Widen it, or add .migrate()`,
        );
      } else if (old.migrates) {
        warnings.push(`${where} has lost its migrate(), which what has not been loaded since may still need`);
      }
    }
  }
  return { problems, warnings };
}
