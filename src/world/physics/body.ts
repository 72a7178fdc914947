import type { Members } from '../../codec/codec.ts';
import type { BodyKind } from '../../shape/physics.ts';
import { strict } from '../../shape/step.ts';
import { Backoff } from './backoff.ts';

interface Link {
  /** What the hooks call the field, and what its entity does. A mixin's prefix makes them differ. */
  readonly name: string;
  readonly member: string;
  readonly axes: readonly string[] | undefined;
}

/** Returns whether that changed anything. */
function copyAxes(axes: readonly string[], from: Members, to: Members): boolean {
  let changed = false;
  for (const axis of axes) {
    if (to[axis] === from[axis]) continue;
    to[axis] = from[axis];
    changed = true;
  }
  return changed;
}

/** One entity in an engine's world. Hooks work on a copy of its fields, so one that fails has written nothing. */
export class Body {
  readonly kind: BodyKind;
  readonly netId: number;
  /** The fields themselves: a handle on the server, and the prediction on a client. */
  readonly entity: Members;
  readonly state: Members;
  readonly backoff = new Backoff();
  isAdded = false;
  /** What `add` returned. */
  inEngine: unknown;
  private readonly links: readonly Link[];

  constructor(kind: BodyKind, netId: number, entity: Members, members?: readonly string[]) {
    this.kind = kind;
    this.netId = netId;
    this.entity = entity;
    this.state = Object.create(
      strict((key) => `The body ${kind.shape.name} was not given "${key}"; list it in \`fields\``),
    );
    this.links = kind.hooks.fields.map(({ name, definition }, i) => {
      const axes = definition.codec?.is.axes;
      const own: Members = {};
      // Assigning a vector copies it, since an engine may hand out one that it goes on using.
      const vector = axes && { get: () => own, set: (value: Members) => copyAxes(axes, value, own) };
      Object.defineProperty(this.state, name, { enumerable: true, ...(vector ?? { writable: true }) });
      return { name, member: members?.[i] ?? name, axes };
    });
  }

  /** The fields as they are now, by the names that the hooks use. */
  read(): Members {
    return Object.fromEntries(this.links.map(({ name, member }) => [name, this.entity[member]]));
  }

  /** Reads the fields, and says whether any is not as the engine left it. */
  pull(): boolean {
    const { entity, state } = this;
    let changed = false;
    for (const { name, member, axes } of this.links) {
      const value = entity[member];
      if (axes) {
        if (copyAxes(axes, value as Members, state[name] as Members)) changed = true;
      } else if (state[name] !== value) {
        state[name] = value;
        changed = true;
      }
    }
    return changed;
  }

  /** An engine spreads NaN to all that touches it, and never recovers. */
  demandFinite(): void {
    for (const { name, axes } of this.links) {
      const value = this.state[name];
      let isSound = typeof value !== 'number' || Number.isFinite(value);
      if (axes) for (const axis of axes) isSound &&= Number.isFinite((value as Members)[axis]);
      if (!isSound) throw new RangeError(`${this.kind.shape.name}.${name} is not finite`);
    }
  }

  push(): void {
    const { entity, state } = this;
    for (const { name, member, axes } of this.links) {
      if (axes) copyAxes(axes, state[name] as Members, entity[member] as Members);
      else if (entity[member] !== state[name]) entity[member] = state[name];
    }
  }
}
