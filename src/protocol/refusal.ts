/** The engine's own reasons for refusing a client. A game's `Refusal` may use any other code. */
export type RefusalCode =
  | 'malformed'
  | 'invalid'
  | 'messageTooLarge'
  | 'byteRate'
  | 'messageRate'
  | 'tooManyCalls'
  | 'timeout'
  | 'role'
  | 'unknownEntity'
  | 'notOwner'
  | 'staleEpoch'
  | 'notWritable'
  | 'tooFast'
  | 'createLimit'
  | 'entityLimit'
  | 'denied'
  | 'unhandled'
  | 'failed'
  | 'overwritten'
  | 'skipped'
  | 'offline'
  | 'outcomeUnknown';

/** Thrown by a handler to say no, and by `call` when the server did. The code and the message reach the caller. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly code: RefusalCode | (string & {});

  constructor(code: RefusalCode | (string & {}), message: string = code) {
    super(message);
    this.code = code;
  }
}

/** Why the server closed a connection for good, as WebSocket close codes. */
export const CLOSE_CODES = {
  catalogMismatch: 4400,
  helloTimeout: 4401,
  tooManyRefusals: 4402,
  queuedBytes: 4403,
  stalled: 4404,
  signedInElsewhere: 4420,
  storageFailed: 4421,
} as const;
export type CloseReason = keyof typeof CLOSE_CODES;
