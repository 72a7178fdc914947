import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { fileURLToPath } from 'node:url';

// The server may be up before the first build has ended.
if (!existsSync('dist/index.html')) {
  mkdirSync('dist', { recursive: true });
  writeFileSync('dist/index.html', '<!doctype html><meta http-equiv="refresh" content="1">The page is being built.');
}

const tsx = fileURLToPath(import.meta.resolve('tsx/cli'));
// Loaded ahead of tsx, the framework skips its hooks, which take nearly half of a restart.
const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --import=${import.meta.resolve('shapewire/server')}`;
// Vite's build sets NODE_ENV to production, in which the server would ignore `dev`, so the server starts first.
const server = spawn(process.execPath, [tsx, 'watch', '--clear-screen=false', 'server.ts', '--dev'], {
  stdio: 'inherit',
  env: { ...process.env, NODE_OPTIONS },
});
server.on('exit', (code) => process.exit(code));
process.on('exit', () => server.kill('SIGINT'));
process.on('SIGTERM', () => server.kill('SIGINT'));

// Open tabs wait for the server and not for the page, so the build gives way to it. Its threads start as it loads.
setPriority(constants.priority.PRIORITY_LOW);
const { build } = await import('vite');
// A tab that reloads during a build must still find a page.
await build({ build: { watch: {}, emptyOutDir: false } });
