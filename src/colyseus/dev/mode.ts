import { isDevMode } from '@colyseus/core';
import type { Environment } from '../environment.ts';

let isServingDev = false;

/** A room that the server makes before any client has joined is one that it makes at each start. */
export const run = { hasHadClients: false };

/** For `serve({ dev: true })`. */
export function setServingDev(isOn: boolean): void {
  isServingDev = isOn;
  run.hasHadClients = false;
}

/** Whether a room that is made now outlives an edit. Colyseus's `devMode` and its Vite plugin both set its flag. */
export const isEditing = ({ isSimulated }: Environment): boolean => !isSimulated && (isServingDev || isDevMode);
