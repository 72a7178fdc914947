import { archetype, codec, event, field, mixin } from 'shapewire';
import { TEAMS } from './pitch.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const team = codec.enum(TEAMS);

/** All that Rapier needs to carry on from. What is `notSent` still goes to those who predict it. */
export const Rigid = mixin('Rigid', {
  replicated: 'unreliable',
  propagates: 'serverAuthoritative',
  fields: {
    position: field(codec.pos3).position(),
    rotation: codec.quat3,
    velocity: field(codec.vec3(0.002, 16)).notSent(),
    spin: field(codec.vec3(0.002, 16)).notSent(),
  },
});

export const Ball = archetype('Ball', { replicated: 'reliable', includes: [Rigid] });

export const Car = archetype('Car', {
  ...server,
  includes: [Rigid],
  fields: {
    team,
    // The controls are state, so a client predicts each of the other cars with what its driver last held.
    throttle: field(codec.snorm(8)).notSent(),
    steer: codec.snorm(8),
    boost: codec.bool,
  },
});

export const Score = archetype('Score', { ...server, fields: { blue: codec.varUInt, orange: codec.varUInt } });

export const Scored = event('Scored', { fields: { team, at: codec.pos3 } });
