import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { build } from 'esbuild';
import { join } from 'shapewire/client';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { cleanOffer } from '../../src/colyseus/datagrams/sdp.ts';
import { WebRtcProcess } from '../../src/colyseus/datagrams/webrtc-process.ts';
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

/** A process looks ended before its last thread has, and its sockets are closed after that. */
const expectFree = (port: number) =>
  eventually(() => {
    const socket = createSocket('udp4');
    return once(socket.bind(port, '127.0.0.1'), 'listening').finally(() => socket.close());
  });

async function childOf(server): Promise<number> {
  await eventually(() => expect(server.children()).toHaveLength(1));
  return server.children()[0];
}

function freeze(pid: number): void {
  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => void (isRunning(pid) && process.kill(pid, 'SIGKILL')));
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
    const ended = expect.stringMatching(/WebRTC process has ended/);
    await eventually(() => expect(server.faults()).toEqual([ended, ended]));
  });

  it('is started again for the same clients if it dies as it starts', async () => {
    const killFirst = `import { subscribe } from 'node:diagnostics_channel';
      let starts = 0;
      subscribe('child_process', ({ process: child }) =>
        child.once('spawn', () => /webrtc-main/.test(child.spawnargs.at(-1)) && !starts++ && child.kill('SIGKILL')));`;
    const preload = `--import=data:text/javascript,${encodeURIComponent(killFirst)}`;
    const server = await startYard({}, [preload, '--import', 'tsx', PROGRAM]);
    const room = await joinYard(server);
    await server.printed(/its process did not start/);
    await isOn(room, 'datagram', 60_000);
    expect(room.statuses).toEqual([]);
  });

  it('ends with a server that exits, even if it is stuck', async () => {
    const server = await startYard();
    await isOn(await joinYard(server), 'datagram');
    freeze(await childOf(server));
    server.signal('SIGALRM');
    await expectFree(server.port);
  });

  it('is not blamed for a stall of the server that ends with another offer', async () => {
    const webRtc = await WebRtcProcess.start();
    const place = { port: await freePort(), bindAddress: '127.0.0.1', publicAddresses: ['127.0.0.1'] };
    const sdp = `a=mid:0\na=ice-ufrag:user\na=ice-pwd:${'p'.repeat(22)}\na=fingerprint:sha-256 00${':00'.repeat(31)}`;
    const offer = () =>
      new Promise((resolve) =>
        webRtc.open(cleanOffer(sdp), place, { receive() {}, lose: () => resolve('lost') }).answer.then(resolve),
      );
    onTestFinished(() => vi.useRealTimers() && webRtc.stop());
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });

    // The event loop's order after a stall: timers, then what can be read, then immediates.
    const first = offer();
    const immediates = [];
    vi.stubGlobal('setImmediate', (run) => immediates.push(run));
    vi.advanceTimersByTime(60_000);
    vi.unstubAllGlobals();
    await first;
    const second = offer();
    expect(immediates).toHaveLength(1);
    immediates[0]();
    expect(await second).toMatch(/a=candidate/);
  });

  it('is replaced if it is stuck, and holds nothing up meanwhile', async () => {
    const server = await startYard();
    const room = await joinYard(server);
    await isOn(room, 'datagram');
    const stuck = await childOf(server);
    freeze(stuck);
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
    const child = await childOf(server);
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

  it("has neither the server's preloads nor its secrets", async () => {
    const preload = 'if(/webrtc-main/.test(process.argv[1]))process.exit(1)';
    const server = await startYard({ NODE_OPTIONS: `--import=data:text/javascript,${preload}`, PAYMENT_KEY: 'k3y' });
    await isOn(await joinYard(server), 'datagram');
    const environment = readFileSync(`/proc/${await childOf(server)}/environ`, 'utf8');
    expect(['PATH=', 'k3y'].filter((text) => environment.includes(text))).toEqual(['PATH=']);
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
