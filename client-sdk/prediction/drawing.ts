import { numbersFrom, valueFrom } from '../../src/codec/blend.ts';
import { applyChange, changeBetween, courseOf, isJump } from '../../src/codec/course.ts';
import { holdsEntities } from '../../src/codec/references.ts';
import { JUMP_SECONDS } from '../../src/protocol/glides.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { optionsOf } from '../../src/shape/input.ts';
import type { Message } from '../../src/shape/messages.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import type { Timeline } from '../drawn/timeline.ts';
import type { Row } from '../replica/row.ts';
import type { Predicted, PredictionHost, Stage } from './prediction.ts';
import { LONGEST_FRAME_MS } from './predictor.ts';
import { mountOf, positionOf, Riders } from './riders.ts';

/** What is no longer predicted falls back to the render time, with a lead that shrinks to 1/e in this time. */
const FADE_MS = 300;
const FADED_MS = FADE_MS * 8;

/** How far a field was last drawn from its value at the render time. */
interface Lead {
  readonly change: number[];
  readonly at: number;
  readonly tick: number;
}

/** An entity that is predicted, or was a moment ago. */
interface Body {
  readonly row: Row;
  readonly predictor: Predicted;
  /** The name that each predicted field has in the predictor's state. */
  readonly names: ReadonlyMap<FieldLayout, string>;
  readonly riders: Riders | undefined;
  updatedAt: number;
  /** It does not wait for the render time to reach its end. */
  leavesAtOnce: boolean;
}

/** Puts what is predicted, and what rides on it, into `smooth` and `room.drawn`. */
export class Drawing implements Stage {
  private readonly host: PredictionHost;
  private readonly world: Timeline;
  /** The `riders` of every input. */
  private readonly links: readonly FieldToken[];
  private readonly leads = new WeakMap<Row, Map<FieldLayout, Lead>>();
  private bodies: Body[] = [];

  constructor(host: PredictionHost, world: Timeline, links: readonly FieldToken[]) {
    this.links = links;
    this.host = host;
    this.world = world;
    world.overlays.push(
      (row, field) => this.predicted(row, field) ?? this.carried(row, field) ?? this.fading(row, field),
    );
  }

  show(predictor: Predicted, input: Message): void {
    const now = this.host.now();
    const row = predictor.body;
    // It has been drawn past its end already, and would have to back up to it.
    for (const each of this.bodies) {
      if (each.row.alive || !each.leavesAtOnce) continue;
      each.leavesAtOnce = false;
      if (this.world.isOn) this.world.hide(each.row, each.row.leaving ?? 'deleted');
    }
    this.bodies = this.bodies.filter(({ updatedAt }) => now - updatedAt < FADED_MS);
    if (!row) return;
    const body =
      this.bodies.find((each) => each.row === row && each.predictor === predictor) ?? this.add(row, predictor, input);
    body.updatedAt = now;
    if (this.world.isOn) for (const field of body.names.keys()) this.noteLead(row, field, this.predicted(row, field));
  }

  before(row: Row, field: FieldLayout): unknown {
    const { host, world } = this;
    const jumps = !world.isOn || host.replica.teleportIn(row, world.time, Infinity) !== undefined;
    return jumps ? undefined : (this.fading(row, field) ?? world.sampled(row, field));
  }

  private add(row: Row, predictor: Predicted, input: Message): Body {
    const names = new Map<FieldLayout, string>();
    for (const token of predictor.tokens) {
      const field = row.table.fieldOf.get(token);
      if (field && !holdsEntities(field.codec)) names.set(field, token.name);
    }
    const body = {
      row,
      predictor,
      names,
      riders: Riders.on(this.host.replica, row, predictor.tokens, input),
      updatedAt: 0,
      leavesAtOnce: !!optionsOf(input).physics,
    };
    this.bodies.push(body);
    return body;
  }

  /** Of several inputs that predict a field, the one that last moved it knows best. */
  private predicted(row: Row, field: FieldLayout): unknown {
    let value: unknown;
    let latest = -Infinity;
    for (const body of this.bodies) {
      const { predictor, updatedAt } = body;
      const name = body.row === row && body.names.get(field);
      if (!name || predictor.body !== row) continue;
      const movedAt = predictor.movedAt[name] ?? -Infinity;
      // While the game called no `update`, the render time has caught up with it.
      if (this.host.now() - updatedAt > LONGEST_FRAME_MS) this.leads.get(row)?.delete(field);
      else if (movedAt >= latest) [value, latest] = [predictor.state[name], movedAt];
    }
    // A passenger's own prediction knows nothing of the ride, and would leave the seat.
    const rides = value !== undefined && field === positionOf(row.table) && mountOf(this.host.replica, row, this.links);
    return rides ? undefined : value;
  }

  private carried(row: Row, field: FieldLayout): unknown {
    for (const body of this.bodies) {
      const seat = body.riders?.seatOf(row, field);
      const now = seat ? this.host.now() : NaN;
      if (!seat || now - body.updatedAt > FADED_MS) continue;
      const drawn = (each: FieldLayout): unknown =>
        this.predicted(body.row, each) ?? this.fading(body.row, each) ?? this.world.sampled(body.row, each);
      const value = seat.read(field, drawn, this.world, now);
      this.noteLead(row, field, value);
      return value;
    }
    return undefined;
  }

  private fading(row: Row, field: FieldLayout): unknown {
    const { host, world } = this;
    const lead = this.leads.get(row)?.get(field);
    const age = lead ? host.now() - lead.at : Infinity;
    if (!lead || age > FADED_MS || host.replica.teleportIn(row, lead.tick, world.time) !== undefined) return undefined;
    const numbers = numbersFrom(field.codec, world.sampled(row, field));
    applyChange(courseOf(field), numbers, 0, lead.change, Math.exp(-age / FADE_MS), numbers);
    return valueFrom(field.codec, numbers);
  }

  private noteLead(row: Row, field: FieldLayout, value: unknown): void {
    const { world, leads } = this;
    const course = courseOf(field);
    const sampled = course.glides && value !== undefined ? world.sampled(row, field) : undefined;
    if (sampled === undefined) return;
    const change: number[] = [];
    const distance = changeBetween(
      course,
      numbersFrom(field.codec, sampled),
      0,
      numbersFrom(field.codec, value),
      0,
      change,
    );
    if (isJump(course, distance, JUMP_SECONDS * 2)) change.fill(0);
    leads.set(row, (leads.get(row) ?? new Map()).set(field, { change, at: this.host.now(), tick: world.time }));
  }
}
