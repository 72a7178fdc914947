// Generated from game.ts: see generated.test.ts.
/** @import { Column } from '../../../src/world/columns.ts' */
/** @import { Handle } from '../../../src/world/handle.ts' */
/** @import { HandleCode, Table } from '../../../src/world/table.ts' */

/**
 * @param {typeof import('../../../src/world/handle.ts').throwDeleted} throwDeleted$0
 * @param {Column} positionColumn$1
 * @param {symbol} inspect$2
 * @param {Column} tiltColumn$3
 * @param {new () => Handle & { [view: `$view${number}`]: any }} Handle$4
 * @param {Column} sizeColumn$5
 * @returns {HandleCode}
 */
export default function compiled(throwDeleted$0, positionColumn$1, inspect$2, tiltColumn$3, Handle$4, sizeColumn$5) {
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
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 1];
      },
      set x(v) {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(positionColumn$1);
      },
      get y() {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 2];
      },
      set y(v) {
        const t = /** @type {Table} */ (this.#table),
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
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 4];
      },
      set x(v) {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(tiltColumn$3);
      },
      get y() {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 5];
      },
      set y(v) {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(tiltColumn$3);
      },
      get z() {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 6];
      },
      set z(v) {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        t.refuseStatic(tiltColumn$3);
      },
      get w() {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Rock');
        const n = t.numbers,
          k = (r & 4194303) * 12;
        return n[k + 7];
      },
      set w(v) {
        const t = /** @type {Table} */ (this.#table),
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
  /** @this {Record<string, unknown>} @param {Table} table @param {number} row @param {number} netId */
  function Rock_(table, row, netId) {
    this.$table = table;
    this.$row = row;
    this.netId = netId;
    this.$view0 = null;
    this.$view2 = null;
  }
  class Members extends Handle$4 {
    get position() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      return this.$view0 ?? (this.$view0 = /** @type {any} */ (new View0(t, r)));
    }
    set position(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(positionColumn$1);
    }
    /** @param {number} x @param {number} y */
    setPosition(x, y) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(positionColumn$1);
    }
    get size() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      return n[k + 3];
    }
    set size(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(sizeColumn$5);
    }
    get tilt() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      return this.$view2 ?? (this.$view2 = /** @type {any} */ (new View2(t, r)));
    }
    set tilt(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(tiltColumn$3);
    }
    /** @param {number} x @param {number} y @param {number} z @param {number} w */
    setTilt(x, y, z, w) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Rock');
      const n = t.numbers,
        k = (r & 4194303) * 12;
      t.refuseStatic(tiltColumn$3);
    }
  }
  Rock_.prototype = Members.prototype;
  Object.defineProperty(Members, 'name', { value: 'Rock' });
  return {
    create: (table, row, netId) => new /** @type {any} */ (Rock_)(table, row, netId),
    bind(handle, row) {
      handle.$row = row;
      /** @type {View0 | null} */ (handle.$view0)?.$bind(row);
      /** @type {View2 | null} */ (handle.$view2)?.$bind(row);
    },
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
        if (v === undefined) v = t.initial(sizeColumn$5);
        if (!Number.isInteger(v)) t.checked(sizeColumn$5, v);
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
