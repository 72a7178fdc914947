// Generated from game.ts: see generated.test.ts.
/** @import { FieldLayout } from '../../../src/protocol/layout.ts' */
/** @import { MotionLayout } from '../../../src/protocol/segments.ts' */
/** @import { PathFitter } from '../../../src/replication/encode/path-fitter.ts' */
/** @import { EncoderCode, Encoding } from '../../../src/replication/encode/sink.ts' */
/** @import { TickBuffer } from '../../../src/replication/encode/tick-buffer.ts' */
/** @import { Collection } from '../../../src/world/collections.ts' */
/** @import { Rows } from '../../../src/world/rows.ts' */

/**
 * @param {PathFitter} fitter$0
 * @param {FieldLayout} cargoLayout$1
 * @param {typeof import('../../../src/protocol/edits.ts').writeEdits} writeEdits$2
 * @param {typeof import('../../../src/protocol/edits.ts').writeWhole} writeWhole$3
 * @param {MotionLayout} motion$4
 * @param {typeof import('../../../src/protocol/segment-records.ts').writeSegment} writeSegment$5
 * @param {typeof import('../../../src/codec/half.ts').toHalf} toHalf$6
 * @param {typeof import('../../../src/protocol/segment-records.ts').writeSegmentChange} writeSegmentChange$7
 * @returns {EncoderCode}
 */
