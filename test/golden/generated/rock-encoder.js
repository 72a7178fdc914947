// Generated from game.ts: see generated.test.ts.
/** @import { EncoderCode, Encoding } from '../../../src/replication/encode/sink.ts' */
/** @import { TickBuffer } from '../../../src/replication/encode/tick-buffer.ts' */
/** @import { Rows } from '../../../src/world/rows.ts' */

/**
 * @param {typeof import('../../../src/codec/rotation.ts').packRotation} packRotation$0
 * @returns {EncoderCode}
 */
export default function compiled(packRotation$0) {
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
      i = masked * 24,
      k = masked * 12,
      o = masked * 0;
    const room = 21;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 1) !== 0) {
      z = ints[i + 20];
      b[p++] = z >> 0;
      b[p++] = z >> 8;
      b[p++] = z >> 16;
    }
    if ((mask & 2) !== 0) {
      z = ints[i + 21];
      b[p++] = z >> 0;
      b[p++] = z >> 8;
      b[p++] = z >> 16;
    }
    if ((mask & 4) !== 0) {
      z = (ints[i + 22] << 1) ^ (ints[i + 22] >> 31);
      do {
        const rest = z >>> 7;
        b[p++] = z | (rest === 0 ? 0 : 128);
        z = rest;
      } while (z !== 0);
    }
    if ((mask & 8) !== 0) {
      z = ints[i + 23];
      b[p++] = z >> 0;
      b[p++] = z >> 8;
      b[p++] = z >> 16;
      b[p++] = z >> 24;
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
      i = masked * 24,
      k = masked * 12,
      o = masked * 0;
    let keep = false;
    ints[i + 17] = tick;
    let clamps = 0,
      outOfBounds = 0;
    {
      let outside = false;
      ints[i + 20] =
        ((q = (numbers[k + 1] - -512) / 0.00006103515625),
        (far = q > 16777216),
        q > 16777215 ? ((outside ||= far), 16777215) : q >= 0 ? (q + 0.49999999999999994) | 0 : ((outside = true), 0));
      ints[i + 21] =
        ((q = (numbers[k + 2] - -512) / 0.00006103515625),
        (far = q > 16777216),
        q > 16777215 ? ((outside ||= far), 16777215) : q >= 0 ? (q + 0.49999999999999994) | 0 : ((outside = true), 0));
      outOfBounds += outside ? 1 : 0;
    }
    ints[i + 22] =
      ((z = ((q = numbers[k + 3]), q < -2147483648 ? -2147483648 : q > 2147483647 ? 2147483647 : q | 0)),
      (clamps += q >= -2147483648 && q <= 2147483647 ? 0 : 1),
      z);
    ints[i + 23] = packRotation$0(numbers, k + 4);
    out.stats.clamps += clamps;
    out.stats.outOfBounds += outOfBounds;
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
          i = masked * 24,
          k = masked * 12,
          o = masked * 0;
        const slot = ints[i + 1],
          d0 = ints[i + 0];
        let keep = false;
        if ((d0 & 6) === 0) {
          let m0 = 0;
          let e0_0 = 0,
            e0_1 = 0;
          if ((d0 & 32) !== 0) {
            {
              let outside = false;
              {
                const code =
                  ((q = (numbers[k + 1] - -512) / 0.00006103515625),
                  (far = q > 16777216),
                  q > 16777215
                    ? ((outside ||= far), 16777215)
                    : q >= 0
                      ? (q + 0.49999999999999994) | 0
                      : ((outside = true), 0));
                if (code !== ints[i + 20]) {
                  e0_0 = ((code - ints[i + 20]) << 8) >> 8;
                  ints[i + 20] = code;
                  m0 |= 1;
                }
              }
              {
                const code =
                  ((q = (numbers[k + 2] - -512) / 0.00006103515625),
                  (far = q > 16777216),
                  q > 16777215
                    ? ((outside ||= far), 16777215)
                    : q >= 0
                      ? (q + 0.49999999999999994) | 0
                      : ((outside = true), 0));
                if (code !== ints[i + 21]) {
                  e0_1 = ((code - ints[i + 21]) << 8) >> 8;
                  ints[i + 21] = code;
                  m0 |= 2;
                }
              }
              outOfBounds += outside ? 1 : 0;
            }
          }
          if ((d0 & 64) !== 0) {
            {
              const code =
                ((z = ((q = numbers[k + 3]), q < -2147483648 ? -2147483648 : q > 2147483647 ? 2147483647 : q | 0)),
                (clamps += q >= -2147483648 && q <= 2147483647 ? 0 : 1),
                z);
              if (code !== ints[i + 22]) {
                ints[i + 22] = code;
                m0 |= 4;
              }
            }
          }
          if ((d0 & 128) !== 0) {
            {
              const code = packRotation$0(numbers, k + 4);
              if (code !== ints[i + 23]) {
                ints[i + 23] = code;
                m0 |= 8;
              }
            }
          }
          const reroutes =
            (d0 & 24) !== 0 ||
            ((d0 & 32) !== 0 &&
              (((q = numbers[k + 1]),
              Math.abs(((q >= -512 ? (q <= 512 ? q : 512) : -512) - -512) * 0.0625 - ints[i + 18] - 0.5) > 0.5625) ||
                ((q = numbers[k + 2]),
                Math.abs(((q >= -512 ? (q <= 512 ? q : 512) : -512) - -512) * 0.0625 - ints[i + 19] - 0.5) > 0.5625)));
          const route = reroutes ? -1 : ints[i + 16];
          if (m0 !== 0) {
            ints[i + 17] = tick;
            const w = records.to(route),
              start = w.at;
            if (m0 !== 0) {
              const room = 21;
              w.change(slot, m0, room);
              const body = w.at;
              b = w.bytes;
              p = w.at;
              if ((m0 & 1) !== 0) {
                z = (e0_0 << 1) ^ (e0_0 >> 31);
                do {
                  const rest = z >>> 7;
                  b[p++] = z | (rest === 0 ? 0 : 128);
                  z = rest;
                } while (z !== 0);
              }
              if ((m0 & 2) !== 0) {
                z = (e0_1 << 1) ^ (e0_1 >> 31);
                do {
                  const rest = z >>> 7;
                  b[p++] = z | (rest === 0 ? 0 : 128);
                  z = rest;
                } while (z !== 0);
              }
              if ((m0 & 4) !== 0) {
                z = (ints[i + 22] << 1) ^ (ints[i + 22] >> 31);
                do {
                  const rest = z >>> 7;
                  b[p++] = z | (rest === 0 ? 0 : 128);
                  z = rest;
                } while (z !== 0);
              }
              if ((m0 & 8) !== 0) {
                z = ints[i + 23];
                b[p++] = z >> 0;
                b[p++] = z >> 8;
                b[p++] = z >> 16;
                b[p++] = z >> 24;
              }
              w.at = p;
              if (journal !== null) journal.note(slot, 3, 0, m0, w, body);
            }
            bytes += w.at - start;
          }
          if (route === -1) {
            const owner = reroutes ? sink.reroute(slot, (d0 & 8) !== 0) : sink.shareOwned(slot);
            if (owner !== -1) {
              const start = records.at,
                unreliableStart = unreliable.at;
              {
                const mask = m0 & 15;
                if (mask !== 0) {
                  records.to(owner).section(slot, 4, 0, mask);
                  write0(t, r, out, records.to(owner), mask, true, tally);
                }
              }
              if (journal !== null) journal.noteOwners(slot, start, unreliableStart);
            }
          }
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
    },
    refresh(t, r, out, w, asOwner, since, tally) {
      const { ints } = t,
        i = r * 24,
        slot = ints[i + 1];
      {
        const mask = (true ? 3 : 0) | (true ? 4 : 0) | (true ? 8 : 0);
        if (mask !== 0) {
          w.section(slot, 4, 0, mask);
          write0(t, r, out, w, mask, false, tally);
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
        i = masked * 24,
        k = masked * 12,
        o = masked * 0;
      let clamps = 0,
        outOfBounds = 0;
      const slot = ints[i + 1],
        d0 = ints[i + 0];
      let m0 = 0;
      let e0_0 = 0,
        e0_1 = 0;
      if ((d0 & 32) !== 0) {
        {
          let outside = false;
          {
            const code =
              ((q = (numbers[k + 1] - -512) / 0.00006103515625),
              (far = q > 16777216),
              q > 16777215
                ? ((outside ||= far), 16777215)
                : q >= 0
                  ? (q + 0.49999999999999994) | 0
                  : ((outside = true), 0));
            if (code !== ints[i + 20]) {
              e0_0 = ((code - ints[i + 20]) << 8) >> 8;
              ints[i + 20] = code;
              m0 |= 1;
            }
          }
          {
            const code =
              ((q = (numbers[k + 2] - -512) / 0.00006103515625),
              (far = q > 16777216),
              q > 16777215
                ? ((outside ||= far), 16777215)
                : q >= 0
                  ? (q + 0.49999999999999994) | 0
                  : ((outside = true), 0));
            if (code !== ints[i + 21]) {
              e0_1 = ((code - ints[i + 21]) << 8) >> 8;
              ints[i + 21] = code;
              m0 |= 2;
            }
          }
          outOfBounds += outside ? 1 : 0;
        }
      }
      if ((d0 & 128) !== 0) {
        {
          const code = packRotation$0(numbers, k + 4);
          if (code !== ints[i + 23]) {
            ints[i + 23] = code;
            m0 |= 8;
          }
        }
      }
      if (m0 !== 0) {
        const room = 21;
        w.change(slot, m0, room);
        b = w.bytes;
        p = w.at;
        if ((m0 & 1) !== 0) {
          z = (e0_0 << 1) ^ (e0_0 >> 31);
          do {
            const rest = z >>> 7;
            b[p++] = z | (rest === 0 ? 0 : 128);
            z = rest;
          } while (z !== 0);
        }
        if ((m0 & 2) !== 0) {
          z = (e0_1 << 1) ^ (e0_1 >> 31);
          do {
            const rest = z >>> 7;
            b[p++] = z | (rest === 0 ? 0 : 128);
            z = rest;
          } while (z !== 0);
        }
        if ((m0 & 8) !== 0) {
          z = ints[i + 23];
          b[p++] = z >> 0;
          b[p++] = z >> 8;
          b[p++] = z >> 16;
          b[p++] = z >> 24;
        }
        w.at = p;
      }
      out.stats.clamps += clamps;
      out.stats.outOfBounds += outOfBounds;
    },
  };
}
