import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type Order, Pipe, PipedChannel, type Report } from './pipe.ts';
import type { UdpPlace } from './udp-place.ts';

// A process that takes longer over these is stuck.
const STARTING_MS = 30_000;
const ANSWERING_MS = 10_000;
const STOPPING_MS = 3000;

/** What Node needs to run and to find the native library. The rest may be secret, and the process reads strangers' packets. */
const INHERITED = /^(PATH|NODE_PATH|TMPDIR|TMP|TEMP|(LD|DYLD|MALLOC)_\w+|OPENSSL_(CONF|MODULES))$/i;

/** Why there is no channel, in the words of the server's warning. */
export class NoChannel extends Error {}
/** Its cause may pass, as a lack of memory does, so a later offer is worth making. */
export class NoChannelYet extends NoChannel {}

export interface ChannelListener {
  receive(bytes: Uint8Array): void;
  /** The process ended with the channel open, and so could not tell its client. */
  lose(): void;
}

/** One client's channel in the process. */
export interface RemoteChannel {
  /** Rejects with `NoChannel`. Stays pending if the channel is lost or closed first. */
  readonly answer: Promise<string>;
  send(bytes: Uint8Array): void;
  close(): void;
}

interface Opened {
  readonly listener: ChannelListener;
  resolve(sdp: string): void;
  reject(error: NoChannel): void;
}

/** The package has the program compiled. A checkout has only its source, and tsx among its tools. */
function programArguments(): string[] {
  const isSource = new URL(import.meta.url).pathname.endsWith('.ts');
  const program = fileURLToPath(new URL(isSource ? 'webrtc-main.ts' : 'webrtc-main.js', import.meta.url));
  if (!existsSync(program)) throw new NoChannel(`${program} is missing: keep shapewire out of the server's bundle`);
  if (!isSource) return [program];
  return ['--import', pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href, program];
}

function spawnProgram(): ChildProcess {
  // The server's preloads and debugger are not for it. Only Yarn's is needed, to find any package at all.
  const NODE_OPTIONS = process.versions.pnp && process.env.NODE_OPTIONS;
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
  return spawn(process.execPath, programArguments(), {
    env: { ...inherited, NODE_OPTIONS, ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['ignore', 'ignore', 'inherit', 'overlapped'],
    windowsHide: true,
  });
}

/**
 * The child process in which WebRTC runs, so that no tick waits for it and its crash costs only the channels. A thread
 * would not do: node-datachannel works in one thread of a process, and a Node client may have loaded it in the main one.
 * Once started it never keeps the server alive, and ends when the server's end of the pipe closes.
 */
export class WebRtcProcess {
  /** Resolves with its signal or exit code. */
  readonly ended: Promise<string>;
  private readonly child: ChildProcess;
  private readonly stream: Socket;
  private readonly pipe: Pipe<Order, Report>;
  private readonly opened = new Map<number, Opened>();
  private lastNumber = 0;
  private deadline: NodeJS.Timeout | undefined;
  private onStarted: ((error: string | undefined) => void) | undefined;

  /** Rejects with `NoChannel`. */
  static async start(): Promise<WebRtcProcess> {
    try {
      const child = spawnProgram();
      await new Promise((resolve, reject) => child.on('spawn', resolve).on('error', reject));
      const started = new WebRtcProcess(child);
      await started.awaitStart();
      started.stream.unref();
      child.unref();
      return started;
    } catch (cause) {
      throw cause instanceof NoChannel ? cause : new NoChannelYet('its process did not start', { cause });
    }
  }

  private constructor(child: ChildProcess) {
    this.child = child;
    this.stream = child.stdio[3] as Socket;
    this.stream.on('error', () => {});
    this.pipe = new Pipe(this.stream, {
      hear: (number, report) => this.hear(number, report),
      // That is as the tick returns.
      gather: (flush) => process.nextTick(flush),
      staleMs: Infinity,
    });
    this.ended = new Promise((resolve) => child.once('exit', (code, signal) => resolve(signal ?? `code ${code}`)));
    // One that is stuck would not see the pipe close, and would keep the port from the next server.
    process.on('exit', this.kill);
    void this.ended.then(() => {
      process.off('exit', this.kill);
      this.loseChannels();
    });
  }

  open(offer: string, place: UdpPlace, listener: ChannelListener): RemoteChannel {
    const { pipe } = this;
    const number = (this.lastNumber = (this.lastNumber + 1) >>> 0);
    const channel = new PipedChannel(number, listener.receive);
    pipe.channels.set(number, channel);
    pipe.tell(number, { type: 'open', offer, place });
    this.expectReport(ANSWERING_MS);
    return {
      answer: new Promise((resolve, reject) => this.opened.set(number, { listener, resolve, reject })),
      send: (bytes) => pipe.send(channel, bytes),
      close: () => {
        if (this.forget(number)) pipe.tell(number, { type: 'close' });
      },
    };
  }

  /** Its port is free once this resolves. Only the clients of channels that were closed first are told. */
  async stop(): Promise<void> {
    this.pipe.flush();
    this.stream.end();
    this.child.ref();
    const timer = setTimeout(this.kill, STOPPING_MS);
    await this.ended;
    clearTimeout(timer);
  }

  private readonly kill = (): void => void this.child.kill('SIGKILL');

  private async awaitStart(): Promise<void> {
    this.expectReport(STARTING_MS);
    const error = await new Promise<string | undefined>((resolve, reject) => {
      this.onStarted = resolve;
      void this.ended.then((how) => reject(new Error(`It ended with ${how}`)));
    });
    if (error === undefined) return;
    this.kill();
    throw new NoChannel('node-datachannel did not load', { cause: new Error(error) });
  }

  private hear(number: number, report: Report): void {
    const opened = this.opened.get(number);
    clearTimeout(this.deadline);
    this.deadline = undefined;
    if (report.type === 'started') this.onStarted?.(report.error);
    else if (report.type === 'answer') opened?.resolve(report.sdp);
    else this.forget(number);
    if (report.type === 'refused')
      opened?.reject(new NoChannel('the UDP port cannot be bound', { cause: new Error(report.error) }));
  }

  private forget(number: number): boolean {
    this.pipe.channels.delete(number);
    return this.opened.delete(number);
  }

  private loseChannels(): void {
    this.stream.destroy();
    for (const [number, { listener }] of this.opened) {
      this.forget(number);
      listener.lose();
    }
  }

  private expectReport(ms: number): void {
    if (this.deadline) return;
    // If it was this process that stalled, the report is read before the immediate runs, and so may a new offer be.
    const check = (): unknown => setImmediate(() => this.deadline === deadline && this.kill());
    const deadline = (this.deadline = setTimeout(check, ms).unref());
  }
}
