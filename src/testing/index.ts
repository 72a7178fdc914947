export type { Conditions } from '../../client-sdk/connection/conditions.ts';
export { type CodecSetting, decode, encode } from './codecs.ts';
export { type Headless, type HeadlessStore, headless, type Listener, listener } from './headless.ts';
export type { Packet, SimulatedLink } from './link.ts';
export type { CrashOptions, LogLine, SimulatedJoin, SimulateOptions } from './options.ts';
export { seededRandom } from './random.ts';
export { type Simulation, simulate } from './simulate.ts';
export type { SimulatedStore } from './store.ts';
