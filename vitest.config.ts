import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const path = (file: string): string => fileURLToPath(new URL(file, import.meta.url));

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
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['test/**/*.test.{ts,tsx}'], exclude: ['test/e2e/**'], testTimeout: 60_000 },
      },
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
