// What passes between the game's thread and the file's.
import type { StorageCode } from '../../database.ts';
import type { FileOptions } from './file.ts';
import type { Tables } from './tables.ts';

export type Method = Exclude<keyof Tables, 'retireAll'>;

export interface Start {
  readonly options: FileOptions;
  /** False for a thread that replaces one which died. */
  readonly isFirst: boolean;
}

export interface WorkerData extends Start {
  readonly exitFlags: Int32Array;
}

export interface Call {
  readonly id: number;
  readonly method: Method;
  readonly args: readonly unknown[];
}

export type Request = Call | 'close';

export interface Reply {
  readonly id: number;
  readonly result?: unknown;
  readonly fault?: { readonly code: StorageCode; readonly message: string };
}

/** The id of the reply that says whether the file opened. */
export const OPENED = 0;
