import { WireError } from '../wire/errors.ts';
import { decodeUtf8, encodeUtf8 } from '../wire/utf8.ts';
import { type Codec, type CodecBehaviour, type CodecSpec, defineCodec } from './codec.ts';
import { misfit, requireArgument } from './errors.ts';

const LONGEST = 2 ** 24;
const LONE_SURROGATE = /\p{Cs}/u;

function requireLength(factory: string, length: number): void {
  const holds = Number.isInteger(length) && length > 0 && length <= LONGEST;
  requireArgument(holds, factory, `the length must be a whole number from 1 to ${LONGEST}, not ${length}`);
}

export interface TextCodec<Trait = 'plain' | 'interned'> extends Codec<string, Trait> {
  /** Cuts a text that is too long between characters, and repairs a broken character, where the plain codec throws. */
  saturate(): Codec<string, Trait>;
}

function isAscii(text: string): boolean {
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) > 127) return false;
  return true;
}

const fits = (text: string, maxBytes: number): boolean =>
  text.length <= maxBytes && (isAscii(text) || (!LONE_SURROGATE.test(text) && encodeUtf8(text).length <= maxBytes));

let characters: Intl.Segmenter | undefined;

/** A character is what a reader takes for one, such as a flag, or a letter with its accents. */
function cutToFit(given: string, maxBytes: number): string {
  if (fits(given, maxBytes)) return given;
  // Where a character ends depends on one code point more. Encoding repairs a lone surrogate.
  const bytes = encodeUtf8(given.slice(0, maxBytes + 2));
  const text = decodeUtf8(bytes);
  if (bytes.length <= maxBytes) return text;
  let end = maxBytes;
  while (bytes[end] >> 6 === 0b10) end--;
  const { length } = decodeUtf8(bytes.subarray(0, end));
  characters ??= Intl.Segmenter && new Intl.Segmenter();
  return text.slice(0, characters?.segment(text).containing(length)?.index ?? length);
}

function textCodec<Trait>(
  kind: string,
  maxBytes: number,
  wire: Pick<CodecBehaviour, 'maxBytes' | 'write' | 'read'>,
): TextCodec<Trait> {
  requireLength(kind, maxBytes);
  const spec: CodecSpec = [kind, maxBytes];
  const expected = `well-formed text of at most ${maxBytes} UTF-8 bytes`;
  const cutting: CodecBehaviour = {
    ...wire,
    initial: '',
    saturating: true,
    store: (value, where) => (typeof value === 'string' ? cutToFit(value, maxBytes) : misfit(where, 'text', value)),
    // The text may be stored in a longer codec.
    write: (writer, value: string, context) => wire.write(writer, cutToFit(value, maxBytes), context),
  };
  const store: CodecBehaviour['store'] = (value, where) =>
    typeof value === 'string' && fits(value, maxBytes) ? value : misfit(where, expected, value);
  const saturate = (): Codec<string, Trait> => defineCodec(['saturate', spec], cutting, { kind });
  return defineCodec(spec, { ...wire, initial: '', store }, { saturate });
}

export const str = (maxBytes: number): TextCodec<'plain'> =>
  textCodec('str', maxBytes, {
    maxBytes: maxBytes + 4,
    write: (writer, value: string) => writer.text(value),
    read: (reader) => reader.text(maxBytes),
  });

export const interned = (maxBytes: number): TextCodec<'interned'> =>
  textCodec('interned', maxBytes, {
    maxBytes: maxBytes + 10,
    write(writer, value: string, context) {
      if (!context.writeInterned?.(writer, value)) writer.u8(0).text(value);
    },
    read(reader, context) {
      const head = reader.varUInt();
      if (head === 0) return reader.text(maxBytes);
      if (!context.readInterned) throw new WireError('text must be inline here');
      return context.readInterned(reader, head);
    },
  });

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
