import type { Plant } from '../support/planting.ts';
import { NETWORK_PLANTS } from './plants.ts';
import { SAVING_PLANTS } from './saving/plants.ts';
import { soakSaving } from './saving/soak.ts';
import { soak } from './soak.ts';

/** Each seed is played once in each. */
export const SCENARIOS = {
  network: { play: soak, plants: NETWORK_PLANTS },
  saving: { play: soakSaving, plants: SAVING_PLANTS },
};

export const PLANTS: Record<string, Plant> = { ...NETWORK_PLANTS, ...SAVING_PLANTS };
