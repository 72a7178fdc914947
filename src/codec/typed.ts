/**
 * The one boundary between the untyped internals and the game's declared types. Inside, a value is whatever its codec
 * has checked; only the game's declarations know what that is, so `T` is inferred from where the value goes.
 */
export function typed<T>(value: unknown): T {
  return value as T;
}
