import { someCodec } from '../../codec/codec.ts';
import { ValueError } from '../../codec/errors.ts';
import type { Column } from '../../world/columns.ts';
import { EXPLICITLY_UNDEFINED } from '../../world/table.ts';
import { adapt, demandFit, needsNoAdapting } from './fitting.ts';
import type { ImageEntity, Json } from './image.ts';
import type { Match } from './matching.ts';
import { fromJson } from './values.ts';

const LONGEST_QUOTE = 200;
const untouched = (id: number): unknown => ({ $entity: id });
const holdsTicks = ({ codecs }: Column): boolean => someCodec(codecs[0], ({ kind }) => kind === 'tickLo');

/** What was found while reading an entity's fields. */
export interface Findings {
  /** Something was added, renamed, migrated or moved in time, so the image no longer says what the entity holds. */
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
    let count = 0;
    for (const name in fields) {
      const column = match.columns.get(name);
      if (column && column.refers !== referring) continue;
      if (column && (name === column.name || !(column.name in fields || column.name in values))) {
        found.isAdapted ||= name !== column.name || (this.ticksLater !== 0 && holdsTicks(column));
        const isPlain = !careful && !column.member?.definition.migrate && needsNoAdapting(column, fields[name]);
        const value = isPlain ? fields[name] : this.valueOf(entity, name, match, column, careful, found);
        values[column.name] = value === undefined ? EXPLICITLY_UNDEFINED : value;
        count++;
      } else if (column || !referring) {
        found.unknown = { ...found.unknown, [name]: fields[name] };
      }
    }
    found.isAdapted ||= count < match.counts[referring ? 1 : 0];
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
      if (careful || migrate) demandFit(table, column, value);
      return value;
    } catch (error) {
      if (!migrate) refuse('which no longer fits and needs migrate()', error);
    }
    try {
      const all = Object.entries(fields).map(([key, json]) => [key, fromJson(json, untouched)]);
      const value = this.movedInTime(column, migrate?.(stored, Object.fromEntries(all)));
      demandFit(table, column, value);
      found.isAdapted = true;
      return value;
    } catch (error) {
      return refuse('and its migrate() failed', error);
    }
  }

  /** A migration's ticks are the image's, like those that it was given. */
  private movedInTime(column: Column, migrated: unknown): unknown {
    if (this.ticksLater === 0 || !holdsTicks(column)) return migrated;
    const entries = column.rules && Array.from(migrated as Iterable<[unknown, unknown]>);
    return adapt(column, column.rules?.key ? new Map(entries) : (entries ?? migrated), this.ticksLater);
  }
}
