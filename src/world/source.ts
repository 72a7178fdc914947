/**
 * Builds JavaScript for the server to compile. One copy of the code for each archetype keeps every call site
 * monomorphic, however many archetypes a process has. Only checked identifiers and numbers become source text;
 * everything else is passed in by reference.
 */
export class Source {
  private readonly references = new Map<unknown, string>();

  /** The name by which generated code reaches this value. */
  ref(value: unknown): string {
    if (!this.references.has(value)) this.references.set(value, `ref${this.references.size}`);
    return this.references.get(value) as string;
  }

  /** Runs `body`, which returns what was asked for. `name` shows in profiles and stack traces. */
  compile<Result>(name: string, body: string): Result {
    const text = `'use strict';\n${body}\n//# sourceURL=shapewire:${name}`;
    return new Function(...this.references.values(), text)(...this.references.keys());
  }
}

/** A number as an operand. */
export const literal = (value: number): string => (value < 0 ? `(${value})` : `${value}`);

export const lines = <T>(items: readonly T[], line: (item: T, index: number) => string): string =>
  items.map(line).join('\n');
