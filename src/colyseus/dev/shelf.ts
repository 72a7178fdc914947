import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { PlayerPart, WorldPart } from '../../engine/reload/states.ts';
import { DEV_REENTRY_SECONDS } from '../../protocol/reentry.ts';
import { logger } from '../logger.ts';
import type { KeptField } from './room-fields.ts';

// Where rooms wait between one process and the next: a file for each, in a folder that git and watchers pass over.

export interface KeptPlayer {
  /** Hashes of what its client may show: its ticket and its reconnection tokens. */
  readonly keys: string[];
  readonly wasConnected: boolean;
  /** It follows the session ids of those who come back sooner. */
  part: PlayerPart;
}

export interface Snapshot {
  readonly name: string;
  readonly roomId: string;
  readonly options: Record<string, unknown>;
  /** The program made it as it started, and so will again. */
  readonly isMadeAtStart: boolean;
  readonly listing: { readonly locked: boolean; readonly private: boolean; readonly metadata: unknown };
  readonly world: WorldPart;
  readonly players: readonly KeptPlayer[];
  readonly fields: readonly KeptField[];
  /** What the game's `onCacheRoom` returned, if it ran. */
  readonly cache: { readonly value?: unknown } | undefined;
}

const FORMAT = 2;

export const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);

const folder = (): string => resolve('node_modules/.cache/shapewire');

/** The parent is the watcher, so no other run of this program, nor another program, finds these files. */
const prefix = `${hashOf(JSON.stringify([FORMAT, process.ppid, process.argv[1]]))}-`;
const fileOf = (roomId: string): string => join(folder(), prefix + hashOf(roomId));

export function shelve(snapshot: Snapshot): void {
  const file = fileOf(snapshot.roomId);
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  // A watcher may kill a process that is half way.
  writeFileSync(`${file}.part`, serialize(snapshot), { mode: 0o600 });
  renameSync(`${file}.part`, file);
}

export function discard({ roomId }: Snapshot): void {
  rmSync(fileOf(roomId), { force: true });
}

/** This program's. It deletes anyone's that no client waits for any more. */
export function shelved(): Snapshot[] {
  const names = statSync(folder(), { throwIfNoEntry: false }) ? readdirSync(folder()) : [];
  return names.flatMap((name) => {
    const file = join(folder(), name);
    const age = Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    try {
      if (age < DEV_REENTRY_SECONDS * 1000)
        return name.startsWith(prefix) && !name.endsWith('.part') ? (deserialize(readFileSync(file)) as Snapshot) : [];
    } catch (err) {
      logger.warn({ err, file }, 'a room that was kept across the edit cannot be read, and starts afresh');
    }
    rmSync(file, { force: true });
    return [];
  });
}
