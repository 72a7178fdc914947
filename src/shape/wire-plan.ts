import { turnOf } from '../codec/blend.ts';
import { type Codec, isCodec, isNumberCodec, someCodec } from '../codec/codec.ts';
import { byName } from '../codec/composites.ts';
import { angle, quantizeAngle, unorm } from '../codec/numbers.ts';
import { isRotation } from '../codec/rotation.ts';
import { variantsOf } from '../codec/union.ts';
import { isPosition, isVelocity } from '../codec/vectors.ts';
import { demand, demandKnownOptions, demandName } from './check-shape.ts';
import type { FieldDescription } from './description.ts';
import { demandFreeName, type Member, withPrefix } from './members.ts';
import { isPrivate, PROJECTION_OPTIONS, type Projection, projections, SPIN_OPTIONS } from './projection.ts';
import type { Archetype, Propagation, Shape } from './shapes.ts';

/** One field as clients get it: its part of the catalog, and what only the server needs to produce it. */
export interface WirePlan {
  readonly name: string;
  readonly description: FieldDescription;
  readonly projection: Projection;
  readonly codec: Codec;
  readonly source: Member | undefined;
  readonly inputs: readonly Member[];
  readonly velocity: Member | undefined;
  /** How far from the last value sent it must be to be sent again: a distance, or degrees for a heading. */
  readonly threshold: number;
}

const DEFAULT_THRESHOLD = 0.1;
const DEFAULT_TOLERANCE = 0.05;
const DEFAULT_DEGREES = 2;

/** The builder calls that an archetype's inline declarations stand for. */
export function inlineProjections(members: readonly Member[]): Projection[] {
  return members.flatMap(({ name, prefix, definition, replicated }) => {
    const unsent = definition.notSent || (definition.codec && isVelocity(definition.codec) && !definition.projections);
    if (!replicated || unsent) return [];
    const prefixed = (other?: string): string | undefined => other && withPrefix(prefix, other);
    return (definition.projections ?? [projections.plain('everyone')]).map((projection) => ({
      threshold: projection.kind === 'plain' || projection.kind === 'computed' ? definition.threshold : undefined,
      ...projection,
      name: prefixed(projection.name) ?? name,
      source: definition.kind === 'computed' ? undefined : name,
      inputs: projection.inputs?.map((input) => withPrefix(prefix, input)),
      velocityFrom: prefixed(projection.velocityFrom),
    }));
  });
}

const isNumber = (member: Member | undefined): boolean =>
  !!member?.definition.codec && !member.definition.collection && isNumberCodec(member.definition.codec);

/** Two codecs can stand in for each other when they take the same kind of value. */
export function sameKindOfValue(a: Codec, b: Codec): boolean {
  const kindOf = (codec: Codec): string => {
    const { axes, choices, lane, parts } = codec.is;
    if (lane) return `numbers ${axes} ${choices}`;
    if (codec.kind === 'entityRef') return String(codec);
    if (codec.kind === 'struct') return `${(codec.spec[1] as string[][]).map(([name]) => name)} ${parts?.map(kindOf)}`;
    if (codec.kind === 'union') {
      const variants = [...variantsOf(codec.spec).keys()].map((name, i) => `${name}(${kindOf(parts?.[i] as Codec)})`);
      return `${codec.spec[1]} ${variants.sort()}`;
    }
    return { interned: 'str', bytes: 'blob' }[codec.kind] ?? `${codec.kind}${parts?.map(kindOf) ?? ''}`;
  };
  return kindOf(a) === kindOf(b);
}

const spins = (codec: Codec): boolean => isRotation(codec) || (turnOf(codec) > 0 && !codec.is.axes);

function wireCodecOf(projection: Projection, source: Member | undefined, where: string): Codec {
  const { kind, bits } = projection;
  if (kind === 'computed') {
    demand(
      isCodec(projection.codec) && typeof projection.compute === 'function',
      'badOption',
      where,
      'computed takes a codec and a function',
    );
    return projection.codec;
  }
  const stored = source?.definition.codec;
  demand(source && stored, 'unsendable', where, 'only a field with a codec can be projected');
  if (kind === 'fraction' || kind === 'heading') {
    demand(isNumber(source), kind === 'fraction' ? 'badFraction' : 'codecMismatch', where, `a ${kind} needs a number`);
    if (kind === 'fraction') return unorm(bits ?? 8);
    demand(!source.definition.bigint, 'codecMismatch', where, 'a heading needs a number');
    return stored.kind === 'quantizeAngle' ? quantizeAngle((bits ?? 16) as 16) : angle(bits ?? 16);
  }
  if (kind !== 'plain') {
    const fits = (isPosition(stored) || (kind === 'motion' && spins(stored))) && !source.definition.collection;
    const others = kind === 'motion' ? ', or an angle or codec.quat3' : '';
    demand(fits, 'notAPosition', where, `${kind}() needs codec.pos2 or codec.pos3${others}, not ${stored}`);
  }
  const codec = projection.codec ?? stored;
  demand(
    isCodec(codec) && sameKindOfValue(stored, codec),
    'codecMismatch',
    where,
    `${codec} cannot carry a value stored as ${stored}`,
  );
  const narrowed = !source.definition.bigint || codec.is.saturating;
  demand(narrowed, 'unsaturatedBigint', where, `no 64-bit integer reaches the wire; write ${codec}.saturate()`);
  return codec;
}

