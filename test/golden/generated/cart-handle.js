// Generated from game.ts: see generated.test.ts.
/** @import { Codec } from '../../../src/codec/codec.ts' */
/** @import { Column } from '../../../src/world/columns.ts' */
/** @import { Handle } from '../../../src/world/handle.ts' */
/** @import { HandleCode, Table } from '../../../src/world/table.ts' */

/**
 * @param {typeof import('../../../src/world/handle.ts').throwDeleted} throwDeleted$0
 * @param {Column} positionColumn$1
 * @param {symbol} inspect$2
 * @param {new () => Handle & { [view: `$view${number}`]: any }} Handle$3
 * @param {Column} brightnessColumn$4
 * @param {() => never} refuseAssignment$5
 * @param {Column} facingColumn$6
 * @param {NonNullable<Codec['is']['choices']>} choices$7
 * @param {Column} gearColumn$8
 * @param {Map<unknown, number>} codes$9
 * @param {Column} leanColumn$10
 * @param {Column} cargoColumn$11
 * @param {Map<unknown, number>} codes$12
 * @returns {HandleCode}
 */
export default function compiled(
  throwDeleted$0,
  positionColumn$1,
  inspect$2,
  Handle$3,
  brightnessColumn$4,
  refuseAssignment$5,
  facingColumn$6,
  choices$7,
  gearColumn$8,
  codes$9,
  leanColumn$10,
  cargoColumn$11,
  codes$12,
) {
  class View5 {
    #table;
    #row;
    /** @param {Table} table @param {number} row */
    constructor(table, row) {
      this.#table = table;
      this.#row = row;
      Object.defineProperties(this, axes5);
    }
    /** @param {number} row */
    $bind(row) {
      this.#row = row;
    }
    /** @type {Record<string, number> & ThisType<View5>} */
    static axes = {
      get x() {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 27;
        return n[k + 9];
      },
      set x(v) {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 27;
        if (!(typeof v === 'number')) t.checked(positionColumn$1, { ...this, x: v });
        t.claim(r, positionColumn$1);
        if (n[k + 9] === v) return;
        if (t.watched === true) t.writing(r, positionColumn$1);
        n[k + 9] = v;
        t.written(r, (r & 4194303) * 54, 1024);
      },
      get y() {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 27;
        return n[k + 10];
      },
      set y(v) {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 27;
        if (!(typeof v === 'number')) t.checked(positionColumn$1, { ...this, y: v });
        t.claim(r, positionColumn$1);
        if (n[k + 10] === v) return;
        if (t.watched === true) t.writing(r, positionColumn$1);
        n[k + 10] = v;
        t.written(r, (r & 4194303) * 54, 1024);
      },
    };
    [inspect$2]() {
      return { ...this };
    }
  }
  const axes5 = Object.getOwnPropertyDescriptors(View5.axes);
  /** @this {Record<string, unknown>} @param {Table} table @param {number} row @param {number} netId */
  function Cart_(table, row, netId) {
    this.$table = table;
    this.$row = row;
    this.netId = netId;
    this.$view5 = null;
  }
  class Members extends Handle$3 {
    get brightness() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      return n[k + 1];
    }
    set brightness(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      if (!(typeof v === 'number')) t.checked(brightnessColumn$4, v);
      if (n[k + 1] === v) return;
      if (t.watched === true) t.writing(r, brightnessColumn$4);
      n[k + 1] = v;
      t.written(r, (r & 4194303) * 54, 32);
    }
    get cargo() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      return t.objects[r * 1 + 0];
    }
    set cargo(v) {
      refuseAssignment$5();
    }
    get facing() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      return n[k + 3];
    }
    set facing(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      if (!(typeof v === 'number' && typeof v === 'number')) t.checked(facingColumn$6, v);
      t.claim(r, facingColumn$6);
      if (n[k + 3] === v) return;
      if (t.watched === true) t.writing(r, facingColumn$6);
      n[k + 3] = v;
      t.written(r, (r & 4194303) * 54, 128);
    }
    get gear() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      return choices$7[n[k + 5]];
    }
    set gear(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      const c = /** @type {number} */ (codes$9.get(v));
      if (c === undefined) t.checked(gearColumn$8, v);
      t.claim(r, gearColumn$8);
      if (n[k + 5] === c) return;
      if (t.watched === true) t.writing(r, gearColumn$8);
      n[k + 5] = c;
      t.written(r, (r & 4194303) * 54, 256);
    }
    get lean() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      return n[k + 7];
    }
    set lean(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      if (!(typeof v === 'number')) t.checked(leanColumn$10, v);
      t.claim(r, leanColumn$10);
      if (n[k + 7] === v) return;
      if (t.watched === true) t.writing(r, leanColumn$10);
      n[k + 7] = v;
      t.written(r, (r & 4194303) * 54, 512);
    }
    get position() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      return this.$view5 ?? (this.$view5 = /** @type {any} */ (new View5(t, r)));
    }
    set position(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      if (v === undefined || v === null) t.checked(positionColumn$1, null);
      const x = v.x,
        y = v.y;
      if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
      t.claim(r, positionColumn$1);
      if (n[k + 9] === x && n[k + 10] === y) return;
      if (t.watched === true) t.writing(r, positionColumn$1);
      n[k + 9] = x;
      n[k + 10] = y;
      t.written(r, (r & 4194303) * 54, 1024);
    }
    /** @param {number} x @param {number} y */
    setPosition(x, y) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 27;
      if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
      t.claim(r, positionColumn$1);
      if (n[k + 9] === x && n[k + 10] === y) return;
      if (t.watched === true) t.writing(r, positionColumn$1);
      n[k + 9] = x;
      n[k + 10] = y;
      t.written(r, (r & 4194303) * 54, 1024);
    }
  }
  Cart_.prototype = Members.prototype;
  Object.defineProperty(Members, 'name', { value: 'Cart' });
  return {
    create: (table, row, netId) => new /** @type {any} */ (Cart_)(table, row, netId),
    bind(handle, row) {
      handle.$row = row;
      /** @type {View5 | null} */ (handle.$view5)?.$bind(row);
    },
    /** @param {Record<string, any>} values */
    fill(t, r, values) {
      for (const key in values)
        switch (key) {
          case 'brightness':
          case 'cargo':
          case 'facing':
          case 'gear':
          case 'lean':
          case 'position':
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
        /** @type {any} */ let v = values.brightness;
        if (v === undefined) v = t.initial(brightnessColumn$4);
        if (!(typeof v === 'number')) t.checked(brightnessColumn$4, v);
        first0 = v;
      }
      {
        /** @type {any} */ let v = values.cargo;
        if (v === undefined) v = t.initial(cargoColumn$11);
        first1 = t.newCollection(r, cargoColumn$11, v);
      }
      {
        /** @type {any} */ let v = values.facing;
        if (v === undefined) v = t.initial(facingColumn$6);
        if (!(typeof v === 'number' && typeof v === 'number')) t.checked(facingColumn$6, v);
        first2 = v;
      }
      {
        /** @type {any} */ let v = values.gear;
        if (v === undefined) v = t.initial(gearColumn$8);
        const c = /** @type {number} */ (codes$12.get(v));
        if (c === undefined) t.checked(gearColumn$8, v);
        first3 = c;
      }
      {
        /** @type {any} */ let v = values.lean;
        if (v === undefined) v = t.initial(leanColumn$10);
        if (!(typeof v === 'number')) t.checked(leanColumn$10, v);
        first4 = v;
      }
      {
        /** @type {any} */ let v = values.position;
        if (v === undefined) v = t.initial(positionColumn$1);
        if (v === undefined || v === null) t.checked(positionColumn$1, null);
        const x = v.x,
          y = v.y;
        if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
        first5 = x;
        first6 = y;
      }
      const n = t.numbers,
        k = (r & 4194303) * 27;
      n[k + 1] = first0;
      t.objects[r * 1 + 0] = first1;
      n[k + 3] = first2;
      n[k + 5] = first3;
      n[k + 7] = first4;
      n[k + 9] = first5;
      n[k + 10] = first6;
    },
    derive: undefined,
  };
}
