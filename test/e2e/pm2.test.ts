import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { join as joinRoom } from 'shapewire/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually } from '../support/live.ts';
import { freePort, run } from '../support/processes.ts';
import { outsideFolder } from '../support/project.ts';
import { Earn } from '../support/served.ts';
import { joinBank, statusOf } from '../support/serving.ts';
import { ROOT } from '../support/typecheck.ts';
import { Ball, yard } from '../support/yard.ts';

/** Starts the server under a PM2 daemon of the test's own. */
async function startUnderPm2(app) {
  const home = outsideFolder();
  // Without these, PM2 asks its makers for the newest version.
  const env = { PM2_HOME: home, PM2_DISABLE_VERSION_CHECK: 'true', PM2_DISCRETE_MODE: 'true' };
  const pm2 = (...args) => run(ROOT, [process.execPath, 'node_modules/pm2/bin/pm2', ...args], env);
  onTestFinished(async () => {
    await pm2('kill');
    rmSync(home, { recursive: true });
  });
  const PORT = await freePort();
  const [config, log] = [join(home, 'apps.json'), join(home, 'bank.log')];
  const bank = {
    name: 'bank',
    script: 'test/support/programs/pm2-entry.mjs',
    node_args: '--import tsx',
    log_file: log,
    merge_logs: true,
    autorestart: false,
    wait_ready: true,
    // Longer than a test may take, so that only `ready` ends the start.
    listen_timeout: 600_000,
    env: { PORT, HOST: '127.0.0.1', DRAIN_SECONDS: 30, LAST_LINES: 500 },
    ...app,
  };
  writeFileSync(config, JSON.stringify({ apps: [bank] }));
  await pm2('start', config);
  return { pm2, url: `http://127.0.0.1:${PORT}`, output: () => (existsSync(log) ? readFileSync(log, 'utf8') : '') };
}

const warned = (room) => new Promise((resolve) => room.onDraining(resolve));

async function expectCleanEnd({ pm2, output }) {
  await eventually(() => expect(output()).toMatch(/"saved".*"stopped"}\n$/s));
  expect(output().match(/"line":/g)).toHaveLength(500);
  expect(JSON.parse(await pm2('jlist'))[0].pm2_env).toMatchObject({ status: 'stopped', exit_code: 0 });
}

describe('under PM2, a server', () => {
  it.each([
    ['a signal', {}],
    ['a message', { shutdown_with_message: true }],
    ['a signal in cluster mode', { exec_mode: 'cluster' }],
  ])('says when it is ready, and drains when it is stopped by %s', async (_, app) => {
    const server = await startUnderPm2({ kill_timeout: 40_000, ...app });
    expect(await statusOf(server, '/readyz')).toBe(200);
    const room = await joinBank(server);
    const stopped = server.pm2('stop', 'bank');
    expect(await warned(room)).toBe(30);
    expect(await statusOf(server, '/readyz')).toBe(503);
    expect(await room.call(Earn, { coins: 1 })).toEqual({ total: 1 });
    await room.leave();
    await stopped;
    await expectCleanEnd(server);
  });

  it('keeps its datagrams through a drain, though PM2 signals its children too', async () => {
    const env = { PORT: await freePort(), HOST: '127.0.0.1' };
    const script = 'test/support/programs/pm2-yard.mjs';
    const { pm2, output } = await startUnderPm2({ kill_timeout: 40_000, exec_mode: 'cluster', script, env });
    const room = await joinRoom(yard, `http://127.0.0.1:${env.PORT}`, 'yard');
    await eventually(() => expect(room.channel).toBe('datagram'));
    const stopped = pm2('stop', 'bank');
    await warned(room);
    const { step } = room.world.query(Ball).first();
    await eventually(() => expect(room.world.query(Ball).first().step).toBeGreaterThan(step + 10));
    expect(room.channel).toBe('datagram');
    await room.leave();
    await stopped;
    await eventually(() => expect(output()).toContain('"stopped"'));
    expect(output()).not.toContain('WebRTC');
  });

  it('ends its drain in time for rooms to save before PM2 would kill it', async () => {
    const server = await startUnderPm2({ kill_timeout: 8000 });
    const warning = warned(await joinBank(server));
    await server.pm2('stop', 'bank');
    expect(await warning).toBe(4);
    await expect.poll(server.output).toContain('kill_timeout to 40000');
    await expectCleanEnd(server);
  });

  it('shares its port with no other instance, whose rooms it could not reach', async () => {
    const { output } = await startUnderPm2({
      exec_mode: 'cluster',
      instances: 2,
      wait_ready: false,
      listen_timeout: 1,
    });
    // Either instance may be the first to write.
    await eventually(() => {
      expect(output()).toContain('PORT must be a port that is free to use');
      expect(output().match(/"listening"/g)).toHaveLength(1);
    });
  });
});
