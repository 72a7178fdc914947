import { readNetId, writeNetId } from '../wire/net-id.ts';
import { type Codec, defineCodec } from './codec.ts';
import { misfit } from './errors.ts';

/** Stands for an entity in a codec's type. Each end replaces it with its own kind of handle. */
export interface EntityMarker {
  readonly '~entity': true;
}

export const entityRef: Codec<EntityMarker | null, 'plain'> = defineCodec(['entityRef'], {
  maxBytes: 9,
  initial: 0,
  store: (value, where, context) =>
    value === null ? 0 : (context.netIdOf(value) ?? misfit(where, 'an entity of this room, or null', value)),
  load: (netId, entityOf) => (netId === 0 ? null : (entityOf(netId as number) ?? null)),
  write: writeNetId,
  read: readNetId,
});

/** The age that every older tick reads as. Short of 2^16, so that bytes which wait in a queue cannot wrap. */
export const OLDEST_TICK_AGE = 60_000;

export const tickLo: Codec<number, 'plain'> = defineCodec(['tickLo'], {
  maxBytes: 2,
  initial: 0,
  store: (value, where, { tick }) =>
    Number.isSafeInteger(value) && (value as number) <= tick ? value : misfit(where, `a tick up to ${tick}`, value),
  write: (writer, value: number, { tick }) => writer.int(Math.max(value, tick - OLDEST_TICK_AGE), 2),
  read: (reader, { tick }) => tick - ((tick - reader.int(2)) & 0xffff),
});
