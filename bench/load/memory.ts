export const MB = 2 ** 20;

/** The server's memory just after a full collection, in bytes. `heap` includes typed arrays and buffers. */
export interface Memory {
  readonly heap: number;
  /** The part of the heap that is compiled code, which grows for as long as V8 finds more to optimise. */
  readonly code: number;
  readonly rss: number;
}

export interface MemorySample extends Memory {
  readonly second: number;
}

/** The least-squares slope over the later half of the samples, when warming up is over. */
function kbPerMinute(samples: readonly MemorySample[], of: keyof Memory): number | null {
  const later = samples.slice(Math.floor(samples.length / 2));
  if (later.length < 2) return null;
  const middle = later.reduce((sum, { second }) => sum + second, 0) / later.length;
  const rise = later.reduce((sum, sample) => sum + (sample.second - middle) * sample[of], 0);
  const run = later.reduce((sum, { second }) => sum + (second - middle) ** 2, 0);
  return ((rise / run) * 60) / 1024;
}

export const trendOf = (samples: readonly MemorySample[]) => ({
  heapKbPerMinute: kbPerMinute(samples, 'heap'),
  codeKbPerMinute: kbPerMinute(samples, 'code'),
  rssKbPerMinute: kbPerMinute(samples, 'rss'),
  samples: samples.map(({ second, heap, rss }) => ({ second, heapMb: heap / MB, rssMb: rss / MB })),
});