function thresholdOf(
  { kind, threshold, tolerance }: Projection,
  codec: Codec,
  inCollection: boolean,
  where: string,
): number {
  if (kind === 'heading') return tolerance ?? DEFAULT_DEGREES;
  const { lane } = codec.is;
  const fullWidth = typeof lane === 'object' && lane.form === 'float' && !isRotation(codec) && !inCollection;
  const advice = 'a threshold is for f32, f64 and vectors of them; other codecs are sent when their code changes';
  demand(fullWidth || threshold === undefined, 'badOption', where, advice);
  return fullWidth ? (threshold ?? DEFAULT_THRESHOLD) : 0;
}

function planOne(archetype: Archetype, members: ReadonlyMap<string, Member>, projection: Projection): WirePlan {
  const { kind, teleport, maxAge = 5, ignoreTickDilation = false, velocityFrom } = projection;
  const name = projection.name ?? (projection.source as string);
  const source = members.get(projection.source as string);
  const where = source?.where ?? `${archetype.name}.${projection.source ?? name}`;
  demandKnownOptions(projection.given ?? {}, PROJECTION_OPTIONS[kind], where);
  demandName(name, where);
  demandFreeName(archetype.name, name, where);
  if (projection.group !== undefined) demandName(projection.group, where);
  demand(source || kind === 'computed', 'badInput', where, 'there is no such field to project');

  const inputs = (projection.inputs ?? []).map((input) => {
    const member = members.get(input);
    if (kind === 'fraction') demand(isNumber(member), 'badFraction', where, `"${input}" must name a number field`);
    demand(member && member.definition.kind !== 'computed', 'badInput', where, `"${input}" must name a stored field`);
    return member;
  });
  demand(source || inputs.length > 0, 'badInput', where, 'name the fields that it is computed from');
  const anchor = source ?? inputs.find((input) => input.replicated);
  demand(anchor?.replicated, 'localProjection', where, 'it must come from a field of a replicated shape');
  const shape: Shape = anchor.token.shape;

  const codec = wireCodecOf(projection, source, where);
  const advice = 'a velocity travels in its motion; name it in motion({ velocityFrom }), or use codec.vec2 or vec3';
  demand(!someCodec(codec, isVelocity), 'unsendable', where, advice);
  const collection = kind === 'plain' ? source?.definition.collection : undefined;
  const threshold = thresholdOf(projection, codec, collection !== undefined, where);
  const isSpin = kind === 'motion' && spins(codec);
  const { tolerance = isSpin ? DEFAULT_DEGREES : DEFAULT_TOLERANCE } = projection;
  if (isSpin) demandKnownOptions(projection.given ?? {}, SPIN_OPTIONS, where);
  const positive = [teleport ?? 1, maxAge, kind === 'motion' ? tolerance : 1].every((n) => n > 0 && n < Infinity);
  demand(positive && threshold >= 0, 'badOption', where, 'tolerance, teleport, maxAge and threshold must be positive');

  const velocity = velocityFrom === undefined ? undefined : members.get(velocityFrom);
  const velocityCodec = velocity?.definition.collection ? undefined : velocity?.definition.codec;
  const followsVector = velocityFrom === undefined || (velocityCodec && sameKindOfValue(velocityCodec, codec));
  demand(followsVector, 'badInput', where, `velocityFrom must name a vector field with the axes of ${codec}`);

  // A wire name of its own stays as it is when its field is renamed.
  const namesake = !source || source.name === name ? members.get(name) : undefined;
  const description: FieldDescription = {
    name,
    shape: shape.name,
    codec: codec.spec,
    collection: collection && { key: collection.key?.spec, max: collection.max },
    audience: projection.audience,
    // A collection sends differences, which cannot survive a loss.
    unreliable: shape.delivery === 'unreliable' && !collection && projection.audience !== 'enter',
    propagates: shape.options.propagates as Propagation,
    derived: kind === 'fraction' || kind === 'computed',
    group: projection.group,
    teleport,
    motion: kind === 'motion' ? { tolerance, maxAge, ignoreTickDilation } : undefined,
    formerNames: namesake?.definition.formerNames?.map((former) => withPrefix(namesake.prefix, former)),
  };
  return { name, description, projection, codec, source, inputs, velocity, threshold };
}

export const placesEntity = ({ projection, codec }: WirePlan): boolean =>
  projection.kind === 'position' || (projection.kind === 'motion' && !spins(codec));

export function planWire(archetype: Archetype, members: readonly Member[], wanted: readonly Projection[]): WirePlan[] {
  const named = new Map(members.map((member) => [member.name, member]));
  const plans = wanted.map((projection) => planOne(archetype, named, projection)).sort(byName);
  plans.forEach((plan, index) => {
    const where = plan.source?.where ?? `${archetype.name}.${plan.name}`;
    for (const other of plans.slice(0, index)) {
      const bothPlace = placesEntity(plan) && placesEntity(other);
      demand(!bothPlace, 'twoPositions', where, `${archetype.name} is already placed by "${other.name}"; keep one`);
      if (plan.source === other.source && !plan.description.derived && !other.description.derived) {
        const leaks = isPrivate(plan.description.audience) !== isPrivate(other.description.audience);
        demand(!leaks, 'publicAndOwner', where, 'everyone would get the private value; send others a fraction of it');
        demand(false, 'duplicateMember', where, 'it is sent twice; keep one projection');
      }
      demand(plan.name !== other.name, 'duplicateMember', where, `two fields are sent as "${plan.name}"; name one`);
    }
    const shadowed = named.get(plan.name);
    demand(
      shadowed?.replicated !== false,
      'duplicateMember',
      where,
      `"${plan.name}" is also a local field; rename one`,
    );
  });
  return plans;
}
