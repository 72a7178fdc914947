import { readNetId, writeNetId } from '../wire/net-id.ts';
import { type Codec, defineCodec, loadValue, NO_ROOM, someCodec } from './codec.ts';
import { isIdentifier } from './composites.ts';
import { misfit, requireArgument } from './errors.ts';

/** Stands for an entity in a codec's type. Each end replaces it with its own kind of handle. */
export interface EntityMarker<Shape extends string = string> {
  readonly '~entity': Shape;
}

function reference<Shape extends string>(shape?: Shape): Codec<EntityMarker<Shape> | null, 'plain'> {
  const expected = `${shape ? `a ${shape}` : 'an entity'} of this room, or null`;
  return defineCodec(shape ? ['entityRef', shape] : ['entityRef'], {
    maxBytes: 9,
    initial: 0,
    store(value, where, context) {
      const netId = value === null ? 0 : context.netIdOf(value);
      const fits =
        netId === 0 || (netId && (!shape || (value as { is?(shape: string): boolean }).is?.(shape) !== false));
      return fits ? netId : misfit(where, expected, value);
    },
    load: (netId, entityOf) => (netId === 0 ? null : (entityOf(netId as number, shape) ?? null)),
    write: writeNetId,
    read: readNetId,
  });
}

export const entityRef: Codec<EntityMarker | null, 'plain'> = reference();

/** A reference to an entity that has this shape. A shape that refers to itself, or to a later one, gives the name. */
export function ref<const Shape extends string>(
  to: Shape | { readonly name: Shape },
): Codec<EntityMarker<Shape> | null, 'plain'> {
  const name = typeof to === 'string' ? to : to?.name;
  requireArgument(isIdentifier(name), 'ref', 'give a shape, or its name');
  return reference(name);
}

export const holdsEntities = (codec: Codec): boolean => someCodec(codec, ({ kind }) => kind === 'entityRef');

const BY_NET_ID = { ...NO_ROOM, tick: Infinity, netIdOf: (netId: unknown) => netId as number };

/** A stored value with each net id in it replaced. */
export const renamed = (codec: Codec, stored: unknown, rename: (netId: number) => number | null): unknown =>
  codec.is.store(loadValue(codec, stored, rename), '', BY_NET_ID);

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
