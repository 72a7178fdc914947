import { WORKLOADS } from '../workloads.mjs';

export { TICK_RATE } from '../workloads.mjs';

export const WORLD = WORKLOADS.world;
export const COMMAND_RATE = 10;
export const ROOM_NAME = 'load';

/** What the server and the bots of one trial agree on. */
export interface Setup {
  readonly peer: 'shapewire' | 'schema';
  readonly entities: number;
  /** With each command, a bot also writes an unreliable pose. This says how poses travel. */
  readonly poses: 'none' | 'websocket' | 'datagram';
  readonly churn: boolean;
}

/** The side of a world as dense as the `world` workload's, and no smaller than a view. */
export const sideFor = (entities: number): number =>
  Math.max(2 * WORLD.radius, Math.round(WORLD.size * Math.sqrt(entities / WORLD.units)));

export const fitsSixteenBits = (side: number): boolean => side / 2 ** 16 <= WORLD.error;

/** One unit or character, as the server has it or as a bot sees it. */
export interface Unit {
  id: string;
  x: number;
  y: number;
  z: number;
  yaw: number;
  hp: number;
  name: string;
  /** The pose. Always 0 without one. */
  lean: number;
}

export const randomYaw = (): number => (Math.random() * 2 - 1) * Math.PI;
export const wrapYaw = (yaw: number): number => yaw - 2 * Math.PI * Math.round(yaw / (2 * Math.PI));
