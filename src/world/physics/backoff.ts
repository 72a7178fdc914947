/** A second, at the usual rate. */
const MOST_STEPS = 60;

/** Tries what failed again at once, and less and less often while it goes on failing. */
export class Backoff {
  private pause = 0;
  private left = 0;

  /** Call it once for each step. */
  sitsOut(): boolean {
    return this.left > 0 && this.left-- > 0;
  }

  failed(): void {
    this.left = this.pause;
    this.pause = Math.min(this.pause * 2 + 1, MOST_STEPS);
  }

  worked(): void {
    this.pause = 0;
  }
}
