import { courseOf } from '../../src/codec/course.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { optionsOf } from '../../src/shape/input.ts';
import type { Message } from '../../src/shape/messages.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import { placesEntity } from '../../src/shape/wire-plan.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row, Table } from '../replica/row.ts';
import { storedValue } from '../replica/values.ts';
import { type Pose, Seat } from './seat.ts';

/** References may go round in a circle. */
const MOST_LINKS = 32;

export const positionOf = ({ model, fields }: Table): FieldLayout | undefined =>
  fields[model?.wire.findIndex(placesEntity) ?? -1];

function turns(field: FieldLayout | undefined): boolean {
  const course = field && courseOf(field);
  return !!course && (course.rotates || course.turn > 0);
}

/** What the entity's reference fields say that it rides on. */
export function mountOf(replica: Replica, row: Row, links: readonly FieldToken[]): Row | undefined {
  for (const token of links) {
    const field = row.table.fieldOf.get(token);
    const named = field && replica.entityOf(storedValue(replica, row, field) as number);
    if (named) return named.$row;
  }
  return undefined;
}

/** What rides on one predicted entity. */
export class Riders {
  private readonly replica: Replica;
  private readonly carrier: Pose;
  private readonly links: readonly FieldToken[];
  private readonly seats = new WeakMap<Row, Seat>();
  /** By table: the fields that are carried. */
  private readonly carried = new Map<Table, Omit<Pose, 'row'> | undefined>();

  private constructor(replica: Replica, carrier: Pose, links: readonly FieldToken[]) {
    this.replica = replica;
    this.carrier = carrier;
    this.links = links;
    const { facing } = carrier;
    for (const table of replica.tables) {
      const position = positionOf(table);
      const isAlike = (field: FieldLayout): boolean =>
        field.name === facing?.name && courseOf(field).turn === courseOf(facing).turn && turns(field);
      this.carried.set(table, position && { position, facing: table.fields.find(isAlike) });
    }
  }

  /** Undefined unless the fields that this input predicts of the body say where it is. */
  static on(replica: Replica, row: Row, predicts: readonly FieldToken[], input: Message): Riders | undefined {
    const { facing, riders = [] } = optionsOf(input);
    const { fieldOf } = row.table;
    const fields = predicts.map((token) => fieldOf.get(token));
    const position = positionOf(row.table);
    if (!position || !fields.includes(position)) return undefined;
    const angles = facing === undefined ? fields.filter(turns) : [facing && fieldOf.get(facing)];
    return new Riders(replica, { row, position, facing: (angles.length === 1 && angles[0]) || undefined }, riders);
  }

  /** Undefined unless the entity rides on this one, and the field is its position or its facing. */
  seatOf(row: Row, field: FieldLayout): Seat | undefined {
    const fields = this.carried.get(row.table);
    if (field !== fields?.position && field !== fields?.facing) return undefined;
    if (!this.carries(row)) return void this.seats.delete(row);
    if (!this.seats.has(row)) this.seats.set(row, new Seat(this.replica, { ...fields, row }, this.carrier));
    return this.seats.get(row);
  }

  private carries(rider: Row): boolean {
    let row: Row | undefined = rider;
    for (let links = 0; row?.alive && links < MOST_LINKS; links++) {
      if (row === this.carrier.row) return links > 0;
      row = this.beneath(row);
    }
    return false;
  }

  private beneath(row: Row): Row | undefined {
    const { replica } = this;
    return mountOf(replica, row, this.links) ?? replica.entityOf(replica.families.parentIdOf(row))?.$row;
  }
}
