export type { Conditions } from '../../client-sdk/connection/conditions.ts';
export { type CodecSetting, decode, encode } from './codecs.ts';
export { type Headless, headless, type Listener, listener } from './headless.ts';
export type { Packet, SimulatedLink } from './link.ts';
export { seededRandom } from './random.ts';
export { type LogLine, type SimulatedJoin, type SimulateOptions, type Simulation, simulate } from './simulate.ts';
