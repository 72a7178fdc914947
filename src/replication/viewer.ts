import type { RateLimit } from '../authority/rate.ts';
import type { Session } from '../authority/session.ts';
import { Block, Reusable } from './block.ts';
import type { Bucket, Layer } from './buckets.ts';
import type { Connection } from './connection.ts';

/** What a client that has fallen behind holds. Only such a client costs anything for each entity that it sees. */
export interface Backlog {
  /** By net id: the tick as of which it has the entity. */
  readonly known: Map<number, number>;
  /** By net id: the earliest tick from which news of the entity may be waiting. */
  readonly waiting: Map<number, number>;
  scannedAt: number;
  /** Nothing from before this tick is still waiting. */
  oldestWaiting: number;
}

/** One connection's view of the room, and the pieces of its next frame. */
export class Viewer {
  readonly connection: Connection;
  readonly session: Session;
  readonly slot: number;

  /** Includes the buckets that it is entering. */
  readonly watched = new Set<Bucket>();
  readonly entering: Bucket[] = [];
  readonly dropped: Bucket[] = [];
  layers: readonly Layer[] = [];
  outlook = -1;
  radius = 0;
  hasCentre = false;
  readonly centre = new Float64Array(3);
  /** Where the centre was when its cells were last chosen. */
  readonly anchor = new Float64Array(3);
  /** Scratch for comparing two lists of watchers. */
  stamp = 0;

  /** Records and datagram entries for it alone. */
  readonly own = new Block();
  readonly loose = new Block();
  /** Unreliable events and acknowledgements of input, which are sent even when its state is skipped. */
  readonly letters = new Block();
  readonly blocks = new Reusable<Block>();
  readonly looseBlocks = new Reusable<Block>();
  /** Parts of shared blocks that are about its own entities, and so left out: a block, and a start and an end. */
  readonly skippedBlocks = new Reusable<Block>();
  readonly skippedRanges = new Reusable<number>();

  /** No frame has been built for it yet. */
  fresh = true;
  readonly startedAt: number;
  synced = false;
  /** Null while it keeps up. */
  backlog: Backlog | null = null;
  budget: RateLimit | null = null;
  budgetRate: number | undefined;
  /** The keys of the interned texts that it has. */
  readonly texts = new Set<number>();
  lastTick = -Infinity;
  lastDilation = 1;
  lastPlace = '[]';
  /** Something other than state is due at the head of its next frame. */
  hasNotes = true;
  /** Its next frame is sent even if empty. */
  awaitsTick = false;
  /** Net ids that its last connection had, where it resumes. */
  resumedFrom: readonly number[] = [];

  constructor(connection: Connection, session: Session, tick: number) {
    this.connection = connection;
    this.session = session;
    this.slot = session.slot;
    this.startedAt = tick;
  }

  skip(block: Block, start: number, end: number): void {
    this.skippedBlocks.push(block);
    this.skippedRanges.push(start);
    this.skippedRanges.push(end);
  }

  clearPieces(): void {
    if (this.own.at > 0) this.own.clear();
    if (this.loose.at > 0) this.loose.clear();
    this.blocks.count = this.looseBlocks.count = this.skippedBlocks.count = this.skippedRanges.count = 0;
  }
}
