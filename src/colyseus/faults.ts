import { type Room, TimedEventException, TimestepException } from '@colyseus/core';
import { type ErrorReporter, guarded } from '../world/listeners.ts';
import { internalsOf } from './internals.ts';

type Callback = (...args: never[]) => unknown;
type TimedMethod = 'setTimeout' | 'setInterval' | 'setTimestep' | 'setFixedTimestep';

/** Colyseus calls these of a game's functions with nothing to catch what they throw, which would end the process. */
export class Faults {
  private readonly room: Room;
  private readonly report: ErrorReporter;

  constructor(room: Room, report: ErrorReporter) {
    this.room = room;
    this.report = report;
  }

  /** What `run` throws, or rejects with, goes to the room's `onUncaughtException`, or else to the log. */
  guardTimed<Run extends Callback>(run: Run, method: TimedMethod): Run {
    const { room, report } = this;
    return ((...args: never[]) => {
      const caught = (error: unknown): void => {
        const cause = error as Error;
        const exception =
          method === 'setTimeout' || method === 'setInterval'
            ? new TimedEventException(cause, cause?.message, ...args)
            : new TimestepException(cause, cause?.message);
        if (room.onUncaughtException) guarded(report, () => room.onUncaughtException?.(exception, method));
        else report(error);
      };
      guarded(caught, run, ...args);
    }) as Run;
  }

  /** Before the room's fields are made, since one may hold a timer. */
  guardClock(): void {
    const { clock } = this.room;
    for (const method of ['setTimeout', 'setInterval'] as const) {
      const set = clock[method].bind(clock);
      clock[method] = (run, ms, ...args) => set(this.guardTimed(run as Callback, method), ms, ...args);
    }
  }

  /** After the room's fields are made, since a hook may be one. */
  guardHooks(): void {
    const { room, report } = this;
    const { onBeforePatch } = room;
    if (onBeforePatch) room.onBeforePatch = (state) => void guarded(report, () => onBeforePatch.call(room, state));
    // In a room with `onUncaughtException`, Colyseus has wrapped each handler to call it.
    const messages = internalsOf(room).onMessageEvents;
    messages.emit = (type, ...args) => {
      for (const handler of messages.events[type] ?? []) guarded(report, handler, ...args);
    };
  }
}
