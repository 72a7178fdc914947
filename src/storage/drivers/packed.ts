import type { Write } from '../database.ts';

/** The segments that a commit adds, as columns. They cross to a thread or a server far faster than many small buffers. */
export interface Packed {
  /** For each segment, the index of its write. */
  readonly writes: number[];
  readonly numbers: number[];
  readonly starts: number[];
  readonly lengths: number[];
  /** A copy, so that the caller's buffers stay whole for a retry. */
  readonly bytes: Uint8Array<ArrayBuffer>;
}

export function pack(writes: readonly Write[]): Packed {
  const added = writes.flatMap(({ segments, first }, write) =>
    segments.filter(({ number }) => number >= first).map(({ number, bytes }) => ({ write, number, bytes })),
  );
  const lengths = added.map(({ bytes }) => bytes.length);
  const bytes = new Uint8Array(lengths.reduce((sum, length) => sum + length, 0));
  let end = 0;
  const starts = added.map((segment) => {
    const start = end;
    bytes.set(segment.bytes, start);
    end += segment.bytes.length;
    return start;
  });
  return {
    writes: added.map(({ write }) => write),
    numbers: added.map(({ number }) => number),
    starts,
    lengths,
    bytes,
  };
}
