import { createHash } from 'node:crypto';
import { ErrorCode, ServerError } from '@colyseus/core';

export interface Guest {
  /** Null for one who is not stored. */
  readonly account: string | null;
}

/**
 * For `onAuth`. A guest's token is the 128 random bits that `guestToken` made up, and their account is named by its hash.
 * So an account's name, which is in the database and in logs, lets nobody in.
 */
export function guestWith(token: string | null | undefined): Guest {
  if (!token) return { account: null };
  if (!/^[\da-f]{32}$/.test(token))
    throw new ServerError(ErrorCode.AUTH_FAILED, "a guest's token is 32 hexadecimal digits");
  return { account: createHash('sha256').update(token).digest('hex') };
}
