import type { Game } from '../src/shape/catalog.ts';
import type { Payload, Received } from '../src/shape/messages.ts';
import { validate } from '../src/shape/schema.ts';
import type { WithHandles } from '../src/shape/types.ts';
import type { AnyEntity } from './handles.ts';

export type Incoming<G extends Game, Declared> = WithHandles<Received<Declared>, AnyEntity<G>>;

/** A codec carries a schema's input, and the receiver is promised its output. The server has checked it already. */
export function parsed(declaration: Payload | undefined, payload: unknown): unknown {
  if (!declaration?.schemas.length) return payload;
  const output: Record<string, unknown> = { ...(payload as object) };
  for (const [name, schema] of declaration.schemas) {
    const outcome = validate(schema, output[name]);
    if (!outcome.issues) output[name] = outcome.value;
  }
  return output;
}
