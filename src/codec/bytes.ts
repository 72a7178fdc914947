import { WireError } from '../wire/errors.ts';
import { encodeUtf8 } from '../wire/utf8.ts';
import { type Codec, type CodecBehaviour, defineCodec } from './codec.ts';
import { misfit, requireArgument } from './errors.ts';

const LONGEST = 2 ** 24;
const LONE_SURROGATE = /\p{Cs}/u;

function requireLength(factory: string, length: number): void {
  const holds = Number.isInteger(length) && length > 0 && length <= LONGEST;
  requireArgument(holds, factory, `the length must be a whole number from 1 to ${LONGEST}, not ${length}`);
}

function storeText(maxBytes: number): CodecBehaviour['store'] {
  const expected = `well-formed text of at most ${maxBytes} UTF-8 bytes`;
  return (value, where) => {
    if (typeof value !== 'string' || value.length > maxBytes) misfit(where, expected, value);
    if (isAscii(value)) return value;
    return LONE_SURROGATE.test(value) || encodeUtf8(value).length > maxBytes ? misfit(where, expected, value) : value;
  };
}

function isAscii(text: string): boolean {
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) > 127) return false;
  return true;
}

export function str(maxBytes: number): Codec<string, 'plain'> {
  requireLength('str', maxBytes);
  return defineCodec(['str', maxBytes], {
    maxBytes: maxBytes + 4,
    initial: '',
    store: storeText(maxBytes),
    write: (writer, text: string) => writer.text(text),
    read: (reader) => reader.text(maxBytes),
  });
}

export function interned(maxBytes: number): Codec<string, 'interned'> {
  requireLength('interned', maxBytes);
  return defineCodec(['interned', maxBytes], {
    maxBytes: maxBytes + 10,
    initial: '',
    store: storeText(maxBytes),
    write(writer, text: string, context) {
      if (!context.writeInterned?.(writer, text)) writer.u8(0).text(text);
    },
    read(reader, context) {
      const head = reader.varUInt();
      if (head === 0) return reader.text(maxBytes);
      if (!context.readInterned) throw new WireError('text must be inline here');
      return context.readInterned(reader, head);
    },
  });
}

// Bytes cannot be frozen, so they are copied on the way in and out: an edit in place would never be sent.
const copy = (bytes: unknown): Uint8Array => new Uint8Array(bytes as Uint8Array);

export function blob(maxBytes: number): Codec<Uint8Array, 'plain'> {
  requireLength('blob', maxBytes);
  const expected = `a Uint8Array of at most ${maxBytes} bytes`;
  return defineCodec(['blob', maxBytes], {
    maxBytes: maxBytes + 4,
    initial: new Uint8Array(0),
    store: (value, where) =>
      value instanceof Uint8Array && value.length <= maxBytes ? copy(value) : misfit(where, expected, value),
    load: copy,
    write: (writer, value: Uint8Array) => writer.varUInt(value.length).raw(value),
    read: (reader) => copy(reader.raw(reader.count(maxBytes))),
  });
}

export function bytes(length: number): Codec<Uint8Array, 'plain'> {
  requireLength('bytes', length);
  const expected = `a Uint8Array of ${length} bytes`;
  let zeros: Uint8Array | undefined;
  return defineCodec(['bytes', length], {
    maxBytes: length,
    // Made when first needed, so that reading a catalog allocates nothing large.
    get initial() {
      zeros ??= new Uint8Array(length);
      return zeros;
    },
    store: (value, where) =>
      value instanceof Uint8Array && value.length === length ? copy(value) : misfit(where, expected, value),
    load: copy,
    write: (writer, value: Uint8Array) => writer.raw(value),
    read: (reader) => copy(reader.raw(length)),
  });
}
