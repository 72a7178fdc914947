import { numbersFrom } from '../../src/codec/blend.ts';
import { type Codec, loadValue, type Members, sameValue } from '../../src/codec/codec.ts';
import { courseOf } from '../../src/codec/course.ts';
import { Glides } from '../../src/protocol/glides.ts';
import type { BodyKind } from '../../src/shape/physics.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import { Body } from '../../src/world/physics/body.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row } from '../replica/row.ts';
import type { Predicted, Stage } from './prediction.ts';

const codecOf = (token: FieldToken): Codec => token.definition.codec as Codec;

/** One body of a client's physics: its predicted fields, and how they are drawn. */
export class PredictedBody implements Predicted {
  /** As it is drawn. */
  state: Members = {};
  readonly movedAt = {};
  readonly tokens: readonly FieldToken[];
  readonly simulated: Body;
  private readonly replica: Replica;
  /** As of the last step. */
  private readonly values: Members = {};
  private beforeReport: Members | undefined;
  /** Undefined while it is not drawn. */
  private glides: Glides | undefined;

  constructor(replica: Replica, netId: number, kind: BodyKind) {
    this.replica = replica;
    this.tokens = kind.hooks.fields;
    this.simulated = new Body(kind, netId, this.values);
  }

  /** A report may come before the frame in which its entity enters. */
  get body(): Row | undefined {
    return this.glides && this.row;
  }

  private get row(): Row | undefined {
    return this.replica.entityOf(this.simulated.netId)?.$row;
  }

  restart(stored: Members): void {
    this.beforeReport = this.glides && { ...this.values };
    this.take(stored);
  }

  /** Takes those of its fields that a state has. */
  take(stored: Members): void {
    for (const token of this.tokens) {
      if (!(token.name in stored)) continue;
      const value = loadValue(codecOf(token), stored[token.name], this.replica.entityOf);
      this.values[token.name] = codecOf(token).is.axes ? { ...(value as object) } : value;
    }
  }

  /** That state, with this body's values in the fields that the two share. */
  give(stored: Members): Members {
    const after = { ...stored };
    for (const token of this.tokens) {
      const { name } = token;
      const value = name in stored && codecOf(token).is.store(this.values[name], name, this.replica.context);
      if (name in stored && !sameValue(value, stored[name])) after[name] = value;
    }
    return after;
  }

  /** After a report's replay. Returns how far that moved it, unless it was not drawn or the room teleported it. */
  correct(lastTick: number, tick: number): number | undefined {
    const { beforeReport, values, glides, row } = this;
    const { place } = this.simulated.kind;
    if (!glides || !beforeReport || !row) return undefined;
    const jumped = this.replica.teleportIn(row, lastTick, tick) !== undefined;
    glides.correct(beforeReport, values, jumped);
    if (jumped || !place) return undefined;
    const [from, to] = [beforeReport, values].map((each) => numbersFrom(codecOf(place), each[place.name]));
    return Math.hypot(...from.map((part, axis) => part - to[axis]));
  }

  draw(stage: Stage, share: number, passedMs: number): void {
    const { row, values } = this;
    if (!row) return;
    const isNew = !this.glides;
    this.glides ??= this.startGliding(stage, row);
    this.state = { ...values, ...this.glides.draw(values, share, isNew ? 0 : passedMs) };
  }

  /** It goes back to the render time. */
  stopDrawing(): void {
    this.glides = undefined;
  }

  private startGliding(stage: Stage, row: Row): Glides {
    const fields = new Map(this.tokens.map((token) => [token.name, row.table.fieldOf.get(token)]));
    // What is not replicated cannot be read from the drawn world.
    const gliding = this.tokens.flatMap((token) => {
      const field = fields.get(token.name);
      return field ? { name: token.name, codec: codecOf(token), course: courseOf(field) } : [];
    });
    const glides = new Glides(gliding, this.values);
    glides.continueFrom((name) => stage.before(row, fields.get(name) as never));
    return glides;
  }
}
