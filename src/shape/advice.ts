// Parameter types that turn a wrong argument into advice. Nothing here exists at run time.
//
// The functions that use these have one signature each. Of several, the compiler reports on the last, and so tends to
// blame an argument that was right.
import type { Game } from './catalog.ts';
import type { IsLiteral, IsOpen } from './composition.ts';
import type { Message } from './messages.ts';

interface HowToUse {
  command: 'This is a command: a client has send() for it, and a room has handle()';
  rpc: 'This is an rpc: a client has call() for it, and a room has handle()';
  event: 'This is an event: a room has emit() for it, and a client has on()';
  input: 'This is an input: a client has predict() for it, and a room has handle()';
}
export type MessageKind = keyof HowToUse;

/** A message, if it is of a wanted kind. `Other` is what may stand in its place. */
export type MessageOfKind<Wanted, Kind extends MessageKind, Declared, Reply = unknown, Other = never> = [Kind] extends [
  Wanted,
]
  ? Message<Kind, Declared, Reply> | Other
  : NoInfer<HowToUse[Kind]>;

/** The fields of a message that is named by a string. */
export type AnyFields = Record<string, { readonly '~value': unknown }>;

type Lacks<Shapes, Name extends string> =
  Name | '' extends Exclude<Name | '', keyof Shapes> ? (IsOpen<Shapes> extends true ? false : IsLiteral<Name>) : false;
type Verdict<Shapes, Of> = Shapes extends unknown
  ? Of extends { name: infer Name extends string }
    ? { takes: Lacks<Shapes, Name> extends true ? `${Name} is not in the catalog: add it to catalog({ … })` : Of }
    : { takes: Of }
  : never;
/** It is `never`, and only there for `Of` to be inferred from. */
type Inferred<Of> = [Of] extends [unknown] ? never : Of;

/** A shape, unless the catalog is known to lack it. */
export type InCatalog<G extends Game, Of> = Verdict<G['~shapes'], Of>['takes'] | Inferred<Of>;
