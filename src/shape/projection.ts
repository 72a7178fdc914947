import type { Codec } from '../codec/codec.ts';
import type { Width } from '../codec/numbers.ts';

/** Who is sent a field: all who see the entity, its owner alone or with their team, or all as it comes into view. */
export type SentTo = 'everyone' | 'owner' | 'team' | 'enter';

export const isPrivate = (audience: SentTo): boolean => audience === 'owner' || audience === 'team';

export interface WireOptions<Name extends string = string> {
  /** What clients call it. The field's own name by default. */
  name?: Name;
  /** Fields of one group travel together: when one is sent, all are. */
  group?: string;
}

export interface PlainOptions<Name extends string = string> extends WireOptions<Name> {
  /** How far a full-width float may be from the last value sent before it is sent again. 0.1 by default. */
  threshold?: number;
}

export interface FractionOptions<Name extends string = string> extends WireOptions<Name> {
  bits?: Width;
}

export interface HeadingOptions<Name extends string = string> extends WireOptions<Name> {
  bits?: Width;
  /** In degrees. 2 by default. */
  tolerance?: number;
}

export interface MotionOptions<Name extends string = string, Velocity extends string = string> {
  name?: Name;
  /** How far a client's extrapolation may be off. 0.05 by default. */
  tolerance?: number;
  /** A speed, in units a second, above which a step is a jump. It also holds an owner's writes to that speed. */
  teleport?: number;
  /** Seconds after which a moving segment is sent again. 5 by default. */
  maxAge?: number;
  /** A vector field that holds the velocity, in units a second. */
  velocityFrom?: Velocity;
  /** Sizes the velocity for the nominal tick only. */
  ignoreTickDilation?: boolean;
}

/** For the motion of an angle or a rotation. */
export interface SpinOptions<Name extends string = string> {
  name?: Name;
  /** How far a client's extrapolation may be off, in degrees. 2 by default. */
  tolerance?: number;
  /** Seconds after which a turning segment is sent again. 5 by default. */
  maxAge?: number;
}

export interface PositionOptions<Name extends string = string> extends WireOptions<Name> {
  /** Holds an owner's writes to this speed, in units a second. Clients jump over faster steps. */
  teleport?: number;
}

export interface ComputedOptions<Private extends boolean = boolean> {
  group?: string;
  /** Sends it to the owner alone. */
  owner?: Private;
  /** Sends it to the owner and the owner's team. */
  team?: Private;
}

/** One way in which stored fields reach clients. Inline declarations and the builder both end up as these. */
export interface Projection extends PlainOptions, HeadingOptions, MotionOptions {
  kind: 'plain' | 'fraction' | 'heading' | 'computed' | 'position' | 'motion';
  audience: SentTo;
  codec?: Codec;
  /** The projected field. A computed value has none. */
  source?: string;
  /** The other fields that it reads: a fraction's maximum, or a computed value's arguments. */
  inputs?: readonly string[];
  compute?: (...inputs: never[]) => unknown;
  /** The options as they were written, to be checked once the field is known. */
  given?: object;
}

const NAMING = ['name', 'group'];
export const SPIN_OPTIONS = ['name', 'tolerance', 'maxAge'];
export const PROJECTION_OPTIONS: Record<Projection['kind'], readonly string[]> = {
  plain: [...NAMING, 'threshold', 'codec'],
  fraction: [...NAMING, 'bits'],
  heading: [...NAMING, 'bits', 'tolerance'],
  computed: ['group', 'owner', 'team'],
  position: [...NAMING, 'teleport'],
  motion: [...SPIN_OPTIONS, 'teleport', 'velocityFrom', 'ignoreTickDilation'],
};

type Compute = Projection['compute'];

/** The projections, as both a field's chain and the builder make them. */
export const projections = {
  plain: (audience: SentTo, codec?: Codec, options?: PlainOptions): Projection => ({
    ...options,
    given: options,
    kind: 'plain',
    audience,
    codec,
  }),
  fraction: (max: string, options?: FractionOptions): Projection => ({
    ...options,
    given: options,
    kind: 'fraction',
    audience: 'everyone',
    inputs: [max],
  }),
  special: (kind: 'heading' | 'position' | 'motion', options?: HeadingOptions | MotionOptions): Projection => ({
    ...options,
    given: options,
    kind,
    audience: 'everyone',
  }),
  computed: (codec: Codec, inputs: readonly string[], compute: Compute, options?: ComputedOptions): Projection => ({
    given: options,
    kind: 'computed',
    audience: options?.owner ? 'owner' : options?.team ? 'team' : 'everyone',
    group: options?.group,
    codec,
    inputs,
    compute,
  }),
};
