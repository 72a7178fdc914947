// Generated from game.ts: see generated.test.ts.
/** @import { Column } from '../../../src/world/columns.ts' */
/** @import { Handle } from '../../../src/world/handle.ts' */
/** @import { HandleCode, Table } from '../../../src/world/table.ts' */

/**
 * @param {typeof import('../../../src/world/handle.ts').throwDeleted} throwDeleted$0
 * @param {Column} positionColumn$1
 * @param {Column} sizeColumn$2
 * @param {Column} tiltColumn$3
 * @param {symbol} inspect$4
 * @param {typeof import('../../../src/world/handle.ts').asOwn} asOwn$5
 * @param {{ prototype: Handle }} Handle$6
 * @returns {HandleCode}
 */
export default function compiled(
  throwDeleted$0,
  positionColumn$1,
  sizeColumn$2,
  tiltColumn$3,
  inspect$4,
  asOwn$5,
  Handle$6,
) {
  function deleted() {
    throwDeleted$0('Rock');
  }
  /** @param {Table} t @param {number} r */
  function touch0(t, r) {
    if (t.watched === true) t.writing(r, positionColumn$1);
    const { ints } = t,
      i = r * 24,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 32;
  }
  /** @param {Table} t @param {number} r */
  function touch1(t, r) {
    if (t.watched === true) t.writing(r, sizeColumn$2);
    const { ints } = t,
      i = r * 24,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 64;
  }
  /** @param {Table} t @param {number} r */
  function touch2(t, r) {
    if (t.watched === true) t.writing(r, tiltColumn$3);
    const { ints } = t,
      i = r * 24,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 128;
  }
  /** @param {any} h @param {unknown} v */
  function refuse0x(h, v) {
    h.$table.checked(positionColumn$1, { ...view0(h), x: v });
  }
  /** @param {any} h @param {unknown} v */
  function refuse0y(h, v) {
    h.$table.checked(positionColumn$1, { ...view0(h), y: v });
  }
  /** @param {any} h @param {unknown} v */
  function refuse2x(h, v) {
    h.$table.checked(tiltColumn$3, { ...view2(h), x: v });
  }
  /** @param {any} h @param {unknown} v */
  function refuse2y(h, v) {
    h.$table.checked(tiltColumn$3, { ...view2(h), y: v });
  }
  /** @param {any} h @param {unknown} v */
  function refuse2z(h, v) {
    h.$table.checked(tiltColumn$3, { ...view2(h), z: v });
  }
  /** @param {any} h @param {unknown} v */
  function refuse2w(h, v) {
    h.$table.checked(tiltColumn$3, { ...view2(h), w: v });
  }
  class Rock_ {
    /** @type {any} */ #view0 = null;
    /** @type {any} */ #view2 = null;
    #table;
    #row = 0;
    #netId = 0;
    /** @param {Table} table @param {number} row @param {number} netId */
    constructor(table, row, netId) {
      this.#table = table;
      this.#row = row;
      this.#netId = netId;
      Object.defineProperty(this, 'position', own0);
      Object.defineProperty(this, 'size', own1);
      Object.defineProperty(this, 'tilt', own2);
    }
    get $table() {
      return this.#table;
    }
    get $row() {
      return this.#row;
    }
    get netId() {
      return this.#netId;
    }
    /** @param {any} handle @param {number} row */
    static $bind(handle, row, netId = handle.#netId) {
      handle.#row = row;
      handle.#netId = netId;
      handle.#view0 = null;
      handle.#view2 = null;
    }
    static $View0 = class View {
      #handle;
      /** @param {Rock_} handle */
      constructor(handle) {
        this.#handle = handle;
        Object.defineProperty(this, 'x', axes0.x);
        Object.defineProperty(this, 'y', axes0.y);
      }
      /** @type {Record<string, number> & ThisType<View>} */
      static axes = {
        get x() {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          return t.numbers[r * 12 + 1];
        },
        set x(v) {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          t.refuseStatic(positionColumn$1);
        },
        get y() {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          return t.numbers[r * 12 + 2];
        },
        set y(v) {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          t.refuseStatic(positionColumn$1);
        },
      };
      [inspect$4]() {
        return { ...this };
      }
    };
    /** @param {Rock_} h */
    static $view0(h) {
      if (h.#row < 0) deleted();
      return (h.#view0 ??= new Rock_.$View0(h));
    }
    static $View2 = class View {
      #handle;
      /** @param {Rock_} handle */
      constructor(handle) {
        this.#handle = handle;
        Object.defineProperty(this, 'x', axes2.x);
        Object.defineProperty(this, 'y', axes2.y);
        Object.defineProperty(this, 'z', axes2.z);
        Object.defineProperty(this, 'w', axes2.w);
      }
      /** @type {Record<string, number> & ThisType<View>} */
      static axes = {
        get x() {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          return t.numbers[r * 12 + 4];
        },
        set x(v) {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          t.refuseStatic(tiltColumn$3);
        },
        get y() {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          return t.numbers[r * 12 + 5];
        },
        set y(v) {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          t.refuseStatic(tiltColumn$3);
        },
        get z() {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          return t.numbers[r * 12 + 6];
        },
        set z(v) {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          t.refuseStatic(tiltColumn$3);
        },
        get w() {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          return t.numbers[r * 12 + 7];
        },
        set w(v) {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          t.refuseStatic(tiltColumn$3);
        },
      };
      [inspect$4]() {
        return { ...this };
      }
    };
    /** @param {Rock_} h */
    static $view2(h) {
      if (h.#row < 0) deleted();
      return (h.#view2 ??= new Rock_.$View2(h));
    }
    get position() {
      return this.#view0 ?? view0(this);
    }
    set position(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      t.refuseStatic(positionColumn$1);
    }
    /** @param {number} x @param {number} y */
    setPosition(x, y) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      t.refuseStatic(positionColumn$1);
    }
    get size() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 12 + 3];
    }
    set size(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      t.refuseStatic(sizeColumn$2);
    }
    get tilt() {
      return this.#view2 ?? view2(this);
    }
    set tilt(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      t.refuseStatic(tiltColumn$3);
    }
    /** @param {number} x @param {number} y @param {number} z @param {number} w */
    setTilt(x, y, z, w) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      t.refuseStatic(tiltColumn$3);
    }
  }
  const view0 = new Proxy(Rock_.$view0, {});
  const axes0 = Object.getOwnPropertyDescriptors(Rock_.$View0.axes);
  const view2 = new Proxy(Rock_.$view2, {});
  const axes2 = Object.getOwnPropertyDescriptors(Rock_.$View2.axes);
  const own0 = asOwn$5(Rock_.prototype, 'position');
  const own1 = asOwn$5(Rock_.prototype, 'size');
  const own2 = asOwn$5(Rock_.prototype, 'tilt');
  Object.setPrototypeOf(Rock_.prototype, Handle$6.prototype);
  Object.defineProperty(Rock_, 'name', { value: 'Rock' });
  return {
    create: (table, row, netId) => /** @type {any} */ (new Rock_(table, row, netId)),
    bind: Rock_.$bind,
    /** @param {Record<string, any>} values */
    fill(t, r, values) {
      for (const key in values)
        switch (key) {
          case 'position':
          case 'size':
          case 'tilt':
            break;
          default:
            t.refuseUnknown(key);
        }
      let first0;
      let first1;
      let first2;
      let first3;
      let first4;
      let first5;
      let first6;
      {
        /** @type {any} */ let v = values.position;
        if (v === undefined) v = t.initial(positionColumn$1);
        if (v === undefined || v === null) t.checked(positionColumn$1, null);
        const x = v.x,
          y = v.y;
        if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
        first0 = x;
        first1 = y;
      }
      {
        /** @type {any} */ let v = values.size;
        if (v === undefined) v = t.initial(sizeColumn$2);
        if (!Number.isInteger(v)) t.checked(sizeColumn$2, v);
        first2 = v;
      }
      {
        /** @type {any} */ let v = values.tilt;
        if (v === undefined) v = t.initial(tiltColumn$3);
        if (v === undefined || v === null) t.checked(tiltColumn$3, null);
        const x = v.x,
          y = v.y,
          z = v.z,
          w = v.w;
        if (!(typeof x === 'number' && typeof y === 'number' && typeof z === 'number' && typeof w === 'number'))
          t.refuseAxes(tiltColumn$3, x, y, z, w);
        first3 = x;
        first4 = y;
        first5 = z;
        first6 = w;
      }
      const n = t.numbers,
        k = r * 12;
      n[k + 1] = first0;
      n[k + 2] = first1;
      n[k + 3] = first2;
      n[k + 4] = first3;
      n[k + 5] = first4;
      n[k + 6] = first5;
      n[k + 7] = first6;
    },
    derive: undefined,
  };
}
