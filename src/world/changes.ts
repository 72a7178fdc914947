import { DIRTY, ROW_MASK, type RowPlan, SLOT } from './columns.ts';
import { CREATED, DELETED, LISTED, type Rows } from './rows.ts';
import { lines } from './source.ts';

// As a tick ends, the store shows its changes to each reader in turn: first what was deleted, then each table's dirty
// rows, whose flags say what was created, written, placed or transferred.

/** Reads a tick's changes, and leaves them as they are for the next reader. */
export interface ChangeReader {
  /** No new entity has any of these slots yet. */
  readDeleted?(slots: readonly number[]): void;
  readDirty(rows: Rows): void;
}

/** The reader that goes last. It clears each row as it reads it, so that with one reader a tick takes one pass. */
export interface LastReader {
  /** `retired` are those among them whose rows still have this tick's writes. */
  readDeleted(slots: readonly number[], retired: readonly number[]): void;
  /** Runs a loop from `drainSource`. Returns false, having done nothing, for rows that it has no use for. */
  drain(rows: Rows): boolean;
}

/** Declares `i`, `k` and `o`: where row `r` starts in `ints`, `numbers` and `objects`. */
export const rowSource = ({ ints, numbers, objects }: RowPlan): string =>
  `const masked = r & ${ROW_MASK}, i = masked * ${ints}, k = masked * ${numbers}, o = masked * ${objects};`;

/** Declares that row's `slot`, and its dirty words `d0`, `d1`… */
export const dirtyWordsSource = ({ dirtyWords }: RowPlan): string =>
  `const slot = ints[i + ${SLOT}], ${dirtyWords.map((at, word) => `d${word} = ints[i + ${at}]`)};`;

/**
 * A last reader's loop over the rows `t`, whose `ints` are in scope. Its two bodies get the row as `rowSource` and
 * `dirtyWordsSource` have it. They set `keep` to be shown the row again on the next tick.
 */
export function drainSource(plan: RowPlan, { changed, created }: { changed: string; created: string }): string {
  const { dirtyWords } = plan;
  return `const { dirty } = t; let kept = 0;
    for (let n = 0, count = t.dirtyCount; n < count; n++) {
      const r = dirty[n]; ${rowSource(plan)}
      ${dirtyWordsSource(plan)}
      let keep = false;
      if ((d0 & ${CREATED | DELETED}) === 0) { ${changed} } else if ((d0 & ${DELETED}) === 0) { ${created} }
      ${lines(dirtyWords.slice(1), (at) => `ints[i + ${at}] = 0;`)}
      if (keep) { ints[i + ${DIRTY}] = ${LISTED}; dirty[kept++] = r; } else ints[i + ${DIRTY}] = 0;
    }
    t.keepListed(kept);`;
}
