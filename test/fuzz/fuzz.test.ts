import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

it('a short run of the fuzzer finds nothing, and reaches each parser and the checks behind it', async () => {
  const run = fileURLToPath(new URL('run.ts', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', run, '--frames', '4000']);
  const { frames, failed, outcomes } = JSON.parse(stdout);
  expect(failed).toBe(false);
  expect(frames).toBeGreaterThanOrEqual(4000);
  const both = (name) => [`${name} accepted`, `${name} refused`];
  const reached = {
    server: ['accepted', 'malformed', 'unknownEntity', 'notOwner', 'staleEpoch', 'role'],
    client: ['frame', 'datagram'].flatMap(both),
    control: ['control', 'catalog', 'frame under a spoiled catalog'].flatMap(both),
  };
  for (const [target, names] of Object.entries(reached))
    expect(Object.keys(outcomes[target])).toEqual(expect.arrayContaining(names));
});
