/** Stable codes for mistakes in declarations. docs/errors.md explains each. */
export type DeclarationCode =
  | 'badCodecArgument'
  | 'enumTooWide'
  | 'badName'
  | 'badOption'
  | 'badDefault'
  | 'emptyMixin'
  | 'collectionAssigned'
  | 'missingPropagation'
  | 'needlessPropagation'
  | 'clientAssignment'
  | 'collectionOutsideMapping'
  | 'localCollection'
  | 'localInterning'
  | 'localQuantizing'
  | 'localProjection'
  | 'misplacedOption'
  | 'unsendable'
  | 'noDefaultCodec'
  | 'twoPositions'
  | 'badFraction'
  | 'badInput'
  | 'codecMismatch'
  | 'projectionOnMessage'
  | 'notAPosition'
  | 'publicAndOwner'
  | 'duplicateMember'
  | 'duplicateName'
  | 'unsaturatedBigint'
  | 'datagramTooLarge'
  | 'missingGrid'
  | 'gridTooCoarse'
  | 'notInCatalog';

/** A mistake in how a game is declared or uses its declarations. */
export class DeclarationError extends Error {
  override readonly name = 'DeclarationError';
  readonly code: DeclarationCode;

  /** `where` is the shape and field; `advice` says what is wrong and how to fix it. */
  constructor(code: DeclarationCode, where: string, advice: string) {
    super(`${where}: ${advice} [${code}]`);
    this.code = code;
  }
}

/** A value that its codec cannot carry. The write that tried it changed nothing. */
export class ValueError extends RangeError {
  override readonly name = 'ValueError';
}

export function misfit(where: string, expected: string, value: unknown): never {
  const shown = typeof value === 'number' || typeof value === 'bigint' || value == null ? String(value) : kindOf(value);
  throw new ValueError(`${where} takes ${expected}, not ${shown}`);
}

// The value itself may be a player's text, or huge, so only its kind is reported.
function kindOf(value: unknown): string {
  if (typeof value === 'string') return `this string of ${value.length} characters`;
  return Array.isArray(value) ? `this array of ${value.length}` : `this ${typeof value}`;
}

export function requireArgument(holds: boolean, factory: string, advice: string): void {
  if (!holds) throw new DeclarationError('badCodecArgument', `codec.${factory}`, advice);
}
