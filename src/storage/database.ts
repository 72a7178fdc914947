// All that saving needs of a database. It stores numbered segments under keys and never looks inside them, and it lets
// one holder at a time write each key. docs/stored-format.md has the tables.

export const KINDS = ['world', 'account'] as const;
export type Kind = (typeof KINDS)[number];

export interface Key {
  readonly kind: Kind;
  /** A player's text, which `nameFrom` has checked. */
  readonly name: string;
}

/** The version of the tables and of the segments in them. */
export const FORMAT_VERSION = 1;

/** A holder that has not committed for this long has expired, by the database's own clock. */
export const LEASE_MS = 5000;

export interface Segment {
  readonly number: number;
  readonly bytes: Uint8Array;
}

/** What is under one key. Where nothing is, the three numbers are 0. */
export interface Stored {
  readonly tick: number;
  /** There should be a segment for each number from `first` up to, and without, `next`. */
  readonly first: number;
  readonly next: number;
  /** Those that there are, in order. */
  readonly segments: readonly Segment[];
}

export interface ClaimOptions {
  /** Has the holder's next commit name this key as wanted. */
  readonly ask?: boolean;
  /** Retires the holder if it has expired, so that it never commits again, and takes the key. */
  readonly takeOver?: boolean;
}

export type Claim =
  | { readonly state: 'claimed'; readonly epoch: number; readonly stored: Stored }
  | { readonly state: 'held'; readonly isExpired: boolean };

export interface Write {
  readonly key: Key;
  /** From its claim. */
  readonly epoch: number;
  readonly tick: number;
  /** Segments below this number are deleted. */
  readonly first: number;
  readonly next: number;
  /** To be added. */
  readonly segments: readonly Segment[];
  /** Lets go of the key. One that is left with no segments is forgotten altogether. */
  readonly release: boolean;
}

export interface Commit {
  readonly holder: string;
  /** Counts the holder's commits from 1. One that has been made already succeeds again, and changes nothing. */
  readonly number: number;
  /** At most one for each key. With none, it only renews the lease. */
  readonly writes: readonly Write[];
}

/** A holder is one room's run. Any call may be made again after an `unavailable`, whether or not it took effect. */
export interface Database {
  /** Starts a holder's lease. */
  enrol(holder: string): Promise<void>;
  /** Takes a key that is free, or the holder's own, in a new epoch. Throws `fenced` for a holder that is retired. */
  claim(holder: string, key: Key, options?: ClaimOptions): Promise<Claim>;
  /**
   * Makes all the writes durable or none, and renews the lease. Throws `fenced` if the holder is retired, or has one of
   * the keys in that epoch no more. Resolves with those of the holder's keys that others have asked for.
   */
  commit(commit: Commit): Promise<readonly Key[]>;
  /** Frees all its keys, and ends its right to commit. */
  retire(holder: string): Promise<void>;
  /** As of one commit, whoever holds it. */
  read(key: Key): Promise<Stored>;
  names(kind: Kind): Promise<string[]>;
  close(): Promise<void>;
}

/**
 * - `unavailable`: it is down, full or slow, and may come back.
 * - `fenced`: another has taken over.
 * - `held`: another room has it open.
 * - `damaged`, `newer`, `unreadable`: what is stored cannot be used, and must be left as it is.
 * - `misfit`: it does not fit the catalog.
 */
export type StorageCode = 'unavailable' | 'fenced' | 'held' | 'damaged' | 'newer' | 'unreadable' | 'misfit';

/** Its message never holds a password. */
export class StorageError extends Error {
  override readonly name = 'StorageError';
  readonly code: StorageCode;

  constructor(code: StorageCode, message: string, options?: ErrorOptions) {
    super(`${message} [${code}]`, options);
    this.code = code;
  }
}

export const NOTHING_STORED: Stored = Object.freeze({ tick: 0, first: 0, next: 0, segments: [] });

/** For messages and as a map's key. */
export const labelOf = ({ kind, name }: Key): string => `${kind} ${JSON.stringify(name)}`;
