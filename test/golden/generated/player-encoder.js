// Generated from game.ts: see generated.test.ts.
/** @import { Codec } from '../../../src/codec/codec.ts' */
/** @import { FieldLayout } from '../../../src/protocol/layout.ts' */
/** @import { EncoderCode, Encoding } from '../../../src/replication/encode/sink.ts' */
/** @import { TickBuffer } from '../../../src/replication/encode/tick-buffer.ts' */
/** @import { Collection } from '../../../src/world/collections.ts' */
/** @import { Rows } from '../../../src/world/rows.ts' */

/**
 * @param {FieldLayout} friendsLayout$0
 * @param {typeof import('../../../src/protocol/edits.ts').writeEdits} writeEdits$1
 * @param {typeof import('../../../src/protocol/edits.ts').writeWhole} writeWhole$2
 * @param {typeof import('../../../src/codec/codec.ts').writeValue} writeValue$3
 * @param {Codec} sessionIdCodec$4
 * @param {Codec} targetCodec$5
 * @param {Codec} nameCodec$6
 * @param {typeof import('../../../src/codec/codec.ts').sameValue} sameValue$7
 * @returns {EncoderCode}
 */
export default function compiled(
  friendsLayout$0,
  writeEdits$1,
  writeWhole$2,
  writeValue$3,
  sessionIdCodec$4,
  targetCodec$5,
  nameCodec$6,
  sameValue$7,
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
      i = masked * 28,
      k = masked * 14,
      o = masked * 7;
    const room = 31;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 1) !== 0) {
      pack |= ints[i + 18] << packed;
      for (packed += 1; packed >= 8; packed -= 8) {
        b[p++] = pack;
        pack >>>= 8;
      }
    }
    if ((mask & 4) !== 0) {
      pack |= ints[i + 22] << packed;
      for (packed += 1; packed >= 8; packed -= 8) {
        b[p++] = pack;
        pack >>>= 8;
      }
    }
    if (packed > 0) b[p++] = pack;
    pack = packed = 0;
    if ((mask & 2) !== 0) {
      w.at = p;
      (inStep ? writeEdits$1 : writeWhole$2)(
        w,
        friendsLayout$0,
        /** @type {Collection} */ (objects[o + 0]),
        out.interning(ints[i + 1], false),
      );
      w.reserve(room);
      b = w.bytes;
      p = w.at;
    }
    if ((mask & 4) !== 0) {
      z = ints[i + 21];
      b[p++] = z >> 0;
    }
    if ((mask & 8) !== 0) {
      w.at = p;
      writeValue$3(w, sessionIdCodec$4, objects[o + 5], out.interning(ints[i + 1], false));
      w.reserve(room);
      b = w.bytes;
      p = w.at;
    }
    if ((mask & 16) !== 0) {
      w.at = p;
      writeValue$3(w, targetCodec$5, objects[o + 6], out.interning(ints[i + 1], false));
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
      i = masked * 28,
      k = masked * 14,
      o = masked * 7;
    const room = 6;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 1) !== 0) {
      w.at = p;
      writeValue$3(w, nameCodec$6, objects[o + 4], out.interning(ints[i + 1], false));
      w.reserve(room);
      b = w.bytes;
      p = w.at;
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
      i = masked * 28,
      k = masked * 14,
      o = masked * 7;
    const room = 6;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 1) !== 0) {
      z = ints[i + 20];
      b[p++] = z >> 0;
      b[p++] = z >> 8;
      b[p++] = z >> 16;
      b[p++] = z >> 24;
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
      i = masked * 28,
      k = masked * 14,
      o = masked * 7;
    const room = 6;
    w.reserve(room);
    b = w.bytes;
    p = w.at;
    if ((mask & 1) !== 0) {
      z = ints[i + 23];
      b[p++] = z >> 0;
      b[p++] = z >> 8;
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
      i = masked * 28,
      k = masked * 14,
      o = masked * 7;
    let keep = false;
    ints[i + 15] = tick;
    ints[i + 16] = tick;
    ints[i + 17] = tick;
    let clamps = 0,
      outOfBounds = 0;
    ints[i + 18] = ((q = numbers[k + 1]), q < 0 ? 0 : q > 1 ? 1 : q | 0);
    /** @type {Collection} */ (objects[o + 0]).$sent();
    ints[i + 19] = tick;
    ints[i + 20] = ((q = numbers[k + 2]), q < 0 ? 0 : q > 4294967295 ? -1 : q | 0);
    ints[i + 21] =
      ((q =
        (numbers[k + 5] > 0 && numbers[k + 3] > 0
          ? numbers[k + 3] >= numbers[k + 5]
            ? 1
            : Math.min(Math.max(numbers[k + 3] / numbers[k + 5], 0.00392156862745098), 0.996078431372549)
          : 0) * 255),
      q < 0 ? 0 : q > 255 ? 255 : (q + 0.49999999999999994) | 0);
    ints[i + 22] = ((q = numbers[k + 6]), q < 0 ? 0 : q > 1 ? 1 : q | 0);
    ints[i + 23] = ((q = numbers[k + 4]), q < 0 ? 0 : q > 65535 ? 65535 : q | 0);
    objects[o + 4] = objects[o + 1];
    ints[i + 24] = tick;
    objects[o + 5] = objects[o + 2];
    ints[i + 25] = tick;
    objects[o + 6] = objects[o + 3];
    ints[i + 26] = tick;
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
          i = masked * 28,
          k = masked * 14,
          o = masked * 7;
        const slot = ints[i + 1],
          d0 = ints[i + 0];
        let keep = false;
        if ((d0 & 6) === 0) {
          let m0 = 0;
          if ((d0 & 32) !== 0) {
            {
              const code = ((q = numbers[k + 1]), q < 0 ? 0 : q > 1 ? 1 : q | 0);
              if (code !== ints[i + 18]) {
                ints[i + 18] = code;
                m0 |= 1;
              }
            }
          }
          if ((d0 & 64) !== 0 && /** @type {Collection} */ (objects[o + 0]).$edits?.length !== 0) {
            ints[i + 19] = tick;
            m0 |= 2;
          }
          if ((d0 & 256) !== 0 || (d0 & 1024) !== 0) {
            {
              const code =
                ((q =
                  (numbers[k + 5] > 0 && numbers[k + 3] > 0
                    ? numbers[k + 3] >= numbers[k + 5]
                      ? 1
                      : Math.min(Math.max(numbers[k + 3] / numbers[k + 5], 0.00392156862745098), 0.996078431372549)
                    : 0) * 255),
                q < 0 ? 0 : q > 255 ? 255 : (q + 0.49999999999999994) | 0);
              if (code !== ints[i + 21]) {
                ints[i + 21] = code;
                m0 |= 4;
              }
            }
          }
          if ((d0 & 16384) !== 0) {
            {
              const code = ((q = numbers[k + 6]), q < 0 ? 0 : q > 1 ? 1 : q | 0);
              if (code !== ints[i + 22]) {
                ints[i + 22] = code;
                m0 |= 4;
              }
            }
          }
          if ((d0 & 4096) !== 0 && !sameValue$7(objects[o + 2], objects[o + 5])) {
            objects[o + 5] = objects[o + 2];
            ints[i + 25] = tick;
            m0 |= 8;
          }
          if ((d0 & 8192) !== 0 && !sameValue$7(objects[o + 3], objects[o + 6])) {
            objects[o + 6] = objects[o + 3];
            ints[i + 26] = tick;
            m0 |= 16;
          }
          if ((d0 & 2048) !== 0) {
            objects[o + 4] = objects[o + 1];
            ints[i + 24] = tick;
          }
          let m2 = 0;
          if ((d0 & 128) !== 0) {
            {
              const code = ((q = numbers[k + 2]), q < 0 ? 0 : q > 4294967295 ? -1 : q | 0);
              if (code !== ints[i + 20]) {
                ints[i + 20] = code;
                m2 |= 1;
              }
            }
          }
          let m3 = 0;
          if ((d0 & 512) !== 0) {
            {
              const code = ((q = numbers[k + 4]), q < 0 ? 0 : q > 65535 ? 65535 : q | 0);
              if (code !== ints[i + 23]) {
                ints[i + 23] = code;
                m3 |= 1;
              }
            }
          }
          const reroutes = (d0 & 24) !== 0;
          const route = reroutes ? -1 : ints[i + 14];
          if (m0 !== 0) {
            ints[i + 15] = tick;
            const w = records.to(route),
              start = w.at;
            if (m0 !== 0) {
              const room = 31;
              w.change(slot, m0, room);
              const body = w.at;
              b = w.bytes;
              p = w.at;
              if ((m0 & 1) !== 0) {
                pack |= ints[i + 18] << packed;
                for (packed += 1; packed >= 8; packed -= 8) {
                  b[p++] = pack;
                  pack >>>= 8;
                }
              }
              if ((m0 & 4) !== 0) {
                pack |= ints[i + 22] << packed;
                for (packed += 1; packed >= 8; packed -= 8) {
                  b[p++] = pack;
                  pack >>>= 8;
                }
              }
              if (packed > 0) b[p++] = pack;
              pack = packed = 0;
              if ((m0 & 2) !== 0) {
                w.at = p;
                writeEdits$1(
                  w,
                  friendsLayout$0,
                  /** @type {Collection} */ (objects[o + 0]),
                  out.interning(ints[i + 1], false),
                );
                w.reserve(room);
                b = w.bytes;
                p = w.at;
              }
              if ((m0 & 4) !== 0) {
                z = ints[i + 21];
                b[p++] = z >> 0;
              }
              if ((m0 & 8) !== 0) {
                w.at = p;
                writeValue$3(w, sessionIdCodec$4, objects[o + 5], out.interning(ints[i + 1], false));
                w.reserve(room);
                b = w.bytes;
                p = w.at;
              }
              if ((m0 & 16) !== 0) {
                w.at = p;
                writeValue$3(w, targetCodec$5, objects[o + 6], out.interning(ints[i + 1], false));
                w.reserve(room);
                b = w.bytes;
                p = w.at;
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
                const mask = m0 & 31;
                if (mask !== 0) {
                  records.to(owner).section(slot, 4, 0, mask);
                  write0(t, r, out, records.to(owner), mask, true, tally);
                }
              }
              {
                const mask = m2 & 1;
                if (mask !== 0) {
                  records.to(owner).section(slot, 4, 2, mask);
                  write2(t, r, out, records.to(owner), mask, true, tally);
                }
              }
              {
                const mask = m3 & 1;
                if (mask !== 0) {
                  records.to(owner).section(slot, 4, 3, mask);
                  write3(t, r, out, records.to(owner), mask, true, tally);
                }
              }
              if (journal !== null) journal.noteOwners(slot, start, unreliableStart);
            }
            if (m3 !== 0 && sink.teamFields.wantsChanges(slot)) {
              ints[i + 16] = tick;
              const w = records.to(-1),
                start = w.at;
              if (m3 !== 0) {
                const room = 6;
                w.section(slot, 3, 3, m3);
                w.reserve(room);
                b = w.bytes;
                p = w.at;
                if ((m3 & 1) !== 0) {
                  z = ints[i + 23];
                  b[p++] = z >> 0;
                  b[p++] = z >> 8;
                }
                w.at = p;
              }
              bytes += w.at - start;
              sink.teamFields.share(slot, w);
            }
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
      if (asOwner) {
        write2(t, r, out, w, -1, false, tally);
      }
      if (asOwner) {
        write3(t, r, out, w, -1, false, tally);
      }
    },
    refresh(t, r, out, w, asOwner, since, tally) {
      const { ints } = t,
        i = r * 28,
        slot = ints[i + 1];
      {
        const mask =
          (true ? 1 : 0) |
          (((ints[i + 19] - since) | 0) > 0 ? 2 : 0) |
          (true ? 4 : 0) |
          (true ? 4 : 0) |
          (((ints[i + 25] - since) | 0) > 0 ? 8 : 0) |
          (((ints[i + 26] - since) | 0) > 0 ? 16 : 0);
        if (mask !== 0) {
          w.section(slot, 4, 0, mask);
          write0(t, r, out, w, mask, false, tally);
        }
      }
      if (asOwner) {
        {
          const mask = true ? 1 : 0;
          if (mask !== 0) {
            w.section(slot, 4, 2, mask);
            write2(t, r, out, w, mask, false, tally);
          }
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
    team(t, r, out, w, since, tally) {
      if (since === null) {
        write3(t, r, out, w, -1, false, tally);
        return;
      }
      const { ints } = t,
        i = r * 28,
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
