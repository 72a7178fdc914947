import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { catalog } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { beforeAll, describe, expect, it } from 'vitest';
import { CASES, LARGE_CASES } from './cases.ts';

const child = fileURLToPath(new URL('child.ts', import.meta.url));
const TIME_CAP_MS = 90_000;

describe.each([
  { group: 'CASES', cases: CASES, heapMb: 128, residentMb: 400 },
  { group: 'LARGE_CASES', cases: LARGE_CASES, heapMb: 256, residentMb: 700 },
])('in a process with a heap of $heapMb MB', ({ group, cases, heapMb, residentMb }) => {
  let report: { outcomes: object; residentMb: number };
  beforeAll(async () => {
    const flags = ['--import', 'tsx', `--max-old-space-size=${heapMb}`];
    const { stdout } = await promisify(execFile)(process.execPath, [...flags, child, group], { timeout: TIME_CAP_MS });
    report = JSON.parse(stdout);
  }, TIME_CAP_MS + 5000);

  it.each(Object.keys(cases))('%s', (name) => expect(report.outcomes[name]).toBe('passed'));

  // Typed arrays and buffers are outside the heap.
  it(`all of that takes under ${residentMb} MB`, () => expect(report.residentMb).toBeLessThan(residentMb));
});

it.each([{ messageBytes: 63 }, { messageRate: 0 }, { entities: 2_000_001 }, { stallTime: '10' }, { massageRate: 1 }])(
  'a room is not declared with the limits %o',
  (limits) => expect(() => replicatedRoom(catalog({}), { limits })).toThrow(Object.keys(limits)[0]),
);
