import type { EntityMarker } from '../codec/references.ts';
import type { CollectionMarker, LocalMarker } from './markers.ts';
import type { Given, Message, Predicted } from './messages.ts';
import type { Archetype } from './shapes.ts';
import type { DeclaredMembers, WithHandles } from './types.ts';

/** An entity as a step, a handler or a client has it. */
type AnyReference = EntityMarker | { readonly netId: number };

type Spawned<Value> = [Value] extends [CollectionMarker]
  ? Iterable<unknown>
  : [Value] extends [LocalMarker<infer Kept>]
    ? Kept
    : WithHandles<Value, AnyReference>;

type Members<Of> = DeclaredMembers<Record<never, never>, Of>;

/** The fields of an archetype and of the mixins that it includes. */
export type SpawnState<Of extends Archetype> = Of extends unknown
  ? { -readonly [Name in keyof Members<Of>]: Spawned<Members<Of>[Name]> }
  : never;

/** Makes what a message lists in `makes`. The room makes the real thing, and the sender's client shows it meanwhile. */
export interface Maker {
  spawn<Of extends Archetype>(archetype: Of, values?: NoInfer<Partial<SpawnState<Of>>>): void;
  /** To the sender, and to everyone who sees what the sender controls. */
  emit<Declared>(
    event: Message<'event', Declared>,
    payload?: NoInfer<WithHandles<Given<Declared>, AnyReference>>,
  ): void;
}

/** One call of `spawn` or `emit`. */
export interface Made extends Predicted {
  readonly values: Record<string, unknown>;
}

/** A maker for one message, which refuses what that does not list. */
export function makerOf<Result>(
  { name, options }: { readonly name: string; readonly options: Pick<Message['options'], 'makes'> },
  make: (made: Made) => Result,
): Record<keyof Maker, (what: { readonly name: string }, values?: object) => Result> {
  const checked = (what: { readonly name: string }, values = {}): Result => {
    const listed = options.makes?.find((each) => each.what === what);
    if (!listed) throw new TypeError(`${name} needs predicted(${what?.name}) in its \`makes\``);
    return make({ ...listed, values });
  };
  return { spawn: checked, emit: checked };
}
