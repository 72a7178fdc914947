import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { commitCost, loadTime, reopen, tickCost } from './keeping.ts';

/** `kind` is shapewire, json or nothing. */
export async function savingJob(kind: string, [job, size, given]: readonly string[]): Promise<unknown> {
  if (job === 'reopen') return reopen(kind, Number(size), given);
  const folder = await mkdtemp(join(tmpdir(), 'shapewire-bench-'));
  try {
    if (job === 'tick') return await tickCost(kind, folder);
    if (job === 'durable') return await (await import('./durable.ts')).durableReplies(kind, folder);
    return await (job === 'commit' ? commitCost : loadTime)(kind, Number(size), folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}
