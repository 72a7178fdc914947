import type { Side } from './match.ts';

const SIDES = { shapewire: () => import('./shapewire.ts'), schema: () => import('./schema.ts') };

export type Peer = keyof typeof SIDES;

export const sideOf = (peer: Peer): Promise<Side> => SIDES[peer]();
