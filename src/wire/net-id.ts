import { WireError } from './errors.ts';
import type { ByteReader } from './reader.ts';
import type { ByteWriter } from './writer.ts';

// A net id is a slot, which is reused, and that slot's generation, which is not. Slot 0 means no entity.

export const SLOT_COUNT = 2 ** 22;
export const LAST_GENERATION = 2 ** 31 - 1;
/** No entity lives here: with a client's own counter as the generation, it names an entity still being created. */
export const PROVISIONAL_SLOT = SLOT_COUNT - 1;

export const netIdOf = (slot: number, generation: number): number => generation * SLOT_COUNT + slot;
export const slotOf = (netId: number): number => netId & (SLOT_COUNT - 1);
export const generationOf = (netId: number): number => Math.floor(netId / SLOT_COUNT);

export function writeNetId(writer: ByteWriter, netId: number): void {
  writer.varUInt(slotOf(netId));
  if (slotOf(netId) !== 0) writer.varUInt(generationOf(netId));
}

export function readNetId(reader: ByteReader): number {
  const slot = reader.varUInt();
  if (slot === 0) return 0;
  const generation = reader.varUInt();
  if (slot >= SLOT_COUNT || generation > LAST_GENERATION) throw new WireError('a net id is out of range');
  return netIdOf(slot, generation);
}
