/** Doubles while that is cheap, and then grows by an eighth, so that a large world wastes little. */
export const capacityAbove = (count: number): number => count + Math.max(16, Math.min(count, 4096), count >> 3);

/** A longer copy of a typed array. */
export function grown<Typed extends Float64Array | Int32Array | Uint8Array>(array: Typed, length: number): Typed {
  const larger = new (array.constructor as new (length: number) => Typed)(length);
  larger.set(array);
  return larger;
}
