import { type ChildProcess, execFileSync, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { CLIENT, PORT, PROXY_PORT, SECOND_ADDRESS, SERVER } from './game.ts';

export const ROUND_TRIP_MS = 100;

const NEEDS = 'This needs root, and: apt-get install iproute2 nftables vde-switch vde-wirefilter nginx-light';

function replyOf(child: ChildProcess): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const ended = () => reject(new Error(`${child.spawnargs.at(-1)} has ended`));
    const heard = (reply) => {
      // Colyseus loads PM2's agent, which reports to any parent.
      if (reply.type?.startsWith('axm:')) return;
      child.off('exit', ended).off('message', heard);
      resolve(reply);
    };
    child.once('exit', ended).on('message', heard);
  });
}

/** A server and its clients in two network namespaces, joined by one delayed wire and by nothing else. */
export class LossyNetwork {
  private readonly folder = mkdtempSync(join(tmpdir(), 'shapewire-'));
  private readonly hosts = ['server', 'client'].map((host) => `${basename(this.folder)}-${host}`);
  private readonly made: string[] = [];
  private readonly children: ChildProcess[] = [];
  private server: ChildProcess | undefined;
  private clients: ChildProcess | undefined;

  async connect(): Promise<void> {
    const [server, client] = this.hosts;
    try {
      for (const [index, host] of this.hosts.entries()) {
        execFileSync('ip', ['netns', 'add', host]);
        this.made.push(host);
        const address = [SERVER, CLIENT][index];
        const steps = [
          'tuntap add wire mode tap',
          `addr add ${address}/24 dev wire`,
          ...(host === server ? [`addr add ${SECOND_ADDRESS}/24 dev wire`] : []),
          'link set wire up',
          'link set lo up',
        ];
        execFileSync('ip', ['-n', host, '-batch', '-'], { input: `${steps.join('\n')}\n` });
      }
      for (const tool of ['nft', 'vde_switch', 'wirefilter', 'nginx']) execFileSync('which', [tool]);
    } catch (cause) {
      throw new Error(NEEDS, { cause });
    }
    // Both tools end when their standard input closes.
    const hub = join(this.folder, 'hub');
    const silently: StdioOptions = ['pipe', 'ignore', 'ignore'];
    this.start(server, ['vde_switch', '--hub', '--tap', 'wire', '--sock', hub], silently);
    for (let tries = 0; tries < 400 && !existsSync(join(hub, 'ctl')); tries++) await sleep(25);
    this.start(client, ['wirefilter', '-v', `${hub}:tap://wire`, '-d', `${ROUND_TRIP_MS / 2}`], silently);
  }

  /** Drops packets as they arrive, at both ends, so that no sender is told. Each call replaces the last. */
  spoil({ loss = 0, udpBlocked = false }): void {
    const rules = [
      udpBlocked ? 'meta l4proto udp drop;' : '',
      loss > 0 ? `numgen random mod 1000 < ${Math.round(loss * 1000)} drop;` : '',
    ];
    const input = `flush ruleset
      table ip faults { chain arriving { type filter hook input priority 0; ${rules.join(' ')} }; }`;
    for (const host of this.hosts) execFileSync('ip', ['netns', 'exec', host, 'nft', '-f', '-'], { input });
  }

  /** The clients then hear only from an address and port that they have sent to, as behind a home router. */
  raiseFirewall(): void {
    const input = `table ip firewall {
      chain arriving { type filter hook input priority 0; policy drop; iif lo accept; ct state established accept; }; }`;
    execFileSync('ip', ['netns', 'exec', this.hosts[1], 'nft', '-f', '-'], { input });
  }

  /** Narrows the way to the clients, with a queue of up to a minute in front of it. */
  shape(kbitPerSecond: number): void {
    const tbf = `qdisc replace dev wire root tbf rate ${kbitPerSecond}kbit burst 4kb latency 60s`;
    execFileSync('ip', ['netns', 'exec', this.hosts[0], 'tc', ...tbf.split(' ')]);
  }

  /** Puts nginx beside the server, on `PROXY_PORT`. */
  startProxy(): void {
    const { folder } = this;
    const kept = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
      (name) => `${name}_temp_path ${folder}/${name};`,
    );
    const settings = `daemon off; master_process off; pid ${folder}/nginx.pid; events {}
      http { access_log off; ${kept.join(' ')}
        server { listen ${PROXY_PORT}; location / {
          proxy_pass http://127.0.0.1:${PORT}; proxy_http_version 1.1; proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
      } } }`;
    writeFileSync(join(folder, 'nginx.conf'), settings);
    this.start(this.hosts[0], ['nginx', '-e', 'stderr', '-c', join(folder, 'nginx.conf')], 'inherit');
  }

  /** Both programs get these environment variables. */
  async play(env = {}): Promise<void> {
    this.server = this.startNode(this.hosts[0], 'server.ts', env);
    await replyOf(this.server);
    this.clients = this.startNode(this.hosts[1], 'clients.ts', env);
    await replyOf(this.clients);
  }

  /** The age of a position, in milliseconds, as each client holds it over this time. */
  sample(seconds: number) {
    this.clients.send(seconds);
    return replyOf(this.clients);
  }

  /** The most clients that the room has counted as slow at once, and how many it has seen drop. */
  serverCounts() {
    this.server.send('counts');
    return replyOf(this.server);
  }

  /** Returns once the client that may use datagrams is on this channel. */
  async reach(channel: string): Promise<void> {
    for (let tries = 0; tries < 120; tries++)
      if ((await this.sample(0.5)).preferringDatagrams.channel === channel) return;
    throw new Error(`The client never moved to the ${channel} channel`);
  }

  async close(): Promise<void> {
    const running = this.children.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    for (const host of this.made.splice(0)) execFileSync('ip', ['netns', 'delete', host]);
    rmSync(this.folder, { recursive: true, force: true });
  }

  private startNode(host: string, file: string, env: object): ChildProcess {
    const command = [process.execPath, '--import', 'tsx', fileURLToPath(new URL(file, import.meta.url))];
    return this.start(host, command, ['ignore', 'inherit', 'inherit', 'ipc'], env);
  }

  private start(host: string, command: string[], stdio: StdioOptions, env = {}): ChildProcess {
    const child = spawn('ip', ['netns', 'exec', host, ...command], { stdio, env: { ...process.env, ...env } });
    this.children.push(child);
    return child;
  }
}
