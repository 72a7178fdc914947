import { codec, Player } from 'shapewire';

/** Each codec, with a function that draws values from inside and outside its range. Positions suit a grid of ±100. */
export function codecSamples(random: () => number) {
  const real = (size) => () => (random() < 0.1 ? 0 : (random() * 2 - 1) * size);
  const whole = (low, high) => () => [low, high][Math.floor(random() * 6)] ?? low + Math.floor(random() * (high - low));
  const axes = (names, draw) => () => Object.fromEntries([...names].map((name) => [name, draw()]));
  const oneOf =
    (...choices) =>
    () =>
      choices[Math.floor(random() * choices.length)];
  const bytes = (length) => Uint8Array.from({ length }, whole(0, 255));
  const text = oneOf('', 'wolf', 'Zoë', '龍🐺', '\ufeffmark');

  return {
    bool: [codec.bool, oneOf(true, false)],
    bits: [codec.bits(11), whole(0, 2047)],
    enum: [codec.enum(['a', 'b', 'c'], 5), oneOf('a', 'b', 'c')],
    u8: [codec.u8, whole(0, 255)],
    u16: [codec.u16, whole(0, 65535)],
    u32: [codec.u32, whole(0, 2 ** 32 - 1)],
    i8: [codec.i8, whole(-128, 127)],
    i16: [codec.i16, whole(-32768, 32767)],
    i32: [codec.i32, whole(-(2 ** 31), 2 ** 31 - 1)],
    varUInt: [codec.varUInt, whole(0, 2 ** 32 - 1)],
    varInt: [codec.varInt, whole(-(2 ** 31), 2 ** 31 - 1)],
    saturated: [codec.i8.saturate(), whole(-300, 300)],
    saturatedWide: [codec.varUInt.saturate(), whole(-(2 ** 32), 2 ** 34)],
    saturatedBits: [codec.bits(3).saturate(), whole(-3, 12)],
    f16: [codec.f16, real(70_000)],
    f32: [codec.f32, real(1e9)],
    f64: [codec.f64, real(1e9)],
    quant: [codec.quant(-5, 9, 32), real(12)],
    quantize: [codec.quantize(-0.1, 0.7, 24), real(1)],
    unorm: [codec.unorm(32), real(1.2)],
    snorm: [codec.snorm(24), real(1.2)],
    angle: [codec.angle(32), real(20)],
    quantizeAngle: [codec.quantizeAngle(16), real(1000)],
    vec2: [codec.vec2(0.5, 8), axes('xy', real(80))],
    vec3: [codec.vec3(0.01, 32), axes('xyz', real(3e7))],
    vector2: [codec.vector2(codec.bits(5)), axes('xy', whole(0, 31))],
    vector3: [codec.vector3(codec.f32), axes('xyz', real(1e6))],
    pos2: [codec.pos2, axes('xy', real(120))],
    pos3: [codec.pos3, axes('xyz', real(120))],
    quat3: [codec.quat3, axes('xyzw', real(1))],
    tickLo: [codec.tickLo, whole(0, 1)],
    entityRef: [codec.entityRef, () => null],
    ref: [codec.ref(Player), () => null],
    str: [codec.str(16), text],
    interned: [codec.interned(16), text],
    cutText: [codec.str(7).saturate(), text],
    blob: [codec.blob(4), () => bytes(whole(0, 4)())],
    bytes: [codec.bytes(3), () => bytes(3)],
    list: [codec.list(codec.snorm(8), 1, 3), () => Array.from({ length: whole(1, 3)() }, real(1))],
    struct: [
      codec.struct({ a: codec.bool, b: codec.interned(16), c: codec.bits(9), d: codec.pos2 }),
      () => ({ a: random() < 0.5, b: text(), c: whole(0, 511)(), d: axes('xy', real(90))() }),
    ],
    union: [
      codec.union('is', { none: {}, lamp: { on: codec.bool }, sign: { words: codec.interned(16), on: codec.bits(3) } }),
      () => oneOf({ is: 'none' }, { is: 'lamp', on: random() < 0.5 }, { is: 'sign', words: text(), on: 5 })(),
    ],
    optional: [codec.optional(codec.bool), oneOf(undefined, true, false)],
    nullable: [codec.nullable(codec.pos2), oneOf(null, { x: 1.23, y: -4.56 })],
  };
}
