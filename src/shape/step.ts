import { type Codec, type CodecContext, type Flat, loadValue, type Members, sameValue } from '../codec/codec.ts';
import { misfit } from '../codec/errors.ts';
import { type EntityMarker, holdsEntities } from '../codec/references.ts';
import { typed } from '../codec/typed.ts';
import { copyOfAxes } from '../codec/vectors.ts';
import { type Made, type Maker, makerOf } from './making.ts';
import type { Payload, Predicted } from './messages.ts';
import type { FieldToken, Shape } from './shapes.ts';
import type { Intersection } from './types.ts';

// Both ends run a step through this file, so that it is given the same things and fails in the same way on each.

/** Fields by their names, as a step function gets them. */
export type StepState<Tokens extends readonly FieldToken[]> = Flat<Intersection<Tokens[number]['~member']>>;

type Unwritable<State> = { readonly [Key in keyof State]: Readonly<State[Key]> };

/** Another entity as a step sees it. It can be assigned to a predicted reference. */
export type StepEntity<Reads extends readonly FieldToken[], Name extends string = string> = EntityMarker<Name> &
  Unwritable<StepState<Reads>> & { readonly netId: number };

/** What a step may know besides its body. It has only what the player is shown. */
export interface StepContext<Reads extends readonly FieldToken[] = readonly FieldToken[]> extends Maker {
  /** The entity that is steered, for a reference. */
  readonly self: StepEntity<Reads, never> | null;
  /** The name of the area that the player is in. */
  readonly area: string | null;
  /** The other entities that have this shape, in the same order on both ends. */
  query<Of extends Shape>(shape: Of): readonly StepEntity<Reads, Of['name']>[];
  /** What a reference in the state or the input names, if that has this shape. */
  read<Of extends Shape>(reference: EntityMarker | null | undefined, shape: Of): StepEntity<Reads, Of['name']> | null;
}

/** A handle of either end. */
export interface Entity {
  [field: string]: unknown;
  readonly netId: number;
  is(shape: Shape): boolean;
}

/** What one end knows of the world of one player. */
export interface StepWorld {
  readonly codecContext: CodecContext;
  /** Null where a client has not been shown it. */
  body(): Entity | null;
  area(): string | null;
  /** Null unless the player is shown it. */
  find(netId: number): Entity | null;
  /** It may include entities that the player is not shown. */
  query(shape: Shape): Iterable<Entity>;
  /** Undefined if the entity has no such field. */
  nameOf(entity: Entity, token: FieldToken): string | undefined;
}

/** As much of an input's declaration as running its step takes. */
interface Declaration {
  readonly name: string;
  readonly payload: Payload;
  readonly reply: Payload;
  readonly options: {
    readonly reads?: readonly FieldToken[];
    readonly rate?: number;
    readonly makes?: readonly Predicted[];
    step?(state: Members, input: Members, seconds: number, context: StepContext): void;
  };
}

const ENTITY = Symbol();
/** What `JSON.stringify`, `await`, consoles and test runners look for on any object. */
const PROBES = /^(toJSON|then|href|nodeType|tagName|hasAttribute|asymmetricMatch|[$@_].*)$/;

type View = Members & { readonly [ENTITY]: Entity };

function refuse(message: string): never {
  throw new ReferenceError(message);
}

/** A prototype that throws for whatever the object lacks. */
export function strict(complaint: (key: string) => string): object {
  return new Proxy(
    {},
    {
      get: (plain, key) =>
        typeof key === 'symbol' || key in plain || PROBES.test(key) ? Reflect.get(plain, key) : refuse(complaint(key)),
      set: (_, key) => refuse(complaint(String(key))),
    },
  );
}

/** A strict prototype for objects that are assigned these keys. Defining them on each is several times slower. */
function strictBut(keys: object, complaint: (key: string) => string): object {
  const prototype = Object.create(strict(complaint));
  for (const key in keys) Object.defineProperty(prototype, key, { writable: true });
  return prototype;
}

function sameAxes({ length }: readonly string[], a: Members, b: Members | undefined): boolean {
  return (
    sameValue(a.x, b?.x) &&
    sameValue(a.y, b?.y) &&
    (length < 3 || sameValue(a.z, b?.z)) &&
    (length < 4 || sameValue(a.w, b?.w))
  );
}

/** A lone float may stand for "never". Anywhere else, and as NaN, it would spoil every later step. */
function isSound({ is: { lane, axes } }: Codec, value: unknown): boolean {
  if (axes) for (const axis of axes) if (!Number.isFinite((value as Members)[axis])) return false;
  if (typeof value !== 'number' || Number.isFinite(value)) return true;
  return !Number.isNaN(value) && typeof lane === 'object' && lane.form === 'float';
}

const lacks =
  ({ name }: Declaration, what: string, lists: string) =>
  (key: string) =>
    `The step of ${name} was not given "${key}" of ${what}; list it in ${lists}`;

/** Gives a prototype what a step `reads`. `read` is told the object, and the tokens of one name. */
function withReads(
  prototype: object,
  { name, options }: Declaration,
  read: (of: View, tokens: FieldToken[]) => unknown,
): object {
  for (const key of new Set(options.reads?.map((token) => token.name))) {
    const tokens = options.reads?.filter((token) => token.name === key) as FieldToken[];
    Object.defineProperty(prototype, key, {
      set: () => refuse(`The step of ${name} may only read "${key}"`),
      get(this: View) {
        return read(this, tokens);
      },
    });
  }
  return prototype;
}

