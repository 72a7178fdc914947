import { numbersFrom } from '../codec/blend.ts';
import { type Codec, type CodecContext, loadValue, readValue, writeValue } from '../codec/codec.ts';
import type { Lane } from '../codec/lane.ts';
import { quant, type Width } from '../codec/numbers.ts';
import { isRotation } from '../codec/rotation.ts';
import { laneOf } from '../codec/vectors.ts';
import { codeSource, END_PACK_SOURCE, LANE_LOCALS, writeSource } from '../replication/encode/lane-source.ts';
import type { WithHandles } from '../shape/types.ts';
import { ByteReader } from '../wire/reader.ts';
import { ByteWriter } from '../wire/writer.ts';
import { compile, lines, Source } from '../world/source.ts';

/** What some codecs take from their room. */
export interface CodecSetting {
  /** For `pos2` and `pos3`. */
  grid?: { min: number; max: number; bits?: Width };
  /** For `tickLo`. */
  tick?: number;
}

type WithNetIds<Value> = WithHandles<Value, { readonly netId: number }>;

function contextFor({ grid, tick = 0 }: CodecSetting): CodecContext {
  const position = grid && (quant(grid.min, grid.max, grid.bits ?? 24).is.lane as Lane);
  return { tick, position, strict: false, netIdOf: (entity) => (entity as { netId?: number } | undefined)?.netId };
}

type LaneEncoder = (numbers: readonly number[], writer: ByteWriter) => void;
const compiled = new WeakMap<Lane, LaneEncoder>();

/** The source text that a room's encoder has for this lane, compiled by itself. */
function encoderFor(lane: Lane): LaneEncoder {
  let encoder = compiled.get(lane);
  if (encoder) return encoder;
  const source = new Source();
  const code = codeSource(source, lane, 'value');
  const write =
    lane.form === 'float'
      ? `w.f${lane.bits}(code);`
      : `w.reserve(5); b = w.bytes; p = w.at; ${writeSource(lane, 'code')} w.at = p;`;
  const body = [
    LANE_LOCALS,
    `for (const value of numbers) { const code = ${code}; ${write} }`,
    `w.reserve(1); b = w.bytes; p = w.at; ${END_PACK_SOURCE} w.at = p;`,
  ];
  encoder = compile<LaneEncoder>(source.finish('lane', `return (numbers, w) => { ${lines(body, String)} };`));
  compiled.set(lane, encoder);
  return encoder;
}

/** A value's bytes, from the same code as a room runs. An entity is given as `{ netId }`. */
export function encode<Value>(
  codec: Codec<Value>,
  value: NoInfer<WithNetIds<Value>>,
  setting: CodecSetting = {},
): Uint8Array {
  const context = contextFor(setting);
  const stored = codec.is.store(value, `codec.${codec}`, context);
  const writer = new ByteWriter();
  if (codec.is.lane && !isRotation(codec))
    encoderFor(laneOf(codec, context.position))(numbersFrom(codec, stored), writer);
  else writeValue(writer, codec, stored, context);
  return writer.take();
}

/** The value that a client reads from these bytes. An entity reads as `{ netId }`. */
export function decode<Value>(codec: Codec<Value>, bytes: Uint8Array, setting: CodecSetting = {}): WithNetIds<Value> {
  const reader = new ByteReader(bytes);
  const stored = readValue(reader, codec, contextFor(setting));
  reader.end();
  return loadValue(codec, stored, (netId) => ({ netId })) as WithNetIds<Value>;
}
