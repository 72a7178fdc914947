import type { Session } from '../room/session.ts';
import type { WirePlan } from '../shape/wire-plan.ts';
import type { Column, RowPlan } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';

/** Stands for a value that a client has, and of which the server has kept no copy. */
export class Unknown {
  /** Which value that is, in words. */
  readonly which: string;

  constructor(which: string) {
    this.which = which;
  }
}

export interface Field {
  readonly name: string;
  readonly column: Column;
  readonly wires: readonly WirePlan[];
  read(entity: AnyHandle): unknown;
}

/** A way to look at a room's entities: as the server has them, or as one client does. */
export interface Lens {
  /** Undefined for the server, and for a player who has left. */
  readonly viewer: Session | undefined;
  has(entity: AnyHandle): boolean;
  fieldsOf(entity: AnyHandle): readonly Field[];
}

export function trueValue(entity: AnyHandle, column: Column): unknown {
  if (column.kind !== 'vector') return entity[column.name];
  // The handle's getter would make a live view, and keep it for as long as the entity lives.
  const { numbers, plan } = entity.$table;
  const at = entity.$row * plan.numbers + column.at;
  const vector: Record<string, number> = {};
  for (let axis = 0; axis < column.width; axis++) vector['xyzw'[axis]] = numbers[at + axis];
  return vector;
}

const trueFields = new WeakMap<RowPlan, readonly Field[]>();

const trueFieldsOf = (plan: RowPlan): Field[] =>
  plan.columns.map((column) => {
    const wires = plan.model.wire.filter((wire) => plan.sourceOf(wire) === column);
    return { name: column.member ? column.name : wires[0].name, column, wires, read: (of) => trueValue(of, column) };
  });

export const SERVER_LENS: Lens = {
  viewer: undefined,
  has: () => true,
  fieldsOf({ $table: { plan } }) {
    if (!trueFields.has(plan)) trueFields.set(plan, trueFieldsOf(plan));
    return trueFields.get(plan) as Field[];
  },
};