/** All players' steps share an input's. With one each, the game's step would meet a new kind of object every time. */
const prototypes = new WeakMap<Declaration, readonly [state: object, input: object]>();
/** The one whose step is running. */
let running: Stepper | undefined;

/** Runs one input's step for one player. States are in stored form, and are never changed in place. */
export class Stepper {
  /** What the last step asked for. Each end makes it, once that step has succeeded. */
  made: Made[] = [];
  private readonly context: StepContext;
  private readonly message: Declaration;
  private readonly world: StepWorld;
  private readonly codecContext: CodecContext;
  private readonly fields: readonly { readonly key: string; readonly codec: Codec; readonly where: string }[];
  private readonly references: readonly string[];
  private readonly statePrototype: object;
  private readonly inputPrototype: object;
  private readonly viewPrototype: object;
  private readonly views = new WeakMap<Entity, View>();

  constructor(message: Declaration, world: StepWorld) {
    const { name, payload, reply } = message;
    const ofBody = lacks(message, 'its body', '`predicts` or `reads`');
    const ofOther = lacks(message, 'that entity', '`reads`');
    this.message = message;
    this.world = world;
    this.fields = Object.entries(reply.codecs).map(([key, codec]) => ({ key, codec, where: `${name}.${key}` }));
    this.references = Object.keys(payload.codecs).filter((key) => holdsEntities(payload.codecs[key]));
    [this.statePrototype, this.inputPrototype] = prototypes.get(message) ?? Stepper.share(message, ofBody);
    this.viewPrototype = withReads(Object.create(strict(ofOther)), message, (view, tokens) =>
      this.read(view[ENTITY], tokens, ofOther),
    );
    this.codecContext = Object.create(world.codecContext, {
      netIdOf: { value: (view: View) => view?.[ENTITY]?.netId },
    });
    const { viewOf } = this;
    this.context = {
      // A copy, as the step may go on to change what it gave.
      ...makerOf(message, (made) => {
        this.made.push({ ...made, values: this.withViews(made.values, this.find) as Members });
      }),
      get self() {
        return typed<StepContext['self']>(viewOf(world.body()?.netId ?? 0));
      },
      get area() {
        return world.area();
      },
      query: (shape) =>
        [...world.query(shape)]
          .filter((entity) => entity !== world.body())
          .flatMap(({ netId }) => this.viewOf(netId) ?? [])
          .sort((a, b) => (a.netId as number) - (b.netId as number)) as never,
      read: (view, shape) => ((view as Partial<View> | null)?.[ENTITY]?.is(shape) ? typed(view) : null),
    };
  }

  private static share(message: Declaration, ofBody: (key: string) => string): readonly [object, object] {
    const state = withReads(strictBut(message.reply.codecs, ofBody), message, (_, tokens) =>
      running ? running.read(running.world.body(), tokens, ofBody) : refuse(`The step of ${message.name} is over`),
    );
    const both = [state, strictBut(message.payload.codecs, lacks(message, 'its input', '`fields`'))] as const;
    prototypes.set(message, both);
    return both;
  }

  /** The state after one step, in which a field that did not change is the same value. If it throws, there is none. */
  run(before: Members, given: Members): Members {
    const { options } = this.message;
    if (this.made.length > 0) this.made = [];
    const after: Members = {};
    const state: Members = Object.create(this.statePrototype);
    const input: Members = Object.create(this.inputPrototype);
    for (const key in given) input[key] = given[key];
    for (const key of this.references) input[key] = this.withViews(given[key]);
    for (const { key, codec } of this.fields) {
      const { axes } = codec.is;
      after[key] = loadValue(codec, before[key], this.viewOf);
      state[key] = axes ? copyOfAxes(axes, before[key] as Members) : after[key];
    }
    running = this;
    try {
      options.step?.(state, input, 1 / (options.rate as number), this.context);
    } finally {
      running = undefined;
    }
    for (const { key, codec, where } of this.fields) {
      const { axes } = codec.is;
      const value = state[key];
      if (axes ? sameAxes(axes, before[key] as Members, value as Members) : Object.is(after[key], value))
        after[key] = before[key];
      else {
        after[key] = codec.is.store(value, where, this.codecContext);
        if (!isSound(codec, value)) misfit(where, 'finite after a step', value);
      }
    }
    return after;
  }

  /** The body is always known, even on a tick when it has jumped. */
  private readonly find = (netId: number): Entity | null => {
    const body = this.world.body();
    return body?.netId === netId ? body : this.world.find(netId);
  };

  private readonly viewOf = (netId: number): View | null => {
    const entity = this.find(netId);
    if (entity && !this.views.has(entity))
      this.views.set(entity, Object.freeze({ __proto__: this.viewPrototype, netId, [ENTITY]: entity }));
    return entity && (this.views.get(entity) as View);
  };

  private read(entity: Entity | null, tokens: readonly FieldToken[], complaint: (key: string) => string): unknown {
    for (const token of tokens) {
      const codec = token.definition.codec as Codec;
      if (!entity) return codec.is.initial;
      const name = this.world.nameOf(entity, token);
      if (!name) continue;
      if (codec.is.axes) return Object.freeze({ ...(entity[name] as object) });
      return holdsEntities(codec) ? this.withViews(entity[name]) : entity[name];
    }
    return refuse(complaint(tokens[0].name));
  }

  /** A handle would let a step on the server read what the player is not sent. */
  private withViews(value: unknown, entityOf: (netId: number) => unknown = this.viewOf): unknown {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.withViews(item, entityOf));
    if (Object.getPrototypeOf(value) === Object.prototype)
      return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, this.withViews(member, entityOf)]));
    return 'netId' in value ? entityOf(value.netId as number) : value;
  }
}
