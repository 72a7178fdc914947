import { Refusal, type RefusalCode } from '../protocol/refusal.ts';

/** The engine's own refusal. It is no `Error`, since a flood of them should not cost a stack trace each. */
export class Denial {
  readonly code: RefusalCode;
  readonly message: string;

  constructor(code: RefusalCode, message: string) {
    this.code = code;
    this.message = message;
  }
}

export function deny(code: RefusalCode, message: string): never {
  throw new Denial(code, message);
}

export const isRefusal = (error: unknown): error is Denial | Refusal =>
  error instanceof Denial || error instanceof Refusal;
