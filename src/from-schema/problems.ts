import { type DeclarationCode, DeclarationError } from '../codec/errors.ts';

/** All that stands in the way of one conversion, so that it can be put right in one go. */
export class Problems {
  /** The advice for each place. A class that several fields hold is reported under each. */
  private readonly found = new Map<string, { code: DeclarationCode; advice: string }>();

  add(where: string, advice: string, code: DeclarationCode = 'unsendable'): undefined {
    if (!this.found.has(where)) this.found.set(where, { code, advice });
  }

  get count(): number {
    return this.found.size;
  }

  throwIfAny(name: string): void {
    const all = [...this.found];
    if (all.length === 0) return;
    const [[where, { code, advice }]] = all;
    const wayOut = all.some(([, each]) => each.code === 'unsendable')
      ? '\nReplace a field in `fields`, or name it in `omit`. For one of a nested class, convert that class and name it in `parts`'
      : '';
    if (all.length === 1) throw new DeclarationError(code, where, advice + wayOut);
    const lines = all.map(([place, each]) => `\n- ${place}: ${each.advice}`);
    throw new DeclarationError(code, name, `${all.length} things do not convert:${lines.join('')}${wayOut}`);
  }
}
