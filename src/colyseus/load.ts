/** How busy a process is, which is shared by its rooms. */
export class Load {
  private readonly busyMs: () => number;
  private savedMs = 0;

  /** `busyMs` gives the time for which the event loop has had work, in all. */
  constructor(busyMs: () => number) {
    this.busyMs = busyMs;
  }

  /**
   * The time for which it would have been busy, had every dilated room's tick been one step shorter. Rooms that each
   * counted only their own share would all shorten their ticks together, and overload it again.
   */
  get hurriedMs(): number {
    return this.busyMs() + this.savedMs;
  }

  noteDilatedTick(workMs: number, dilation: number): void {
    this.savedMs += workMs / (dilation - 1);
  }
}
