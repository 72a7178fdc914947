import type { Session } from '../room/session.ts';
import type { Payload } from '../shape/messages.ts';
import { type Schema, validate } from '../shape/schema.ts';
import { deny } from './denial.ts';

// The steps of the gate that need nothing of the room. Each throws a `Denial`.

export function checkRole(session: Session, roles?: readonly string[]): void {
  const allowed = roles ? roles.some((role) => session.roles.includes(role)) : !session.isSpectator;
  if (!allowed) deny('role', 'your role may not send this');
}

export function checkSchema(schema: Schema, value: unknown, where: string): unknown {
  const outcome = validate(schema, value);
  return outcome.issues ? deny('invalid', `${where}: ${outcome.issues[0]?.message}`) : outcome.value;
}

export function checkPayload({ schemas }: Payload, loaded: unknown): Record<string, unknown> {
  const payload: Record<string, unknown> = { ...(loaded as object) };
  for (const [name, schema] of schemas) payload[name] = checkSchema(schema, payload[name], name);
  return payload;
}

export function demandAtOnce(answer: unknown, from: string): void {
  if (!(answer instanceof Promise)) return;
  answer.catch(() => {});
  throw new TypeError(`${from} must answer at once; for async decisions use an rpc`);
}

export function demandYes(answer: unknown): void {
  if (answer !== true) deny('denied', 'the room said no');
}