export default function compiled(
  fitter$0,
  cargoLayout$1,
  writeEdits$2,
  writeWhole$3,
  motion$4,
  writeSegment$5,
  toHalf$6,
  writeSegmentChange$7,
) {
  /** @param {Rows} t @param {number} r @param {Encoding} out @param {TickBuffer} w @param {number} mask @param {boolean} inStep @param {Float64Array} tally */
  function write0(t, r, out, w, mask, inStep, tally) {
    const { numbers, ints, objects } = t,
      { tick, seconds } = out;
    let q = 0,
      z = 0,
      far = false,
      b,
      p = 0,
      pack = 0,
      packed = 0;
    const masked = r & 4194303,
      i = masked * 68,
      k = masked * 34,
      o = masked * 1;
    const room = 21;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 4) !== 0) {
      pack |= ints[i + 35] << packed;
      for (packed += 2; packed >= 8; packed -= 8) {
        b[p++] = pack;
        pack >>>= 8;
      }
    }
    if (packed > 0) b[p++] = pack;
    pack = packed = 0;
    if ((mask & 1) !== 0) {
      w.at = p;
      writeWhole$3(w, cargoLayout$1, /** @type {Collection} */ (objects[o + 0]), out.interning(ints[i + 1], true));
      w.reserve(room);
      b = w.bytes;
      p = w.at;
    }
    if ((mask & 2) !== 0) {
      z = ints[i + 32];
      b[p++] = z >> 0;
      b[p++] = z >> 8;
    }
    if ((mask & 8) !== 0) {
      w.at = p;
      writeSegment$5(w, motion$4, ints, i + 48, tick);
      w.reserve(room);
      b = w.bytes;
      p = w.at;
    }
    w.at = p;
  }
  /** @param {Rows} t @param {number} r @param {Encoding} out @param {TickBuffer} w @param {number} mask @param {boolean} inStep @param {Float64Array} tally */
  function write1(t, r, out, w, mask, inStep, tally) {
    const { numbers, ints, objects } = t,
      { tick, seconds } = out;
    let q = 0,
      z = 0,
      far = false,
      b,
      p = 0,
      pack = 0,
      packed = 0;
    const masked = r & 4194303,
      i = masked * 68,
      k = masked * 34,
      o = masked * 1;
    const room = 6;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 1) !== 0) {
      z = ints[i + 30];
      b[p++] = z >> 0;
      b[p++] = z >> 8;
    }
    w.at = p;
  }
  /** @param {Rows} t @param {number} r @param {Encoding} out @param {TickBuffer} w @param {number} mask @param {boolean} inStep @param {Float64Array} tally */
  function write2(t, r, out, w, mask, inStep, tally) {
    const { numbers, ints, objects } = t,
      { tick, seconds } = out;
    let q = 0,
      z = 0,
      far = false,
      b,
      p = 0,
      pack = 0,
      packed = 0;
    const masked = r & 4194303,
      i = masked * 68,
      k = masked * 34,
      o = masked * 1;
    const room = 6;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 1) !== 0) {
      w.at = p;
      w.f32(numbers[k + 18]);
      w.reserve(room);
      b = w.bytes;
      p = w.at;
    }
    w.at = p;
  }
  /** @param {Rows} t @param {number} r @param {Encoding} out @param {TickBuffer} w @param {number} mask @param {boolean} inStep @param {Float64Array} tally */
  function write3(t, r, out, w, mask, inStep, tally) {
    const { numbers, ints, objects } = t,
      { tick, seconds } = out;
    let q = 0,
      z = 0,
      far = false,
      b,
      p = 0,
      pack = 0,
      packed = 0;
    const masked = r & 4194303,
      i = masked * 68,
      k = masked * 34,
      o = masked * 1;
    const room = 6;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 1) !== 0) {
      z = ints[i + 34];
      b[p++] = z >> 0;
    }
    w.at = p;
  }
  /** @param {Rows} t @param {number} r @param {Encoding} out */
  function prime(t, r, out) {
    const { numbers, ints, objects } = t,
      { tick, seconds } = out;
    let q = 0,
      z = 0,
      far = false,
      b,
      p = 0,
      pack = 0,
      packed = 0;
    const masked = r & 4194303,
      i = masked * 68,
      k = masked * 34,
      o = masked * 1;
    let keep = false;
    ints[i + 25] = tick;
    ints[i + 26] = tick;
    ints[i + 27] = tick;
    let clamps = 0,
      outOfBounds = 0;
    ints[i + 30] = toHalf$6(numbers[k + 1]);
    /** @type {Collection} */ (objects[o + 0]).$sent();
    ints[i + 31] = tick;
    ints[i + 32] =
      ((q = (numbers[k + 3] / 6.283185307179586) * 65536),
      ((q + (0.49999999999999994 - +(q < 0) * 0.9999999999999999)) << 16) >> 16);
    ints[i + 33] = 0;
    ints[i + 34] = ((q = numbers[k + 4]), q < 0 ? 0 : q > 255 ? 255 : q | 0);
    ints[i + 35] = ((q = numbers[k + 6]), q < 0 ? 0 : q > 3 ? 3 : q | 0);
    numbers[k + 18] = Math.fround(numbers[k + 8]);
    ints[i + 38] = 0;
    ints[i + 39] = 0;
    {
      let outside = false;
      const at0 =
          ((q = numbers[k + 10]),
          (far = q > 512),
          q > 511.99993896484375 ? ((outside ||= far), 511.99993896484375) : q >= -512 ? q : ((outside = true), -512)),
        at1 =
          ((q = numbers[k + 11]),
          (far = q > 512),
          q > 511.99993896484375 ? ((outside ||= far), 511.99993896484375) : q >= -512 ? q : ((outside = true), -512));
      outOfBounds += true && outside ? 1 : 0;
      const step = ((q = at0 - numbers[k + 21]), q * q) + ((q = at1 - numbers[k + 22]), q * q);
    }
    fitter$0.restart(numbers, k, ints, i, 0, out);
    ints[i + 46] = tick;
    if ((ints[i + 50] | ints[i + 51] | ints[i + 52] | ints[i + 53]) !== 0) keep = true;
    else ints[i + 46] = tick - 6;
    out.stats.clamps += clamps;
    out.stats.outOfBounds += outOfBounds;
    ints[i + 64] = tick - 6;
    ints[i + 65] = tick - 6;
    ints[i + 66] = tick - 6;
    return keep;
  }
  return {
    drain(t, out, sink, tally) {
      const { numbers, ints, objects } = t,
        { tick, seconds } = out;
      let q = 0,
        z = 0,
        far = false,
        b,
        p = 0,
        pack = 0,
        packed = 0;
      const { records, unreliable, journal } = sink;
      let bytes = 0;
      let clamps = 0,
        outOfBounds = 0;
      const { dirty } = t;
      let kept = 0;
      for (let n = 0, count = t.dirtyCount; n < count; n++) {
        const r = dirty[n];
        const masked = r & 4194303,
          i = masked * 68,
          k = masked * 34,
          o = masked * 1;
        const slot = ints[i + 1],
          d0 = ints[i + 0];
        let keep = false;
        if ((d0 & 6) === 0) {
          let m0 = 0;
          if ((d0 & 64) !== 0 && /** @type {Collection} */ (objects[o + 0]).$edits?.length !== 0) {
            ints[i + 31] = tick;
            m0 |= 1;
          }
          let e2_0 = 0;
          if ((d0 & 128) !== 0 || ints[i + 33] !== 0) {
            const differs = !Object.is(
              ((q = (numbers[k + 3] / 6.283185307179586) * 65536),
              ((q + (0.49999999999999994 - +(q < 0) * 0.9999999999999999)) << 16) >> 16),
              ints[i + 32],
            );
            if (
              differs &&
              (!((q = (numbers[k + 3] / 6.283185307179586) * 65536 - ints[i + 32]),
              Math.abs(q - Math.round(q / 65536) * 65536) <= 364.0888888888889) ||
                ints[i + 5] === tick ||
                out.settlesAll)
            ) {
              m0 |= 2;
            } else {
              z = ints[i + 33] = differs ? ((d0 & 128) !== 0 ? ints[i + 33] & 65535 : ints[i + 33] + 65536) + 1 : 0;
              if (differs && (z >= 327680 || ((z & 65535) + 1) * seconds > 1)) m0 |= 2;
              else if (differs) keep = true;
            }
          }
          if ((d0 & 512) !== 0) {
            {
              const code = ((q = numbers[k + 6]), q < 0 ? 0 : q > 3 ? 3 : q | 0);
              if (code !== ints[i + 35]) {
                ints[i + 35] = code;
                m0 |= 4;
              }
            }
          }
          motion: {
            const rested = (tick - ints[i + 46]) | 0,
              settles = rested === 5,
              hasSettled = rested > 5;
            if (!((d0 & 2048) !== 0) && hasSettled) break motion;
            let outside = false;
            const at0 =
                ((q = numbers[k + 10]),
                (far = q > 512),
                q > 511.99993896484375
                  ? ((outside ||= far), 511.99993896484375)
                  : q >= -512
                    ? q
                    : ((outside = true), -512)),
              at1 =
                ((q = numbers[k + 11]),
                (far = q > 512),
                q > 511.99993896484375
                  ? ((outside ||= far), 511.99993896484375)
                  : q >= -512
                    ? q
                    : ((outside = true), -512));
            outOfBounds += (d0 & 2048) !== 0 && outside ? 1 : 0;
            const step = ((q = at0 - numbers[k + 21]), q * q) + ((q = at1 - numbers[k + 22]), q * q);
            const age = (tick - ints[i + 54]) | 0,
              stepped = step !== 0;
            let cause = -1;
            if (
              (((q = 30 * seconds + 0.00008631674575031098), step > q * q) &&
                (ints[i + 18] === tick || !out.isOwned(slot))) ||
              ((d0 & 16) !== 0 && out.isTeleported(slot))
            )
              cause = 3;
            else if (ints[i + 18] === tick && out.isOwned(slot)) cause = 4;
            else if (
              ((ints[i + 47] & 4) === 0
                ? ((q = at0 - (-512 + (ints[i + 48] + ints[i + 50] * (5.792618751480197 * age)) * 0.00006103515625)),
                  q * q) +
                  ((q = at1 - (-512 + (ints[i + 49] + ints[i + 51] * (5.792618751480197 * age)) * 0.00006103515625)),
                  q * q)
                : ((q =
                    at0 -
                    (-512 +
                      (ints[i + 48] + (ints[i + 50] + (ints[i + 52] * age) / 64) * (5.792618751480197 * age)) *
                        0.00006103515625)),
                  q * q) +
                  ((q =
                    at1 -
                    (-512 +
                      (ints[i + 49] + (ints[i + 51] + (ints[i + 53] * age) / 64) * (5.792618751480197 * age)) *
                        0.00006103515625)),
                  q * q)) > 0.0025000000000000005
            )
              cause = 1;
            else if (!stepped && settles) cause = 4;
            else if (age >= 100) cause = 2;
            if (cause >= 0) {
              const moving = (ints[i + 50] | ints[i + 51] | ints[i + 52] | ints[i + 53]) !== 0;
              if (cause === 2 && !moving) cause = -1;
            }
            if (cause < 0) {
              numbers[k + 21] = at0;
              numbers[k + 22] = at1;
            } else if (fitter$0.restart(numbers, k, ints, i, cause, out)) m0 |= 8;
            if (cause === 3 || stepped) {
              ints[i + 46] = tick;
              keep = true;
            } else if (!settles && !hasSettled) keep = true;
          }
          if ((m0 & 2) !== 0) {
            {
              const code =
                ((q = (numbers[k + 3] / 6.283185307179586) * 65536),
                ((q + (0.49999999999999994 - +(q < 0) * 0.9999999999999999)) << 16) >> 16);
              e2_0 = ((code - ints[i + 32]) << 16) >> 16;
              ints[i + 32] = code;
            }
            ints[i + 33] = 0;
          }
          let m1 = 0;
          if ((d0 & 32) !== 0) {
            {
              const code = toHalf$6(numbers[k + 1]);
              if (code !== ints[i + 30]) {
                ints[i + 30] = code;
                m1 |= 1;
              }
            }
          }
          let settles1 = false;
          if (m1 !== 0) {
            m1 = 1;
            ints[i + 64] = tick;
            keep = true;
            settles1 = out.settlesAll;
          } else if ((z = (tick - ints[i + 64]) | 0) === 5) settles1 = true;
          else if (z >= 0 && z < 5) {
            keep = true;
            settles1 = out.settlesAll;
          }
          let m2 = 0;
          if ((d0 & 1024) !== 0 || ints[i + 38] !== 0) {
            const differs = !Object.is(Math.fround(numbers[k + 8]), numbers[k + 18]);
            if (
              differs &&
              (!(((q = numbers[k + 8] - numbers[k + 18]), q * q) <= 0.010000000000000002) ||
                ints[i + 14] === tick ||
                out.settlesAll)
            ) {
              m2 |= 1;
              z = tick << 12;
              ints[i + 39] = (z - ints[i + 39] - 1) >>> 12 === 0 ? z | 4095 : z;
            } else {
              let runs = false;
              if ((d0 & 1024) !== 0) {
                z = ((tick << 12) - (ints[i + 39] & -4096)) >>> 12 > 5 ? 0 : ints[i + 39] & 4095;
                q = Math.fround(numbers[k + 8]) - (ints[i + 38] !== 0 ? numbers[k + 20] : numbers[k + 18]);
                numbers[k + 20] = Math.fround(numbers[k + 8]);
                if (q !== 0) {
                  const was = (z >> 0) & 15,
                    way = q < 0 ? 8 : 0;
                  const count = was === 0 ? 2 : was === 15 ? 1 : (was & 8) !== way ? 4 : Math.max(1, (was & 7) - 1);
                  z ^= (was ^ (way | count)) << 0;
                  if (count === 1) runs = true;
                }
                ints[i + 39] = (tick << 12) | z;
              }
              z = ints[i + 38] = differs ? ((d0 & 1024) !== 0 ? ints[i + 38] & 65535 : ints[i + 38] + 65536) + 1 : 0;
              if (differs && (runs || z >= 327680 || ((z & 65535) + 1) * seconds > 1)) m2 |= 1;
              else if (differs) keep = true;
            }
          }
          let settles2 = false;
          if (m2 !== 0) {
            m2 = 1;
            ints[i + 65] = tick;
            keep = true;
            settles2 = out.settlesAll;
          } else if ((z = (tick - ints[i + 65]) | 0) === 5) settles2 = true;
          else if (z >= 0 && z < 5) {
            keep = true;
            settles2 = out.settlesAll;
          }
          if ((m2 & 1) !== 0) {
            {
              const code = Math.fround(numbers[k + 8]);
              numbers[k + 18] = code;
            }
            ints[i + 38] = 0;
          }
          let m3 = 0;
          if ((d0 & 256) !== 0) {
            {
              const code = ((q = numbers[k + 4]), q < 0 ? 0 : q > 255 ? 255 : q | 0);
              if (code !== ints[i + 34]) {
                ints[i + 34] = code;
                m3 |= 1;
              }
            }
          }
          let settles3 = false;
          if (m3 !== 0) {
            m3 = 1;
            ints[i + 66] = tick;
            keep = true;
            settles3 = out.settlesAll;
          } else if ((z = (tick - ints[i + 66]) | 0) === 5) settles3 = true;
          else if (z >= 0 && z < 5) {
            keep = true;
            settles3 = out.settlesAll;
          }
          const reroutes =
            (d0 & 24) !== 0 ||
            ((d0 & 2048) !== 0 &&
              (((q = numbers[k + 10]),
              Math.abs(((q >= -512 ? (q <= 512 ? q : 512) : -512) - -512) * 0.0625 - ints[i + 28] - 0.5) > 0.5625) ||
                ((q = numbers[k + 11]),
                Math.abs(((q >= -512 ? (q <= 512 ? q : 512) : -512) - -512) * 0.0625 - ints[i + 29] - 0.5) > 0.5625)));
          const route = reroutes ? -1 : ints[i + 24];
          if (m0 !== 0 || settles1 || settles2) {
            ints[i + 25] = tick;
            const w = records.to(route),
              start = w.at;
            if (m0 !== 0) {
              const room = 21;
              w.change(slot, m0, room);
              const body = w.at;
              b = w.bytes;
              p = w.at;
              if ((m0 & 4) !== 0) {
                pack |= ints[i + 35] << packed;
                for (packed += 2; packed >= 8; packed -= 8) {
                  b[p++] = pack;
                  pack >>>= 8;
                }
              }
              if (packed > 0) b[p++] = pack;
              pack = packed = 0;
              if ((m0 & 1) !== 0) {
                w.at = p;
                writeEdits$2(
                  w,
                  cargoLayout$1,
                  /** @type {Collection} */ (objects[o + 0]),
                  out.interning(ints[i + 1], true),
                );
                w.reserve(room);
                b = w.bytes;
                p = w.at;
              }
              if ((m0 & 2) !== 0) {
                z = (e2_0 << 1) ^ (e2_0 >> 31);
                do {
                  const rest = z >>> 7;
                  b[p++] = z | (rest === 0 ? 0 : 128);
                  z = rest;
                } while (z !== 0);
              }
              if ((m0 & 8) !== 0) {
                w.at = p;
                writeSegmentChange$7(w, motion$4, ints, i + 48, fitter$0);
                w.reserve(room);
                b = w.bytes;
                p = w.at;
              }
              w.at = p;
              if (journal !== null) journal.note(slot, 3, 0, m0, w, body);
            }
            if (settles1) {
              w.section(slot, 4, 1, 1);
              const body = w.at;
              write1(t, r, out, w, 1, true, tally);
              if (journal !== null) journal.note(slot, 4, 1, 1, w, body);
            }
            if (settles2) {
              w.section(slot, 4, 2, 1);
              const body = w.at;
              write2(t, r, out, w, 1, true, tally);
              if (journal !== null) journal.note(slot, 4, 2, 1, w, body);
            }
            bytes += w.at - start;
          }
          if (route === -1) {
            const owner = reroutes ? sink.reroute(slot, (d0 & 8) !== 0) : sink.shareOwned(slot);
            if (owner !== -1) {
              const start = records.at,
                unreliableStart = unreliable.at;
              {
                const mask =
                  (m0 & 0) |
                  (ints[i + 4] === tick ? 1 : 0) |
                  (ints[i + 5] === tick ? 2 : 0) |
                  (ints[i + 10] === tick ? 4 : 0) |
                  (ints[i + 18] === tick ? 8 : 0);
                if (mask !== 0) {
                  records.to(owner).section(slot, 4, 0, mask);
                  write0(t, r, out, records.to(owner), mask, true, tally);
                }
              }
              if (m1 !== 0) {
                unreliable.to(owner).varUInt(2).varUInt(slot).varUInt(out.generationAt(slot));
                write1(t, r, out, unreliable, -1, false, tally);
                sink.sealUnreliable(slot);
              }
              if (settles1) {
                records.to(owner).section(slot, 4, 1, 1);
                write1(t, r, out, records.to(owner), 1, true, tally);
              }
              {
                const mask = (m2 & 0) | (ints[i + 14] === tick ? 1 : 0);
                if (mask !== 0) {
                  records.to(owner).section(slot, 4, 2, mask);
                  write2(t, r, out, records.to(owner), mask, true, tally);
                }
              }
              if (m3 !== 0) {
                unreliable.to(owner).varUInt(4).varUInt(slot).varUInt(out.generationAt(slot));
                write3(t, r, out, unreliable, -1, false, tally);
                sink.sealUnreliable(slot);
              }
              if (settles3) {
                records.to(owner).section(slot, 4, 3, 1);
                write3(t, r, out, records.to(owner), 1, true, tally);
              }
              if (journal !== null) journal.noteOwners(slot, start, unreliableStart);
            }
            if (settles3 && sink.teamFields.wantsChanges(slot)) {
              ints[i + 26] = tick;
              const w = records.to(-1),
                start = w.at;
              if (settles3) {
                w.section(slot, 4, 3, 1);
                write3(t, r, out, w, 1, true, tally);
              }
              bytes += w.at - start;
              sink.teamFields.share(slot, w);
            }
            if (m3 !== 0 && sink.teamFields.wantsChanges(slot)) {
              ints[i + 26] = tick;
              const w = unreliable.to(-1),
                start = w.at;
              w.varUInt(4).varUInt(slot).varUInt(out.generationAt(slot));
              write3(t, r, out, w, -1, false, tally);
              bytes += w.at - start;
              sink.teamFields.share(slot, w);
            }
          }
          if (m1 !== 0) {
            ints[i + 25] = tick;
            const w = unreliable.to(-1),
              start = w.at;
            w.varUInt(2).varUInt(slot).varUInt(out.generationAt(slot));
            const body = w.at;
            write1(t, r, out, w, -1, false, tally);
            if (journal !== null) journal.note(slot, 4, 1, 1, w, body);
            sink.shareUnreliable(slot);
            bytes += w.at - start;
          }
          if (m2 !== 0) {
            ints[i + 25] = tick;
            const w = unreliable.to(-1),
              start = w.at;
            w.varUInt(3).varUInt(slot).varUInt(out.generationAt(slot));
            const body = w.at;
            write2(t, r, out, w, -1, false, tally);
            if (journal !== null) journal.note(slot, 4, 2, 1, w, body);
            sink.shareUnreliable(slot);
            bytes += w.at - start;
          }
          if ((d0 & 64) !== 0) /** @type {Collection} */ (objects[o + 0]).$sent();
        } else if ((d0 & 4) === 0) {
          keep = prime(t, r, out);
          sink.arrive(slot);
        }
        if (keep) {
          ints[i + 0] = 1;
          dirty[kept++] = r;
        } else ints[i + 0] = 0;
      }
      t.keepListed(kept);
      out.stats.clamps += clamps;
      out.stats.outOfBounds += outOfBounds;
      return bytes;
    },
    enter(t, r, out, w, asOwner, tally) {
      write0(t, r, out, w, -1, false, tally);
      write1(t, r, out, w, -1, false, tally);
      write2(t, r, out, w, -1, false, tally);
      if (asOwner) {
        write3(t, r, out, w, -1, false, tally);
      }
    },
    refresh(t, r, out, w, asOwner, since, tally) {
      const { ints } = t,
        i = r * 68,
        slot = ints[i + 1];
      {
        const mask =
          ((asOwner ? ((ints[i + 4] - since) | 0) > 0 : ((ints[i + 31] - since) | 0) > 0) ? 1 : 0) |
          ((asOwner ? ((ints[i + 5] - since) | 0) > 0 : true) ? 2 : 0) |
          ((asOwner ? ((ints[i + 10] - since) | 0) > 0 : true) ? 4 : 0) |
          ((asOwner ? ((ints[i + 18] - since) | 0) > 0 : true) ? 8 : 0);
        if (mask !== 0) {
          w.section(slot, 4, 0, mask);
          write0(t, r, out, w, mask, false, tally);
        }
      }
      {
        const mask = true ? 1 : 0;
        if (mask !== 0) {
          w.section(slot, 4, 1, mask);
          write1(t, r, out, w, mask, false, tally);
        }
      }
      {
        const mask = (asOwner ? ((ints[i + 14] - since) | 0) > 0 : true) ? 1 : 0;
        if (mask !== 0) {
          w.section(slot, 4, 2, mask);
          write2(t, r, out, w, mask, false, tally);
        }
      }
      if (asOwner) {
        {
          const mask = true ? 1 : 0;
          if (mask !== 0) {
            w.section(slot, 4, 3, mask);
            write3(t, r, out, w, mask, false, tally);
          }
        }
      }
    },
    end(t, r, out, w, tally) {
      const { numbers, ints, objects } = t,
        { tick, seconds } = out;
      let q = 0,
        z = 0,
        far = false,
        b,
        p = 0,
        pack = 0,
        packed = 0;
      const masked = r & 4194303,
        i = masked * 68,
        k = masked * 34,
        o = masked * 1;
      let clamps = 0,
        outOfBounds = 0;
      const slot = ints[i + 1],
        d0 = ints[i + 0];
      let m0 = 0;
      let e2_0 = 0;
      if ((d0 & 128) !== 0) {
        {
          const code =
            ((q = (numbers[k + 3] / 6.283185307179586) * 65536),
            ((q + (0.49999999999999994 - +(q < 0) * 0.9999999999999999)) << 16) >> 16);
          if (code !== ints[i + 32]) {
            e2_0 = ((code - ints[i + 32]) << 16) >> 16;
            ints[i + 32] = code;
            m0 |= 2;
          }
        }
      }
      if ((d0 & 2048) !== 0) {
        let outside = false;
        const at0 =
            ((q = numbers[k + 10]),
            (far = q > 512),
            q > 511.99993896484375
              ? ((outside ||= far), 511.99993896484375)
              : q >= -512
                ? q
                : ((outside = true), -512)),
          at1 =
            ((q = numbers[k + 11]),
            (far = q > 512),
            q > 511.99993896484375
              ? ((outside ||= far), 511.99993896484375)
              : q >= -512
                ? q
                : ((outside = true), -512));
        outOfBounds += true && outside ? 1 : 0;
        const step = ((q = at0 - numbers[k + 21]), q * q) + ((q = at1 - numbers[k + 22]), q * q);
        if (
          fitter$0.restart(
            numbers,
            k,
            ints,
            i,
            (((q = 30 * seconds + 0.00008631674575031098), step > q * q) &&
              (ints[i + 18] === tick || !out.isOwned(slot))) ||
              ((d0 & 16) !== 0 && out.isTeleported(slot))
              ? 3
              : 4,
            out,
          )
        )
          m0 |= 8;
      }
      if (m0 !== 0) {
        const room = 21;
        w.change(slot, m0, room);
        b = w.bytes;
        p = w.at;
        if ((m0 & 2) !== 0) {
          z = (e2_0 << 1) ^ (e2_0 >> 31);
          do {
            const rest = z >>> 7;
            b[p++] = z | (rest === 0 ? 0 : 128);
            z = rest;
          } while (z !== 0);
        }
        if ((m0 & 8) !== 0) {
          w.at = p;
          writeSegmentChange$7(w, motion$4, ints, i + 48, fitter$0);
          w.reserve(room);
          b = w.bytes;
          p = w.at;
        }
        w.at = p;
      }
      let m1 = 0;
      if ((d0 & 32) !== 0) {
        {
          const code = toHalf$6(numbers[k + 1]);
          if (code !== ints[i + 30]) {
            ints[i + 30] = code;
            m1 |= 1;
          }
        }
      }
      if (m1 !== 0) {
        const room = 6;
        m1 = 1;
        w.section(slot, 4, 1, 1);
        w.reserve(room);
        b = w.bytes;
        p = w.at;
        if ((m1 & 1) !== 0) {
          z = ints[i + 30];
          b[p++] = z >> 0;
          b[p++] = z >> 8;
        }
        w.at = p;
      }
      let m2 = 0;
      if ((d0 & 1024) !== 0) {
        {
          const code = Math.fround(numbers[k + 8]);
          if (code !== numbers[k + 18]) {
            numbers[k + 18] = code;
            m2 |= 1;
          }
        }
      }
      if (m2 !== 0) {
        const room = 6;
        m2 = 1;
        w.section(slot, 4, 2, 1);
        w.reserve(room);
        b = w.bytes;
        p = w.at;
        if ((m2 & 1) !== 0) {
          w.at = p;
          w.f32(numbers[k + 18]);
          w.reserve(room);
          b = w.bytes;
          p = w.at;
        }
        w.at = p;
      }
      out.stats.clamps += clamps;
      out.stats.outOfBounds += outOfBounds;
    },
    team(t, r, out, w, since, tally) {
      if (since === null) {
        write3(t, r, out, w, -1, false, tally);
        return;
      }
      const { ints } = t,
        i = r * 68,
        slot = ints[i + 1];
      {
        const mask = true ? 1 : 0;
        if (mask !== 0) {
          w.section(slot, 4, 3, mask);
          write3(t, r, out, w, mask, false, tally);
        }
      }
    },
  };
}
