import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { build } from 'esbuild';
import { join } from 'shapewire/client';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { eventually } from '../support/live.ts';
import { freePort, startServer } from '../support/processes.ts';
import { Earn } from '../support/served.ts';
import { joinBank } from '../support/serving.ts';
import { ROOT } from '../support/typecheck.ts';
import { Ball, yard } from '../support/yard.ts';

const PROGRAM = 'test/support/programs/yard-server.ts';

async function startYard(env = {}, args = ['--import', 'tsx', PROGRAM]) {
  const port = await freePort();
  const server = await startServer(ROOT, [process.execPath, ...args], { PORT: port, HOST: '127.0.0.1', ...env });
  const children = () => server.logs().flatMap(({ child }) => child ?? []);
  const faults = () => server.logs().flatMap(({ msg }) => (/WebRTC|no datagram channel/.test(msg) ? msg : []));
  return { ...server, port, children, faults };
}

async function joinYard({ url }, options = {}) {
  const room = await join(yard, url, 'yard', { log: { warn() {}, error() {} }, ...options });
  const [statuses, channels] = [[], []];
  room.onStatus((status) => statuses.push(status));
  room.onChannel(() => channels.push(room.channel));
  onTestFinished(() => room.leave());
  return Object.assign(room, { statuses, channels });
}

const isOn = (room, channel, timeout?) => eventually(() => expect(room.channel).toBe(channel), timeout);

async function expectPlay(room) {
  const step = () => room.world.query(Ball).first().step;
  await room.whenSynced();
  const from = step();
  await eventually(() => expect(step()).toBeGreaterThan(from + 10));
}

/** An orphan that nobody has reaped counts as ended. */
function isRunning(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

async function expectFree(port: number) {
  const socket = createSocket('udp4');
  await once(socket.bind(port, '127.0.0.1'), 'listening');
  socket.close();
}

describe('the WebRTC process', () => {
  it('starts only for an offer, once, and ends with a server that is killed', async () => {
    const server = await startYard();
    await (await joinBank(server)).call(Earn, { coins: 1 });
    await expectPlay(await joinYard(server, { datagrams: false }));
    expect(server.children()).toEqual([]);

    const rooms = await Promise.all([joinYard(server), joinYard(server)]);
    for (const room of rooms) await isOn(room, 'datagram');
    await eventually(() => expect(server.children().map(isRunning)).toEqual([true]));
    await server.stop('SIGKILL');
    await eventually(() => expect(isRunning(server.children()[0])).toBe(false));
    await expectFree(server.port);
  });

  it('takes only the channels with it when it crashes, and comes back', async () => {
    const server = await startYard();
    const room = await joinYard(server);
    for (let crashes = 1; crashes <= 2; crashes++) {
      await isOn(room, 'datagram');
      await eventually(() => expect(server.children()).toHaveLength(crashes));
      const lose = vi.spyOn(room.session.path, 'lose');
      process.kill(server.children().at(-1), 'SIGKILL');
      await eventually(() => expect(lose).toHaveBeenCalledTimes(crashes));
      await expectPlay(room);
    }
    await isOn(room, 'datagram');
    await expectPlay(room);
    expect(room.channels).toEqual(['datagram', 'websocket', 'datagram', 'websocket', 'datagram']);
    expect(room.statuses).toEqual([]);
    expect(server.faults()).toEqual(Array(2).fill(expect.stringMatching(/WebRTC process has ended/)));
  });

  it('is replaced if it is stuck, and holds nothing up meanwhile', async () => {
    const server = await startYard();
    const room = await joinYard(server);
    await isOn(room, 'datagram');
    await eventually(() => expect(server.children()).toHaveLength(1));
    const [stuck] = server.children();
    process.kill(stuck, 'SIGSTOP');
    onTestFinished(() => void (isRunning(stuck) && process.kill(stuck, 'SIGKILL')));
    const newcomer = await joinYard(server);
    await isOn(room, 'websocket');
    await expectPlay(room);
    for (const each of [room, newcomer]) await isOn(each, 'datagram', 90_000);
    expect([isRunning(stuck), room.statuses]).toEqual([false, []]);
  });

  it('serves through a drain whose signal it gets too, and is gone before the server', async () => {
    const server = await startYard({ DRAIN_SECONDS: 120 });
    const room = await joinYard(server);
    await isOn(room, 'datagram');
    await eventually(() => expect(server.children()).toHaveLength(1));
    const [child] = server.children();
    const draining = new Promise((resolve) => room.onDraining(resolve));
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.kill(child, signal);
    server.signal('SIGTERM');
    await draining;
    await expectPlay(room);
    expect([isRunning(child), room.channel]).toEqual([true, 'datagram']);
    await room.leave();
    expect(await server.exited).toBe(0);
    expect([isRunning(child), server.faults()]).toEqual([false, []]);
  });

  it("does not run the server's preloads", async () => {
    const preload = 'if(/webrtc-main/.test(process.argv[1]))process.exit(1)';
    const server = await startYard({ NODE_OPTIONS: `--import=data:text/javascript,${preload}` });
    await isOn(await joinYard(server), 'datagram');
  });

  it('cannot start from a bundle that has the library in it, and the server says so', async () => {
    // Inside the project, so that the bundle finds its packages.
    const outfile = joinPath(ROOT, `node_modules/.cache/yard-${process.pid}.mjs`);
    onTestFinished(() => rmSync(outfile, { force: true }));
    const entryPoints = [joinPath(ROOT, PROGRAM)];
    await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm', packages: 'external' });
    const server = await startYard({}, [outfile]);
    const room = await joinYard(server);
    await server.printed(/keep shapewire out of the server's bundle/);
    await expectPlay(room);
    expect(room.channel).toBe('websocket');
  });
});
