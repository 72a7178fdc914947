const LARGEST_FINITE = 0x7bff;

function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 ? rounded - (rounded & 1) : rounded;
}

/** Straight from float64: going through float32 would round twice. */
export function toHalf(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const size = Math.abs(value);
  if (size >= 65504) return sign | (size === Infinity ? 0x7c00 : LARGEST_FINITE);
  const steps = size * 2 ** 14;
  const exponent = steps < 1 ? 0 : 31 - Math.clz32(steps);
  // The leading one of a normal number lands on the exponent's lowest bit, and so does a carry from rounding.
  return sign | ((exponent << 10) + roundToEven((steps * 1024) / (1 << exponent)));
}

export function fromHalf(code: number): number {
  const exponent = (code >> 10) & 31;
  const fraction = code & 1023;
  const finite = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  const size = exponent < 31 ? finite : fraction === 0 ? Infinity : NaN;
  return code & 0x8000 ? -size : size;
}
