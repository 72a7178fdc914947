import { someCodec } from '../../codec/codec.ts';
import { ValueError } from '../../codec/errors.ts';
import type { Column } from '../../world/columns.ts';
import { adapt, demandFit, needsNoAdapting } from './fitting.ts';
import type { ImageEntity, Json } from './image.ts';
import type { Match } from './matching.ts';
import { fromJson } from './values.ts';

const LONGEST_QUOTE = 200;
const untouched = (id: number): unknown => ({ $entity: id });
const holdsTicks = ({ codecs }: Column): boolean => someCodec(codecs[0], ({ kind }) => kind === 'tickLo');

/** What was found while reading an entity's fields. */
export interface Findings {
  /** Something was renamed, migrated or moved in time, so the image no longer says what the entity holds. */
  isAdapted: boolean;
  /** The fields that the catalog does not have. */
  unknown: Record<string, Json> | undefined;
}

/** Turns an image's fields into values for this catalog's. */
export class FieldValues {
  private readonly ticksLater: number;
  private readonly entityOf: (id: number) => unknown;

  constructor(ticksLater: number, entityOf: FieldValues['entityOf']) {
    this.ticksLater = ticksLater;
    this.entityOf = entityOf;
  }

  /**
   * Those that can refer to entities, or the others. Only a write checks all of a value, unless it is `careful`, and
   * then a misfit throws with its name and its value.
   */
  of(
    entity: ImageEntity,
    match: Match,
    referring: boolean,
    careful: boolean,
    found: Findings,
  ): Record<string, unknown> {
    const values: Record<string, unknown> = {};
    const { fields } = entity;
    for (const name in fields) {
      const column = match.columns.get(name);
      if (column && column.refers !== referring) continue;
      if (column && (name === column.name || !(column.name in fields || column.name in values))) {
        found.isAdapted ||= name !== column.name || (this.ticksLater !== 0 && holdsTicks(column));
        const isPlain = !careful && !column.member?.definition.migrate && needsNoAdapting(column, fields[name]);
        values[column.name] = isPlain ? fields[name] : this.valueOf(entity, name, match, column, careful, found);
      } else if (column || !referring) {
        found.unknown = { ...found.unknown, [name]: fields[name] };
      }
    }
    return values;
  }

  private valueOf(
    { archetype, fields }: ImageEntity,
    name: string,
    { table }: Match,
    column: Column,
    careful: boolean,
    found: Findings,
  ): unknown {
    const entityOf = column.refers ? this.entityOf : untouched;
    const stored = fromJson(fields[name], entityOf);
    const migrate = column.member?.definition.migrate;
    const refuse = (problem: string, cause: unknown): never => {
      const text = JSON.stringify(fields[name]);
      const quoted = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
      throw new ValueError(`${archetype}.${name} is stored as ${quoted}, ${problem}: ${(cause as Error)?.message}`, {
        cause,
      });
    };
    try {
      const value = adapt(column, stored, this.ticksLater);
      // A write would take undefined for a field that was left out.
      if (careful || migrate || value === undefined) demandFit(table, column, value);
      return value;
    } catch (error) {
      if (!migrate) refuse('which no longer fits and needs migrate()', error);
    }
    try {
      const all = Object.entries(fields).map(([key, json]) => [key, fromJson(json, untouched)]);
      const value = migrate?.(stored, Object.fromEntries(all));
      demandFit(table, column, value);
      found.isAdapted = true;
      return value;
    } catch (error) {
      return refuse('and its migrate() failed', error);
    }
  }
}
