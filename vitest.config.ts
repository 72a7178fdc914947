import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const path = (file: string): string => fileURLToPath(new URL(file, import.meta.url));

/** A real server, a mock, a page and a measure of the heap are each the whole process's. */
const NEEDS_A_PROCESS =
  /support\/(live|served|serving|heap)\.ts|\b(serve|matchMaker|defineServer|globalThis)\b|\bvi\.|process\.(?!env\.SEEDS|execPath)|vitest-environment/;

/** A test, and the files of test/support that it imports. */
function textOf(file: string): string {
  const text = readFileSync(path(file), 'utf8');
  return [text, ...(text.match(/(?<=\.\.\/)support\/[\w-]+\.ts/g) ?? []).map((each) => textOf(`test/${each}`))].join();
}

const quick = readdirSync(path('test'), { recursive: true, encoding: 'utf8' })
  .map((file) => `test/${file.replaceAll('\\', '/')}`)
  .filter((file) => /\.test\.tsx?$/.test(file) && !file.startsWith('test/e2e/'));
const isolated = quick.filter((file) => file.includes('/fuzz/') || NEEDS_A_PROCESS.test(textOf(file)));
const sharing = quick.filter((file) => !isolated.includes(file));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^shapewire$/, replacement: path('src/index.ts') },
      { find: 'shapewire/server', replacement: path('src/server.ts') },
      { find: 'shapewire/client', replacement: path('client-sdk/index.ts') },
      { find: 'shapewire/react', replacement: path('client-sdk/react/index.ts') },
      { find: 'shapewire/testing', replacement: path('src/testing/index.ts') },
    ],
  },
  test: {
    // Many tests only wait for a socket or a child process, so even two cores have room for two.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // A wait ends as soon as its condition holds, so a long limit costs a passing test nothing.
    expect: { poll: { timeout: 20_000 } },
    projects: [
      // These share their modules, which takes a second off each file.
      { extends: true, test: { name: 'unit', include: sharing, isolate: false, testTimeout: 60_000 } },
      { extends: true, test: { name: 'isolated', include: isolated, testTimeout: 60_000 } },
      {
        extends: true,
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 300_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
