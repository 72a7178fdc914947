const [BUSY, EXITING] = [0, 1];
const WAIT_MS = 2000;

/**
 * An exit stops a worker wherever it is, and libsql aborts the process if that is inside one of its calls. So an exit
 * first waits here for the worker to finish what it is doing, and the worker starts nothing more.
 */
export class ExitGuard {
  /** Both threads see these. A worker is busy from its start, as it loads libsql and opens the file. */
  readonly flags: Int32Array;

  constructor(flags: Int32Array = new Int32Array(new SharedArrayBuffer(8)).fill(1, BUSY, BUSY + 1)) {
    this.flags = flags;
  }

  /** On the game's thread. */
  readonly waitForWorker = (): void => {
    Atomics.store(this.flags, EXITING, 1);
    Atomics.wait(this.flags, BUSY, 1, WAIT_MS);
  };

  /** On the worker. */
  unlessExiting(work: () => void): void {
    Atomics.store(this.flags, BUSY, 1);
    try {
      if (!Atomics.load(this.flags, EXITING)) work();
    } finally {
      Atomics.store(this.flags, BUSY, 0);
      Atomics.notify(this.flags, BUSY);
    }
  }
}
