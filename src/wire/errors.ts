/** Bytes that do not decode: truncated, out of range or not what the catalog describes. */
export class WireError extends Error {
  override readonly name = 'WireError';
}
