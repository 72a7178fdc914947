/** Numbers in [0, 1) that the seed alone decides: a Weyl sequence through a 32-bit mixer. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed ^ (seed / 2 ** 32), 0x2c1b3c6d);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const once = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
    return ((twice ^ (twice >>> 16)) >>> 0) / 2 ** 32;
  };
}
