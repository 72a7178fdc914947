/** JavaScript for the server to compile: the body of a function that takes the references, by name. */
export interface GeneratedCode {
  /** It shows in profiles and stack traces. */
  readonly name: string;
  readonly body: string;
  readonly references: ReadonlyMap<string, unknown>;
}

/**
 * Builds JavaScript for the server to compile. One copy of the code for each archetype keeps every call site
 * monomorphic, however many archetypes a process has. Only checked identifiers and numbers become source text;
 * everything else is passed in by reference. test/golden/generated has what comes out.
 */
export class Source {
  private readonly names = new Map<unknown, string>();

  /** The name by which generated code reaches this value. `name` is an identifier that says what it is. */
  ref(value: unknown, name: string): string {
    if (!this.names.has(value)) this.names.set(value, `${name}$${this.names.size}`);
    return this.names.get(value) as string;
  }

  /** The same for a function of the engine's. */
  call(run: { readonly name: string }): string {
    return this.ref(run, run.name.replaceAll(/\W/g, '') || 'run');
  }

  finish(name: string, body: string): GeneratedCode {
    return { name, body, references: new Map([...this.names].map(([value, as]) => [as, value])) };
  }
}

/** Runs the code, which returns what was asked for. */
export function compile<Result>({ name, body, references }: GeneratedCode): Result {
  const text = `'use strict';\n${body}\n//# sourceURL=shapewire:${name}`;
  return new Function(...references.keys(), text)(...references.values());
}

/** A number as an operand. */
export const literal = (value: number): string => (value < 0 ? `(${value})` : `${value}`);

export const lines = <T>(items: readonly T[], line: (item: T, index: number) => string): string =>
  items.map(line).join('\n');
