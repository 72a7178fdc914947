import type { Engine } from '../engine/engine.ts';
import { guarded, Listeners } from '../world/listeners.ts';
import type { Activity } from './activity.ts';
import type { Environment } from './environment.ts';
import type { Faults } from './faults.ts';
import type { GameRoom } from './game-room.ts';
import { Ticker } from './ticker.ts';

interface Parts {
  readonly room: GameRoom;
  readonly engine: Engine;
  readonly environment: Environment;
  readonly faults: Faults;
  readonly activity: Activity;
  onFailure(error: unknown): void;
}

const EXHAUSTION_GAP_MS = 60_000;

/** Runs a room's ticks: its clock's timers, what clients sent, the game's `onTick`, and then the frames. */
export class TickLoop {
  /** While set, ticks go on but the game's `onTick`, clock and physics do not. */
  paused = false;
  /** A game that runs its own simulation interval ticks the clock there. */
  gameTicksClock = false;
  /** Hears how long each tick took, in milliseconds, socket writes included, and how late it started. */
  readonly onTicked = new Listeners<[number, number]>();
  private readonly parts: Parts;
  private readonly ticker: Ticker;
  private readonly runGame: () => unknown;
  /** The clock runs in all but `stopped`, since a hook may be waiting on it. */
  private phase: 'creating' | 'playing' | 'closing' | 'stopped' = 'creating';
  private endDue = false;
  private exhaustionToldAt = -Infinity;

  constructor(parts: Parts) {
    const { room, engine, environment, faults } = parts;
    const { tickRate, maxTickDilation } = engine.compiled.settings;
    const { time } = engine.model;
    this.parts = parts;
    this.ticker = new Ticker(environment, 1000 / tickRate, maxTickDilation, this.tick, this.ticked);
    this.runGame = faults.guardTimed(() => room.onTick?.(time.seconds), 'setTimestep');
  }

  startClock(): void {
    this.ticker.start();
  }

  startGame(): void {
    if (this.phase === 'creating') this.phase = 'playing';
  }

  /** The last frames go out as soon as the code that ended the game has run, however long a tick is. */
  endGame(): void {
    const { engine, environment } = this.parts;
    if (this.phase !== 'playing') return;
    this.phase = 'closing';
    environment.after(0, () => this.phase === 'closing' && engine.connections.areClosing && this.broadcast());
  }

  stop(): void {
    this.phase = 'stopped';
    this.ticker.stop();
  }

  /** The serializer calls this, between Colyseus's `onBeforePatch` and what it sends after a patch. */
  endTick(): void {
    if (!this.endDue) return;
    this.endDue = false;
    try {
      this.parts.engine.endTick();
    } catch (error) {
      this.fail(error);
    }
  }

  private readonly tick = (): void => {
    const { room, engine, environment } = this.parts;
    try {
      if (!this.paused && !this.gameTicksClock) room.clock.tick();
      if (this.phase === 'creating') return;
      engine.beginTick(environment.now(), this.paused);
      if (this.phase === 'playing' && !this.paused && room.onTick) this.runGame();
      this.broadcast();
    } catch (error) {
      this.fail(error);
    }
  };

  private broadcast(): void {
    const { reporter } = this.parts.engine.model;
    this.endDue = true;
    guarded(reporter.report, this.broadcastPatch);
    // A game's own `broadcastPatch` may never have reached the serializer.
    this.endTick();
  }

  private readonly broadcastPatch = (): unknown => this.parts.room.broadcastPatch();

  private readonly ticked = (workMs: number, lateMs: number): void => {
    const { engine, activity } = this.parts;
    const { time, log, reporter } = engine.model;
    const { dilation, isExhausted } = this.ticker.pace;
    if (dilation !== time.dilation) {
      log.warn({ dilation, workMs, lateMs }, 'the length of a tick has changed with the load');
      engine.dilate(dilation);
    }
    if (isExhausted && time.now - this.exhaustionToldAt >= EXHAUSTION_GAP_MS) {
      this.exhaustionToldAt = time.now;
      log.warn({ dilation, workMs, lateMs }, 'the room is overloaded at its longest tick, so game time may run slow');
    }
    if (this.phase !== 'creating') activity.ticked(!this.gameTicksClock);
    if (this.phase !== 'creating' && !this.onTicked.isEmpty) this.onTicked.call(reporter.report, workMs, lateMs);
  };

  private fail(error: unknown): void {
    this.stop();
    this.parts.onFailure(error);
  }
}
