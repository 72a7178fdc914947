const SECRET_NAME = /token|password|secret|ticket|credential|jwt|api[_-]?key/i;
const DEEPEST = 4;

/** Whatever has a name that suggests a secret, among these join options or inside one, and all that is inside that. */
export function secretValuesIn(options: unknown, isSecret = false, depth = 0): unknown[] {
  if (typeof options !== 'object' || options === null || depth > DEEPEST) return [];
  return Object.entries(options).flatMap(([name, value]) =>
    isSecret || SECRET_NAME.test(name)
      ? [value, ...secretValuesIn(value, true, depth + 1)]
      : secretValuesIn(value, false, depth + 1),
  );
}
