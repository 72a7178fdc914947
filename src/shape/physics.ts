import { str } from '../codec/bytes.ts';
import type { Codec, Members } from '../codec/codec.ts';
import { list, nullable, record } from '../codec/composites.ts';
import { entityRef } from '../codec/references.ts';
import { isRotation } from '../codec/rotation.ts';
import { typed } from '../codec/typed.ts';
import { isPosition, isVelocity } from '../codec/vectors.ts';
import { demand, demandKnownOptions } from './check-shape.ts';
import { isSingleValue } from './messages.ts';
import type { ArchetypeModel } from './model.ts';
import { isPrivate } from './projection.ts';
import type { FieldToken, Shape } from './shapes.ts';
import type { StepState } from './step.ts';

type Tokens = readonly FieldToken[];

/** How to run a physics engine's world. These run in the room, and on each client that predicts. */
export interface WorldHooks<World = unknown> {
  /** Makes the world of an area, or with null that of entities in none, with all in it that never moves. */
  create(area: string | null): World;
  /** Moves every body on. `seconds` is the same for every step. */
  step(world: World, seconds: number): void;
  /** Gives back what the garbage collector cannot, such as WebAssembly memory. Its bodies are not removed first. */
  free?(world: World): void;
}

/** How the entities of one shape take part. Their fields are the truth, and the engine's bodies follow them. */
export interface BodyHooks<World = unknown, Body = unknown, Fields extends Tokens = Tokens> {
  /** All that the engine needs to carry on from. Each player who sees the entity and predicts is sent these. */
  readonly fields: Fields;
  /** Makes the engine's body. `restore` follows. */
  add(world: World, state: Readonly<StepState<NoInfer<Fields>>>, netId: number): Body;
  remove(world: World, body: NoInfer<Body>): void;
  /** Puts the fields into the body, whenever anything but the engine has changed one. */
  restore(body: NoInfer<Body>, state: Readonly<StepState<NoInfer<Fields>>>): void;
  /** Pushes the body before each step of the world, as a motor would. */
  step?(body: NoInfer<Body>, state: StepState<NoInfer<Fields>>, seconds: number, world: World): void;
  /** Puts the body into the fields, after each step. */
  save(body: NoInfer<Body>, state: StepState<NoInfer<Fields>>, world: World): void;
}

export interface BodyKind {
  readonly shape: Shape;
  readonly hooks: BodyHooks;
  /** The field that says where it is. */
  readonly place: FieldToken | undefined;
  /** One body in a report. */
  readonly codec: Codec<ReportedBody>;
}

/** In stored form. */
export interface ReportedBody {
  readonly entity: number;
  readonly state: Members;
}

/** The bodies that one client predicts, by the name of their shape. It follows the state in an acknowledgement. */
export interface BodiesReport {
  readonly area: string | null;
  readonly bodies: Readonly<Record<string, readonly ReportedBody[]>>;
}

/** As long as a scope's name may be. */
export const areaCodec = (): Codec => nullable(str(128));
export const MOST_REPORTED = 255;

function demandHooks(
  hooks: object,
  where: string,
  needed: readonly string[],
  optional: string,
  ...rest: string[]
): void {
  demand(typeof hooks === 'object' && hooks, 'badOption', where, `it needs ${needed.join(', ')}`);
  demandKnownOptions(hooks, [...needed, optional, ...rest], where);
  for (const key of (hooks as Members)[optional] === undefined ? needed : [...needed, optional])
    demand(typeof (hooks as Members)[key] === 'function', 'badOption', where, `${key} must be a function`);
}

function placeAmong(fields: Tokens): FieldToken | undefined {
  const codecOf = (token: FieldToken): Codec => token.definition.codec as Codec;
  return (
    fields.find((token) => isPosition(codecOf(token))) ??
    fields
      .map(codecOf)
      .flatMap((codec, i) => (codec.is.axes && !isRotation(codec) && !isVelocity(codec) ? fields[i] : []))[0]
  );
}

/** A physics engine, and the shapes that are bodies in it. An input names it as its `physics`. */
export class Physics<World = unknown> {
  /** @internal */
  readonly hooks: WorldHooks;
  /** @internal */
  readonly kinds: readonly BodyKind[];
  /**
   * What a client predicts it with, which is reached from here so that other pages do without.
   * @internal
   */
  readonly predictor: unknown;

  /** @internal */
  constructor(hooks: WorldHooks<World>, predictor: unknown, kinds: readonly BodyKind[] = []) {
    demandHooks(hooks, 'physics', ['create', 'step'], 'free');
    this.hooks = hooks;
    this.predictor = predictor;
    this.kinds = kinds;
  }

  /** A physics in which every entity that has this shape is a body too. */
  body<Body, const Fields extends Tokens>(shape: Shape, hooks: BodyHooks<World, Body, Fields>): Physics<World> {
    demand(shape?.field, 'badOption', 'physics', 'a body is an archetype or a mixin');
    const where = `physics.${shape.name}`;
    demandHooks(hooks, where, ['add', 'remove', 'restore', 'save'], 'step', 'fields');
    const { fields } = hooks;
    const advice = 'name its fields by their tokens, as Shape.field.name, and no collection or bigint';
    demand(Array.isArray(fields) && fields.length > 0 && fields.every(isSingleValue), 'badOption', where, advice);
    const codecs = Object.fromEntries(fields.map(({ name, definition }) => [name, definition.codec as Codec]));
    demand(Object.keys(codecs).length === fields.length, 'duplicateMember', where, 'its fields need different names');
    const codec = record<ReportedBody>({ entity: entityRef, state: record(codecs) });
    const kind = { shape, hooks: typed<BodyHooks>(hooks), place: placeAmong(fields), codec };
    return new Physics(this.hooks as WorldHooks<World>, this.predictor, [...this.kinds, kind]);
  }

  /** @internal */
  get reportCodec(): Codec<BodiesReport> {
    const lists = this.kinds.map(({ shape, codec }) => [shape.name, list(codec, 0, MOST_REPORTED)]);
    return record({ area: areaCodec(), bodies: record(Object.fromEntries(lists)) });
  }

  /** @internal */
  checkInCatalog(archetypes: readonly ArchetypeModel[]): void {
    demand(this.kinds.length > 0, 'badOption', 'physics', 'it has no bodies; use what body() returns');
    for (const { shape, hooks } of this.kinds) {
      const holders = archetypes.filter(({ shapes }) => shapes.has(shape));
      demand(holders.length > 0, 'notInCatalog', shape.name, 'it is a body of a physics; add it');
      for (const { name, shapes, memberOf, wire, description } of holders) {
        const kinds = this.kinds.filter((kind) => shapes.has(kind.shape));
        demand(kinds.length === 1, 'duplicateName', name, 'it is more than one body of a physics');
        demand(description, 'badOption', name, 'it is a body of a physics, so replicate it');
        for (const token of hooks.fields) {
          const where = `${token.shape.name}.${token.name}`;
          demand(memberOf.has(token), 'notInCatalog', where, `the body ${name} has no such field`);
          const isWithheld = wire.some(
            ({ source, description: { derived, audience } }) =>
              source?.token === token && !derived && isPrivate(audience),
          );
          demand(!isWithheld, 'badOption', where, 'all who see a body are sent its fields, so it cannot be private');
        }
      }
    }
  }
}
