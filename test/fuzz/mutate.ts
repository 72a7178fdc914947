import type { Random } from './random.ts';

const ODD_BYTES = [
  [0],
  [1],
  [0x7f],
  [0x80],
  [0xff],
  [0x80, 0x94, 0xeb, 0xdc, 0x03], // a billion
  [0xff, 0xff, 0xff, 0xff, 0x0f],
  [0xff, 0xff, 0xff, 0xff, 0x7f],
  [0xff, 0xff, 0xff, 0x01], // the provisional slot
  [0xc0, 0x7f], // the top of a NaN
  [0x80, 0x7f], // the top of an infinity
  [0xf0, 0x7f],
  [0x00, 0x7c],
  [0xed, 0xa0, 0x80], // half of a surrogate pair
];

/** One to four edits, none of them in the first `kept` bytes. */
export function mutateBytes(random: Random, original: Uint8Array, corpus: readonly Uint8Array[], kept = 0) {
  const bytes = [...original];
  const place = () => kept + random.below(Math.max(0, bytes.length - kept));
  const piece = (of: ArrayLike<number>, at = random.below(of.length)) =>
    Array.from(of).slice(at, at + 1 + random.below(24));
  const overwrite = (added: ArrayLike<number>) => bytes.splice(place(), added.length, ...Array.from(added));
  const edits = [
    () => (bytes[place()] ^= 1 << random.below(8)),
    () => (bytes[place()] += random.pick([-2, -1, 1, 2])),
    () => overwrite(random.bytes(1)),
    () => overwrite([random.below(16)]),
    () => overwrite(random.pick(ODD_BYTES)),
    () => bytes.splice(place(), 1, ...random.pick(ODD_BYTES)),
    () => bytes.splice(place(), 1 + random.below(4)),
    () => bytes.splice(place()),
    () => bytes.splice(place(), 0, ...piece(bytes)),
    () => bytes.splice(place(), 0, ...piece(random.pick(corpus))),
    // These two leave all that came before intact, so that it has to be taken back.
    () => bytes.push(...random.bytes(1 + random.below(3))),
    () => bytes.push(...random.pick(corpus).subarray(kept + random.below(2))),
  ];
  for (let left = random.pick([1, 1, 1, 2, 2, 4]); left > 0; left--) random.pick(edits)();
  return Uint8Array.from(bytes);
}

/** Noise after the first `kept` bytes of a real packet. Small numbers name things that exist, so some is of those. */
export function noise(random: Random, original: Uint8Array, kept: number) {
  const bytes = random.bytes(kept + random.below(random.chance(0.01) ? 20_000 : 40));
  const made = random.chance(0.5) ? bytes : bytes.map((byte) => byte % 12);
  made.set(original.subarray(0, kept));
  return made;
}

const ODD_VALUES = [
  ...[null, true, 0, -1, 0.5, 1, 8, 24, 255, 2 ** 24, 2 ** 32, 1e308, 1e-308],
  ...['', '__proto__', 'constructor', '$row', 'netId', 'owner', 'enter', 'input', 'struct', 'pos2', 'saturate'],
  ...[[], {}, [[]], ['struct', []], ['bytes', 2 ** 24], ['blob', 2 ** 24], ['pos3'], ['quat3'], ['vel2']],
  ['optional', { spec: ['u8'], is: {} }],
  { max: 1e9 },
  { max: 4, key: ['quat3'] },
  { tolerance: 1, maxAge: 1e300 },
];

const WRAPPERS = [
  (inner) => ['list', inner, 255, 255],
  (inner) => ['list', inner, 0, 255],
  (inner) => ['optional', inner],
  (inner) => ['struct', [['a', inner]]],
  (inner) => ['saturate', inner],
  (inner) => ['union', 'is', [['a', inner]]],
  (inner) => ['union', 'is', [['a', ['struct', [['b', inner]]]]]],
];

/** Every place in a JSON value, as its holder and its key. */
function placesIn(holder, found = []) {
  for (const key of Object.keys(holder)) {
    found.push([holder, key]);
    if (typeof holder[key] === 'object' && holder[key] !== null) placesIn(holder[key], found);
  }
  return found;
}

/** Keeps a control packet valid JSON, and spoils what it says. */
export function mutateJson(random: Random, packet: Uint8Array) {
  const root = JSON.parse(Buffer.from(packet.subarray(1)).toString());
  const places = placesIn(root);
  const codecs = places.filter(([, key]) => key === 'codec');
  for (let left = 1 + random.below(3); left > 0; left--) {
    const [holder, key] = random.pick(places);
    const [other, otherKey] = random.pick(places);
    const choice = random.below(codecs.length > 0 ? 6 : 4);
    if (choice === 0) holder[key] = structuredClone(random.pick(ODD_VALUES));
    else if (choice === 1) holder[key] = structuredClone(other[otherKey]);
    else if (choice === 2) delete holder[key];
    else if (choice === 3) holder[key] = typeof holder[key] === 'boolean' ? !holder[key] : random.below(40);
    else {
      const [field] = random.pick(codecs);
      const members = [random.pick(codecs)[0], ...ODD_VALUES.map((value) => ({ [random.pick(FIELD_KEYS)]: value }))];
      if (choice === 4) Object.assign(field, structuredClone(random.pick(members)), { name: field.name });
      else
        for (let deep = random.pick([1, 3, 14, 40]); deep > 0; deep--) field.codec = random.pick(WRAPPERS)(field.codec);
    }
  }
  return Uint8Array.from([packet[0], ...Buffer.from(JSON.stringify(root))]);
}

const FIELD_KEYS = ['codec', 'codec', 'collection', 'motion', 'unreliable', 'audience', 'group', 'teleport'];
