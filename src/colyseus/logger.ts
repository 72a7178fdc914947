import { pino } from 'pino';

/** The process's logger. Each room logs through a child of it. */
export const logger = pino();
