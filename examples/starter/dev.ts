import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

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

// A tab that reloads during a build must still find a page.
await build({ build: { watch: {}, emptyOutDir: false } });
