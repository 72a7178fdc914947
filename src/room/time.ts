/** A room's time. The engine moves it, and everything else reads it. */
export interface RoomTime {
  /** The tick that is being simulated. What is written now is sent with it. */
  readonly tick: number;
  /** Milliseconds, as last given to the engine. */
  readonly now: number;
  /** Milliseconds that leave out the server's own stalls, for timing what clients do. */
  readonly running: number;
  /** How many nominal ticks long a tick is. */
  readonly dilation: number;
  /** A tick's length. */
  readonly seconds: number;
  /** Ticks go on, and the game is held still. */
  readonly isPaused: boolean;
}
