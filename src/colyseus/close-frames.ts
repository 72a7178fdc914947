import { CloseCode } from '@colyseus/core';

/** The most that a close frame's reason holds is 123 bytes, and `ws` throws past that. */
export const fitReason = (reason: string | undefined): string | undefined =>
  reason && Buffer.byteLength(reason) > 123 ? reason.replace(/[^ -~]/g, '?').slice(0, 123) : reason;

/** `ws` also throws at a code that no close frame may carry. */
export const fitCode = (code: number = CloseCode.CONSENTED): number =>
  (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999)
    ? code
    : CloseCode.WITH_ERROR;
