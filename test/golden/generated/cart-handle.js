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
 * @param {Column} fuelColumn$7
 * @param {NonNullable<Codec['is']['choices']>} choices$8
 * @param {Column} gearColumn$9
 * @param {Map<unknown, number>} codes$10
 * @param {Column} leanColumn$11
 * @param {Column} cargoColumn$12
 * @param {Map<unknown, number>} codes$13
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
  fuelColumn$7,
  choices$8,
  gearColumn$9,
  codes$10,
  leanColumn$11,
  cargoColumn$12,
  codes$13,
) {
  class View6 {
    #table;
    #row;
    /** @param {Table} table @param {number} row */
    constructor(table, row) {
      this.#table = table;
      this.#row = row;
      Object.defineProperties(this, axes6);
    }
    /** @param {number} row */
    $bind(row) {
      this.#row = row;
    }
    /** @type {Record<string, number> & ThisType<View6>} */
    static axes = {
      get x() {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 31;
        return n[k + 10];
      },
      set x(v) {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 31;
        if (!(typeof v === 'number')) t.checked(positionColumn$1, { ...this, x: v });
        t.claim(r, positionColumn$1);
        if (n[k + 10] === v) return;
        if (t.watched === true) t.writing(r, positionColumn$1);
        n[k + 10] = v;
        t.written(r, (r & 4194303) * 62, 2048);
      },
      get y() {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 31;
        return n[k + 11];
      },
      set y(v) {
        const t = /** @type {Table} */ (this.#table),
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 31;
        if (!(typeof v === 'number')) t.checked(positionColumn$1, { ...this, y: v });
        t.claim(r, positionColumn$1);
        if (n[k + 11] === v) return;
        if (t.watched === true) t.writing(r, positionColumn$1);
        n[k + 11] = v;
        t.written(r, (r & 4194303) * 62, 2048);
      },
    };
    [inspect$2]() {
      return { ...this };
    }
  }
  const axes6 = Object.getOwnPropertyDescriptors(View6.axes);
  /** @this {Record<string, unknown>} @param {Table} table @param {number} row @param {number} netId */
  function Cart_(table, row, netId) {
    this.$table = table;
    this.$row = row;
    this.netId = netId;
    this.$view6 = null;
  }
  class Members extends Handle$3 {
    get brightness() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      return n[k + 1];
    }
    set brightness(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      if (!(typeof v === 'number')) t.checked(brightnessColumn$4, v);
      if (n[k + 1] === v) return;
      if (t.watched === true) t.writing(r, brightnessColumn$4);
      n[k + 1] = v;
      t.written(r, (r & 4194303) * 62, 32);
    }
    get cargo() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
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
        k = (r & 4194303) * 31;
      return n[k + 3];
    }
    set facing(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      if (!(typeof v === 'number' && typeof v === 'number')) t.checked(facingColumn$6, v);
      t.claim(r, facingColumn$6);
      if (n[k + 3] === v) return;
      if (t.watched === true) t.writing(r, facingColumn$6);
      n[k + 3] = v;
      t.written(r, (r & 4194303) * 62, 128);
    }
    get fuel() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      return n[k + 4];
    }
    set fuel(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      if (!(Number.isInteger(v) && v >= 0 && v <= 255)) t.checked(fuelColumn$7, v);
      if (n[k + 4] === v) return;
      if (t.watched === true) t.writing(r, fuelColumn$7);
      n[k + 4] = v;
      t.written(r, (r & 4194303) * 62, 256);
    }
    get gear() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      return choices$8[n[k + 6]];
    }
    set gear(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      const c = /** @type {number} */ (codes$10.get(v));
      if (c === undefined) t.checked(gearColumn$9, v);
      t.claim(r, gearColumn$9);
      if (n[k + 6] === c) return;
      if (t.watched === true) t.writing(r, gearColumn$9);
      n[k + 6] = c;
      t.written(r, (r & 4194303) * 62, 512);
    }
    get lean() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      return n[k + 8];
    }
    set lean(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      if (!(typeof v === 'number')) t.checked(leanColumn$11, v);
      t.claim(r, leanColumn$11);
      if (n[k + 8] === v) return;
      if (t.watched === true) t.writing(r, leanColumn$11);
      n[k + 8] = v;
      t.written(r, (r & 4194303) * 62, 1024);
    }
    get position() {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      return this.$view6 ?? (this.$view6 = /** @type {any} */ (new View6(t, r)));
    }
    set position(v) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      if (v === undefined || v === null) t.checked(positionColumn$1, null);
      const x = v.x,
        y = v.y;
      if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
      t.claim(r, positionColumn$1);
      if (n[k + 10] === x && n[k + 11] === y) return;
      if (t.watched === true) t.writing(r, positionColumn$1);
      n[k + 10] = x;
      n[k + 11] = y;
      t.written(r, (r & 4194303) * 62, 2048);
    }
    /** @param {number} x @param {number} y */
    setPosition(x, y) {
      const t = /** @type {Table} */ (this.$table),
        r = this.$row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 31;
      if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
      t.claim(r, positionColumn$1);
      if (n[k + 10] === x && n[k + 11] === y) return;
      if (t.watched === true) t.writing(r, positionColumn$1);
      n[k + 10] = x;
      n[k + 11] = y;
      t.written(r, (r & 4194303) * 62, 2048);
    }
  }
  Cart_.prototype = Members.prototype;
  Object.defineProperty(Members, 'name', { value: 'Cart' });
  return {
    create: (table, row, netId) => new /** @type {any} */ (Cart_)(table, row, netId),
    bind(handle, row) {
      handle.$row = row;
      /** @type {View6 | null} */ (handle.$view6)?.$bind(row);
    },
    /** @param {Record<string, any>} values */
    fill(t, r, values) {
      for (const key in values)
        switch (key) {
          case 'brightness':
          case 'cargo':
          case 'facing':
          case 'fuel':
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
      let first7;
      {
        /** @type {any} */ let v = values.brightness;
        if (v === undefined) v = t.initial(brightnessColumn$4);
        if (!(typeof v === 'number')) t.checked(brightnessColumn$4, v);
        first0 = v;
      }
      {
        /** @type {any} */ let v = values.cargo;
        if (v === undefined) v = t.initial(cargoColumn$12);
        first1 = t.newCollection(r, cargoColumn$12, v);
      }
      {
        /** @type {any} */ let v = values.facing;
        if (v === undefined) v = t.initial(facingColumn$6);
        if (!(typeof v === 'number' && typeof v === 'number')) t.checked(facingColumn$6, v);
        first2 = v;
      }
      {
        /** @type {any} */ let v = values.fuel;
        if (v === undefined) v = t.initial(fuelColumn$7);
        if (!(Number.isInteger(v) && v >= 0 && v <= 255)) t.checked(fuelColumn$7, v);
        first3 = v;
      }
      {
        /** @type {any} */ let v = values.gear;
        if (v === undefined) v = t.initial(gearColumn$9);
        const c = /** @type {number} */ (codes$13.get(v));
        if (c === undefined) t.checked(gearColumn$9, v);
        first4 = c;
      }
      {
        /** @type {any} */ let v = values.lean;
        if (v === undefined) v = t.initial(leanColumn$11);
        if (!(typeof v === 'number')) t.checked(leanColumn$11, v);
        first5 = v;
      }
      {
        /** @type {any} */ let v = values.position;
        if (v === undefined) v = t.initial(positionColumn$1);
        if (v === undefined || v === null) t.checked(positionColumn$1, null);
        const x = v.x,
          y = v.y;
        if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
        first6 = x;
        first7 = y;
      }
      const n = t.numbers,
        k = (r & 4194303) * 31;
      n[k + 1] = first0;
      t.objects[r * 1 + 0] = first1;
      n[k + 3] = first2;
      n[k + 4] = first3;
      n[k + 6] = first4;
      n[k + 8] = first5;
      n[k + 10] = first6;
      n[k + 11] = first7;
    },
    derive: undefined,
  };
}
