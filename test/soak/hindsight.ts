// The check that asSeen gives what a field held at the time that a client saw, and no further back than the cap.
import assert from 'node:assert/strict';
import { Creature, REWIND_TICKS, Record, Shoot, SIZE } from './game.ts';
import type { Stage } from './stage.ts';

/** A render time travels in 256ths of a tick. */
const ROUNDING = 1 / 256;

/** What a message's wait behind inputs may add to the cap. */
export const FORGIVEN_TICKS = 5;
/** A segment may be off by its tolerance, and is drawn at a stop that is as far off. A spin may peak between two ticks. */
const ERRORS = [0, 0.1, 0.05];

/** Clients are sent a position within the grid. */
const inGrid = (x: number) => Math.min(SIZE, Math.max(-SIZE, x));
const valuesOf = (entity) =>
  entity.is(Creature) ? [entity.version, inGrid(entity.position.x), entity.roll.w ** 2] : [entity.version];

export class Hindsight {
  /** By entity: the tick on which it was first sent, and its values on each tick from then. */
  private pasts = new WeakMap();

  constructor(private stage: Stage) {
    const { room } = stage.sim;
    room.handle(
      Shoot,
      stage.guard(({ asSeen }, { renderTick }) => {
        const newest = room.world.tick - 1;
        const allowed = (tick: number, waited = 0) => Math.min(newest, Math.max(tick, newest - waited - REWIND_TICKS));
        const [from, to] = [Math.floor(allowed(renderTick - ROUNDING, FORGIVEN_TICKS)), Math.ceil(allowed(renderTick))];
        for (const entity of room.world.query(Record)) this.check(entity, asSeen, from, to);
        stage.count(renderTick < newest - REWIND_TICKS ? 'cappedRewinds' : 'rewinds');
      }),
    );
  }

  /** Runs just before a tick is sent. */
  record() {
    const { world } = this.stage.sim.room;
    for (const entity of world.query(Record)) {
      if (!this.pasts.has(entity)) this.pasts.set(entity, { first: world.tick, values: [] });
      this.pasts.get(entity).values.push(valuesOf(entity));
    }
  }

  private check(entity, asSeen, from: number, to: number) {
    if (asSeen(entity, Record.field.version) === undefined) return;
    const { first, values } = this.pasts.get(entity) ?? { first: Infinity };
    if (first > to) assert.fail(`asSeen gave a value for ${entity.netId}, which did not exist on tick ${to}`);
    this.stage.count('rewoundEntities');
    const held = values.slice(Math.max(0, from - first), Math.max(0, to - first) + 1);
    const seen = [asSeen(entity, Record.field.version)];
    if (entity.is(Creature))
      seen.push(asSeen(entity, Creature.field.position).x, asSeen(entity, Creature.field.roll).w ** 2);
    for (const [i, value] of seen.entries()) {
      const had = held.map((each) => each[i]);
      if (!(value >= Math.min(...had) - ERRORS[i] && value <= Math.max(...had) + ERRORS[i]))
        assert.fail(`asSeen gave ${value} for ${entity.netId}, which had ${had} from tick ${from} to ${to}`);
    }
  }
}
