import { type Codec, loadValue } from '../codec/codec.ts';
import { Refusal, type RefusalCode } from '../protocol/refusal.ts';
import { RateLimit } from '../room/rate.ts';
import type { Realm } from '../room/realm.ts';
import type { Session } from '../room/session.ts';
import type { Payload } from '../shape/messages.ts';
import { type Schema, validate } from '../shape/schema.ts';
import { generationOf, PROVISIONAL_SLOT, slotOf } from '../wire/net-id.ts';
import type { AnyHandle } from '../world/handle.ts';
import { EPOCH } from '../world/store.ts';

// The steps of the gate. Each throws a `Denial`, and none changes the world.

/** The engine's own refusal. It is no `Error`, since a flood of them should not cost a stack trace each. */
export class Denial {
  readonly code: RefusalCode;
  readonly message: string;

  constructor(code: RefusalCode, message: string) {
    this.code = code;
    this.message = message;
  }
}

export function deny(code: RefusalCode, message: string): never {
  throw new Denial(code, message);
}

export const isRefusal = (error: unknown): error is Denial | Refusal =>
  error instanceof Denial || error instanceof Refusal;

export function demandAtOnce(answer: unknown, from: string): void {
  if (!(answer instanceof Promise)) return;
  answer.catch(() => {});
  throw new TypeError(`${from} must answer at once; for async decisions use an rpc`);
}

export function rateOf(realm: Realm, session: Session, key: number | string, rate: number, burst: number): RateLimit {
  let limit = session.rates.get(key);
  if (!limit) session.rates.set(key, (limit = new RateLimit(rate, burst, realm.now)));
  return limit;
}

export function checkRate(realm: Realm, session: Session, key: number | string, rate?: number, burst?: number): void {
  const { messageRate, messageBurst } = realm.limits;
  const most = burst ?? (rate === undefined ? messageBurst : Math.max(1, rate * 2));
  if (rateOf(realm, session, key, rate ?? messageRate, most).take(realm.now)) return;
  deny('messageRate', `over ${rate ?? messageRate} a second, with a burst of ${most}`);
}

export function checkRole(session: Session, roles?: readonly string[]): void {
  const allowed = roles ? roles.some((role) => session.roles.includes(role)) : !session.isSpectator;
  if (!allowed) deny('role', 'your role may not send this');
}

/** One answer for hidden, deleted and made-up ids alike, so that asking reveals nothing. */
export function checkShown({ store }: Realm, session: Session, netId: number): AnyHandle {
  const created = slotOf(netId) === PROVISIONAL_SLOT && session.createdByNumber.get(generationOf(netId));
  if (created && (store.ownerSlotOf(created) === session.slot || session.peer?.shows(store.netIdAt(created))))
    return store.handleAt(created);
  const entity = store.entityOf(netId);
  return entity && session.peer?.shows(netId) ? entity : deny('unknownEntity', 'you have not been shown that entity');
}

export function checkOwned({ store }: Realm, session: Session, entity: AnyHandle | null, epoch: number): number {
  const slot = entity ? slotOf(entity.netId) : 0;
  if (slot === 0 || store.ownerSlotOf(slot) !== session.slot) deny('notOwner', 'you do not own that entity');
  if (store.get(slot, EPOCH) !== epoch) deny('staleEpoch', 'that entity has changed hands since you sent this');
  return slot;
}

/** A client's stored value as a game's value, with each entity in it checked. */
export function loadShown(realm: Realm, session: Session, codec: Codec, stored: unknown): unknown {
  if (!codec.is.load) return stored;
  return loadValue(codec, stored, (netId, shape) => {
    const entity = checkShown(realm, session, netId);
    return !shape || entity.is(shape) ? entity : deny('invalid', `that entity is not a ${shape}`);
  });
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
