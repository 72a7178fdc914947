import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { StorageError } from '../../database.ts';
import { unavailable } from '../refusals.ts';
import { ExitGuard } from './exit-guard.ts';
import { type Method, OPENED, type Reply, type Request, type Start, type WorkerData } from './messages.ts';

/** A disk that has hung cannot be interrupted, but its callers need not hang with it. */
const ANSWER_MS = 15_000;

function startWorker(workerData: WorkerData): Worker {
  // The process's own flags, such as its loaders or `--input-type`, are not for this thread.
  const options = { workerData, execArgv: [] };
  if (!new URL(import.meta.url).pathname.endsWith('.ts'))
    return new Worker(new URL('worker.js', import.meta.url), options);
  // Run from source, where a thread gets no loader from tsx or vitest. Only tsx's ES module can register one.
  const tsx = pathToFileURL(createRequire(import.meta.url).resolve('tsx/esm/api'));
  const [loader, entry] = [new URL('index.mjs', tsx), new URL('worker.ts', import.meta.url)].map((url) =>
    JSON.stringify(url),
  );
  return new Worker(`import(${loader}).then(({ register }) => register() && import(${entry}))`, {
    ...options,
    eval: true,
  });
}

/** One worker's life, as the game's thread sees it. It keeps the process alive only while something waits for it. */
export class Thread {
  readonly opened: Promise<unknown>;
  hasEnded = false;
  private readonly ended: Promise<void>;
  private readonly worker: Worker;
  private readonly label: string;
  private readonly waiting = new Map<number, (outcome: Reply | StorageError) => void>();
  private lastId = OPENED;
  private isClosing = false;

  constructor(start: Start) {
    this.label = start.options.label;
    const guard = new ExitGuard();
    this.worker = startWorker({ ...start, exitFlags: guard.flags });
    process.on('exit', guard.waitForWorker);
    let why = 'its thread ended';
    this.worker.on('message', (reply: Reply) => this.settle(reply.id, reply));
    this.worker.on('error', (error) => (why = `its thread failed: ${error.message}`));
    this.ended = new Promise((resolve) =>
      this.worker.once('exit', () => {
        this.hasEnded = true;
        process.off('exit', guard.waitForWorker);
        for (const id of this.waiting.keys()) this.settle(id, unavailable(this.label, why));
        resolve();
      }),
    );
    this.opened = this.replyTo(OPENED);
    this.opened.catch((error: StorageError) => {
      for (const id of this.waiting.keys()) this.settle(id, error);
    });
  }

  call(method: Method, args: readonly unknown[], transfer: ArrayBuffer[]): Promise<unknown> {
    const id = ++this.lastId;
    this.worker.postMessage({ id, method, args } satisfies Request, transfer);
    const giveUp = (): void => this.settle(id, unavailable(this.label, `no answer in ${ANSWER_MS / 1000} s`));
    const timer = setTimeout(giveUp, ANSWER_MS);
    return this.replyTo(id).finally(() => clearTimeout(timer));
  }

  /** Calls that were made before it are answered first. */
  close(): Promise<void> {
    this.isClosing = true;
    this.worker.ref();
    this.worker.postMessage('close' satisfies Request);
    return this.ended;
  }

  private replyTo(id: number): Promise<unknown> {
    this.worker.ref();
    return new Promise((resolve, reject) =>
      this.waiting.set(id, (outcome) => {
        if (outcome instanceof StorageError) reject(outcome);
        else if (outcome.fault) reject(new StorageError(outcome.fault.code, outcome.fault.message));
        else resolve(outcome.result);
      }),
    );
  }

  private settle(id: number, outcome: Reply | StorageError): void {
    this.waiting.get(id)?.(outcome);
    this.waiting.delete(id);
    if (this.waiting.size === 0 && !this.isClosing) this.worker.unref();
  }
}
