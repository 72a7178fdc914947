// Generated from game.ts: see generated.test.ts.
/** @import { Column } from '../../../src/world/columns.ts' */
/** @import { Handle } from '../../../src/world/handle.ts' */
/** @import { HandleCode, Table } from '../../../src/world/table.ts' */

/**
 * @param {typeof import('../../../src/world/handle.ts').throwDeleted} throwDeleted$0
 * @param {Column} positionColumn$1
 * @param {symbol} inspect$2
 * @param {Column} tiltColumn$3
 * @param {Column} sizeColumn$4
 * @param {typeof import('../../../src/world/handle.ts').asOwn} asOwn$5
 * @param {{ prototype: Handle }} Handle$6
 * @returns {HandleCode}
 */
export default function compiled(
  throwDeleted$0,
  positionColumn$1,
  inspect$2,
  tiltColumn$3,
  sizeColumn$4,
  asOwn$5,
  Handle$6,
) {
  class View0 {
    #table;
    #row;
    /** @param {Table} table @param {number} row */
    constructor(table, row) {
      this.#table = table;
      this.#row = row;
      Object.defineProperties(this, axes0);
    }
    /** @param {number} row */
    $bind(row) {
      this.#row = row;
    }
    /** @type {Record<string, number> & ThisType<View0>} */
    static axes = {
      get x() {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 1];
      },
      set x(v) {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(positionColumn$1);
      },
      get y() {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 2];
      },
      set y(v) {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(positionColumn$1);
      },
    };
    [inspect$2]() {
      return { ...this };
    }
  }
  const axes0 = Object.getOwnPropertyDescriptors(View0.axes);
  class View2 {
    #table;
    #row;
    /** @param {Table} table @param {number} row */
    constructor(table, row) {
      this.#table = table;
      this.#row = row;
      Object.defineProperties(this, axes2);
    }
    /** @param {number} row */
    $bind(row) {
      this.#row = row;
    }
    /** @type {Record<string, number> & ThisType<View2>} */
    static axes = {
      get x() {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 4];
      },
      set x(v) {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(tiltColumn$3);
      },
      get y() {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 5];
      },
      set y(v) {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(tiltColumn$3);
      },
      get z() {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 6];
      },
      set z(v) {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(tiltColumn$3);
      },
      get w() {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 7];
      },
      set w(v) {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(tiltColumn$3);
      },
    };
    [inspect$2]() {
      return { ...this };
    }
  }
  const axes2 = Object.getOwnPropertyDescriptors(View2.axes);
  class Rock_ {
    #table;
    #row = 0;
    #netId = 0;
    /** @type {any} */ #view0 = null;
    /** @type {any} */ #view2 = null;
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
      handle.#view0?.$bind(row);
      handle.#view2?.$bind(row);
    }
    get position() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      return this.#view0 ?? (this.#view0 = new View0(t, r));
    }
    set position(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(positionColumn$1);
    }
    /** @param {number} x @param {number} y */
    setPosition(x, y) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(positionColumn$1);
    }
    get size() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      return n[k + 3];
    }
    set size(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(sizeColumn$4);
    }
    get tilt() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      return this.#view2 ?? (this.#view2 = new View2(t, r));
    }
    set tilt(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(tiltColumn$3);
    }
    /** @param {number} x @param {number} y @param {number} z @param {number} w */
    setTilt(x, y, z, w) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(tiltColumn$3);
    }
  }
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
        if (v === undefined) v = t.initial(sizeColumn$4);
        if (!Number.isInteger(v)) t.checked(sizeColumn$4, v);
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
        k = (r & 4194303) * 12;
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
