import type { Members } from '../codec/codec.ts';

/** The class that a shape was converted from. */
export interface Origin {
  /** A new instance, whose properties are the first values of one entity. */
  make(): Members;
  /** An instance as the values that `create` takes. Anything else is returned as it is. */
  read(given: Members): Members;
}
