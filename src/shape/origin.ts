import type { Members } from '../codec/codec.ts';

/** The class that a shape was converted from. */
export interface Origin {
  /** An instance whose properties are the first values of one entity: a new one, unless `given` is one. */
  make(given: Members): Members;
  /** An instance as the values that `create` takes. Anything else is returned as it is. */
  read(given: Members): Members;
}
