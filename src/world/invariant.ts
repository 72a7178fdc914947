/** The engine has broken one of its own rules. No game or client should be able to cause this. */
export class InvariantError extends Error {
  override readonly name = 'InvariantError';
}

export function invariant(holds: unknown, rule: string): asserts holds {
  if (!holds) throw new InvariantError(`Shapewire broke its own rule: ${rule}`);
}
