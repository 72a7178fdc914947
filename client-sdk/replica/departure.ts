import { renamed } from '../../src/codec/references.ts';
import { Effects, type OwnWrites } from './effects.ts';
import { findReferences } from './references.ts';
import type { Replica } from './replica.ts';
import type { Table } from './row.ts';

const isLocal = ({ model }: Table): boolean => model !== undefined && !model.description;

/** All of a room's entities leave in one step, as if by one frame. */
export function dismissEntities(replica: Replica, own: OwnWrites): void {
  const effects = new Effects(replica, own);
  for (const row of [...replica.bySlot, ...replica.provisional.values()]) if (row) effects.leave(row, 'left');
  effects.commit();
}

/** The entities that a client keeps for itself go with it to the next room, under the handles that the game has. */
export function carryLocalEntities(from: Replica, to: Replica, ownerId: number): void {
  const tables = from.tables.filter(isLocal);
  // The next room gives the same net ids to other entities.
  findReferences(from, tables, { has: () => true }, (row, { name, codec }, stored) => {
    (row.locals ??= {})[name] = renamed(codec, stored, () => 0);
  });
  for (const { model, roster } of tables) {
    const table = to.tables.find((each) => each.model === model) as Table;
    for (const handle of roster.entries) {
      if (!handle) continue;
      const row = Object.assign(handle.$row, { table, ownerId, indexed: null });
      table.equip(row);
      row.handle = Object.setPrototypeOf(handle, Object.getPrototypeOf(row.handle));
      table.list(row);
    }
  }
}
