import { misfit } from '../codec/errors.ts';

export const LONGEST_NAME_BYTES = 256;

/** The name of a world or an account. It is matched exactly, and a whole number stands for its digits. */
export function nameFrom(given: unknown, where: string): string {
  const name = Number.isSafeInteger(given) ? String(given) : given;
  const fits =
    typeof name === 'string' &&
    name !== '' &&
    name.length <= LONGEST_NAME_BYTES &&
    Buffer.byteLength(name) <= LONGEST_NAME_BYTES &&
    !/[\p{Cc}\p{Cs}]/u.test(name);
  return fits ? name : misfit(where, `1 to ${LONGEST_NAME_BYTES} bytes of text with no control characters`, given);
}
