import { WireError } from './errors.ts';

const encoder = new TextEncoder();
// A leading byte order mark is part of the user's text, so it is kept.
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export const encodeUtf8 = (text: string): Uint8Array => encoder.encode(text);

export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new WireError('malformed UTF-8');
  }
}
