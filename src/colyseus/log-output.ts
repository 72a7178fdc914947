import { writeSync } from 'node:fs';

const STDOUT = 1;
const BACKLOG_BYTES = 16 * 2 ** 20;
const RETRY_MS = 5;
/** How many tries in a row an exit makes, before it gives up on a reader that takes nothing. */
const EXIT_TRIES = 600;

/**
 * Standard output, in order. A line is written at once if the reader has room for it, and otherwise waits here, so that
 * a reader that stops holds up no game. pino's own destination either blocks, or reorders its last lines at an exit.
 */
export class LogOutput {
  private readonly onLost: (lines: number) => void;
  private readonly backlog = new Set<{ unwritten: Buffer }>();
  private backlogBytes = 0;
  private lost = 0;
  private retry: NodeJS.Timeout | undefined;
  private phase: 'running' | 'exiting' | 'abandoned' = 'running';

  /** `onLost` hears how many lines were dropped, once the reader has caught up. */
  constructor(onLost: (lines: number) => void) {
    this.onLost = onLost;
    process.once('exit', () => {
      this.phase = 'exiting';
      this.flushBeforeExit();
    });
  }

  write(line: string): void {
    if (this.phase === 'abandoned') return;
    // A burst may outlast many of the reader's turns, and no timer runs during it.
    if (this.backlog.size > 0) this.flush();
    if (this.lost > 0 || this.backlogBytes > BACKLOG_BYTES) {
      this.lost++;
      return;
    }
    const unwritten = Buffer.from(line);
    this.backlog.add({ unwritten });
    this.backlogBytes += unwritten.length;
    if (this.phase === 'exiting') this.flushBeforeExit();
    else if (this.backlog.size === 1) this.flush();
  }

  private flush(): void {
    for (const line of this.backlog) {
      const written = writeSome(line.unwritten);
      this.backlogBytes -= written;
      if (written < line.unwritten.length) {
        line.unwritten = line.unwritten.subarray(written);
        this.flushLater();
        return;
      }
      this.backlog.delete(line);
    }
    const { lost } = this;
    this.lost = 0;
    if (lost > 0) this.onLost(lost);
  }

  private flushLater(): void {
    this.retry ??= setTimeout(() => {
      this.retry = undefined;
      this.flush();
    }, RETRY_MS).unref();
  }

  private flushBeforeExit(): void {
    const neverSet = new Int32Array(new SharedArrayBuffer(4));
    for (let idleTries = 0; idleTries < EXIT_TRIES; idleTries++) {
      const before = this.backlogBytes;
      this.flush();
      if (this.backlog.size === 0 || this.phase === 'abandoned') return;
      if (this.backlogBytes < before) idleTries = 0;
      Atomics.wait(neverSet, 0, 0, RETRY_MS);
    }
    this.phase = 'abandoned';
  }
}

/** How many of the bytes are done with. An output that is closed or on a full disk loses them, and ends no game. */
function writeSome(bytes: Buffer): number {
  try {
    return writeSync(STDOUT, bytes);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === 'EAGAIN' || code === 'EBUSY' ? 0 : bytes.length;
  }
}
