// A check is worth something only if it fails on a broken engine, so its runner can break one public method.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export interface Plant {
  /** What the check says when it catches this fault. */
  readonly symptom: RegExp;
  plant(): void;
}

/** Gets the instance, its sound method, and the call's arguments. */
type Broken = (self, sound, ...values) => unknown;

/** Replaces a method of a class for the rest of the process. */
export function breakMethod(of, name: string, broken: Broken) {
  const sound = Object.getOwnPropertyDescriptor(of.prototype, name)?.value;
  if (typeof sound !== 'function') throw new TypeError(`${of.name} has no method ${name} to break`);
  of.prototype[name] = function (...values) {
    return broken(this, sound.bind(this), ...values);
  };
}

export const faultIn = (of, name: string, symptom: RegExp, broken: Broken): Plant => ({
  symptom,
  plant: () => breakMethod(of, name, broken),
});

export function runPlanted(check: 'soak' | 'fuzz', name: string, ...options: string[]) {
  const run = fileURLToPath(new URL(`../${check}/run.ts`, import.meta.url));
  return spawnSync(process.execPath, ['--import', 'tsx', run, '--plant', name, ...options], { encoding: 'utf8' });
}

/** Plants the fault that a command line names, if any. */
export function plant(plants: Record<string, Plant>, name: string | undefined) {
  if (name === undefined) return;
  if (!Object.hasOwn(plants, name)) {
    console.error(`--plant takes one of: ${Object.keys(plants).join(', ')}`);
    process.exit(2);
  }
  plants[name].plant();
}
