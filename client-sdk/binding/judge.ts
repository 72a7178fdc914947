import type { Game } from '../../src/shape/catalog.ts';
import { conflictsOf } from '../../src/shape/conflicts.ts';
import type { CatalogDescription } from '../../src/shape/description.ts';
import { JoinError } from '../connection/dialer.ts';

const MOST_SHOWN = 12;

/** Why this client cannot play on a catalog that a server sent. */
export function conflictsWith(game: Game | null, catalog: CatalogDescription): string[] {
  try {
    return game ? conflictsOf(game.description, catalog) : [];
  } catch (cause) {
    return [`The server's catalog cannot be read: ${cause}`];
  }
}

export function mismatchError(conflicts: readonly string[]): JoinError {
  const more = conflicts.length > MOST_SHOWN ? [`and ${conflicts.length - MOST_SHOWN} more`] : [];
  const list = [...conflicts.slice(0, MOST_SHOWN), ...more].map((line) => `\n  ${line}`).join('');
  return new JoinError('catalogMismatch', `This client cannot play on the server's catalog:${list}`);
}
