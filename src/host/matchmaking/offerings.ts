import { matchMaker } from '@colyseus/core';
import { compiledOf } from '../../colyseus/compiled-class.ts';
import type { Terms } from '../../engine/terms.ts';

/** What one process has under a room's name. */
export interface Offering extends Terms {
  /** Its catalog's. */
  readonly text: string;
}

/** Knows what each process offers. */
export interface Offerings {
  /** Those that take new rooms. Unless `fresh`, the list may be a moment old. */
  processes(fresh: boolean): Promise<readonly string[]>;
  /** Undefined if it has no such replicated room, in this version of the wire. */
  of(processId: string, roomName: string): Promise<Offering | undefined>;
}

export function ownOffering(roomName: string): Offering | undefined {
  const compiled = compiledOf(matchMaker.getAllHandlers()[roomName]?.klass);
  return compiled && { ...compiled.terms, text: compiled.game.text };
}

export const ONE_PROCESS: Offerings = {
  processes: async () => [matchMaker.processId],
  of: async (_, roomName) => ownOffering(roomName),
};
