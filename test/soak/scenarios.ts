import type { Plant } from '../support/planting.ts';
import { NETWORK_PLANTS } from './plants.ts';
import { SAVING_PLANTS } from './saving/plants.ts';
import { soakSaving } from './saving/soak.ts';
import { soak } from './soak.ts';
import { TRAVEL_PLANTS } from './travel/plants.ts';
import { soakTravel } from './travel/soak.ts';

/** Each seed is played once in each. */
export const SCENARIOS = {
  network: { play: soak, plants: NETWORK_PLANTS },
  saving: { play: soakSaving, plants: SAVING_PLANTS },
  travel: { play: soakTravel, plants: TRAVEL_PLANTS },
};

export const PLANTS: Record<string, Plant> = { ...NETWORK_PLANTS, ...SAVING_PLANTS, ...TRAVEL_PLANTS };
