import { ValueError } from '../codec/errors.ts';
import type { Payload } from '../shape/messages.ts';
import { validate } from '../shape/schema.ts';

/** Checks what the server itself is about to send against the message's zod schemas. */
export function checkOutgoing({ schemas }: Payload, given: unknown, where: string): unknown {
  if (schemas.length === 0) return given ?? {};
  const checked: Record<string, unknown> = { ...(given as object) };
  for (const [name, schema] of schemas) {
    const outcome = validate(schema, checked[name]);
    if (outcome.issues) throw new ValueError(`${where}.${name}: ${outcome.issues[0]?.message}`);
    // The codec is made for the schema's input, so only a default is taken from its output.
    if (checked[name] === undefined) checked[name] = outcome.value;
  }
  return checked;
}
