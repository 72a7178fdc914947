/**
 * Checks options that narrow who sees or owns something. One that is misspelt, or undefined because a lookup failed,
 * would otherwise count as left out, and that means everyone.
 */
export function demandNarrowing(where: string, options: object, names: readonly string[]): void {
  for (const name in options) {
    if (!names.includes(name)) throw new TypeError(`${where} has no option "${name}"; it takes ${names.join(', ')}`);
    if (options[name as keyof object] === undefined)
      throw new TypeError(
        `${where}: "${name}" is undefined, as after a lookup that failed; give a value or leave it out`,
      );
  }
}
