// Generated from game.ts: see generated.test.ts.
/** @import { Codec } from '../../../src/codec/codec.ts' */
/** @import { Column } from '../../../src/world/columns.ts' */
/** @import { Handle } from '../../../src/world/handle.ts' */
/** @import { HandleCode, Table } from '../../../src/world/table.ts' */

/**
 * @param {typeof import('../../../src/world/handle.ts').throwDeleted} throwDeleted$0
 * @param {Column} positionColumn$1
 * @param {symbol} inspect$2
 * @param {Column} brightnessColumn$3
 * @param {() => never} refuseAssignment$4
 * @param {Column} facingColumn$5
 * @param {Column} fuelColumn$6
 * @param {NonNullable<Codec['is']['choices']>} choices$7
 * @param {Column} gearColumn$8
 * @param {Map<unknown, number>} codes$9
 * @param {Column} leanColumn$10
 * @param {typeof import('../../../src/world/handle.ts').asOwn} asOwn$11
 * @param {{ prototype: Handle }} Handle$12
 * @param {Column} cargoColumn$13
 * @param {Map<unknown, number>} codes$14
 * @returns {HandleCode}
 */
export default function compiled(
  throwDeleted$0,
  positionColumn$1,
  inspect$2,
  brightnessColumn$3,
  refuseAssignment$4,
  facingColumn$5,
  fuelColumn$6,
  choices$7,
  gearColumn$8,
  codes$9,
  leanColumn$10,
  asOwn$11,
  Handle$12,
  cargoColumn$13,
  codes$14,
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
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 34;
        return n[k + 10];
      },
      set x(v) {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 34;
        if (!(typeof v === 'number')) t.checked(positionColumn$1, { ...this, x: v });
        t.claim(r, positionColumn$1);
        if (n[k + 10] === v) return;
        if (t.watched === true) t.writing(r, positionColumn$1);
        n[k + 10] = v;
        t.written(r, (r & 4194303) * 68, 2048);
      },
      get y() {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 34;
        return n[k + 11];
      },
      set y(v) {
        const t = this.#table,
          r = this.#row;
        if (r < 0) throwDeleted$0('Cart');
        const n = t.numbers,
          k = (r & 4194303) * 34;
        if (!(typeof v === 'number')) t.checked(positionColumn$1, { ...this, y: v });
        t.claim(r, positionColumn$1);
        if (n[k + 11] === v) return;
        if (t.watched === true) t.writing(r, positionColumn$1);
        n[k + 11] = v;
        t.written(r, (r & 4194303) * 68, 2048);
      },
    };
    [inspect$2]() {
      return { ...this };
    }
  }
  const axes6 = Object.getOwnPropertyDescriptors(View6.axes);
  class Cart_ {
    #table;
    #row = 0;
    #netId = 0;
    /** @type {any} */ #view6 = null;
    /** @param {Table} table @param {number} row @param {number} netId */
    constructor(table, row, netId) {
      this.#table = table;
      this.#row = row;
      this.#netId = netId;
      Object.defineProperty(this, 'brightness', own0);
      Object.defineProperty(this, 'cargo', own1);
      Object.defineProperty(this, 'facing', own2);
      Object.defineProperty(this, 'fuel', own3);
      Object.defineProperty(this, 'gear', own4);
      Object.defineProperty(this, 'lean', own5);
      Object.defineProperty(this, 'position', own6);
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
      handle.#view6?.$bind(row);
    }
    get brightness() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      return n[k + 1];
    }
    set brightness(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      if (!(typeof v === 'number')) t.checked(brightnessColumn$3, v);
      if (n[k + 1] === v) return;
      if (t.watched === true) t.writing(r, brightnessColumn$3);
      n[k + 1] = v;
      t.written(r, (r & 4194303) * 68, 32);
    }
    get cargo() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      return t.objects[r * 1 + 0];
    }
    set cargo(v) {
      refuseAssignment$4();
    }
    get facing() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      return n[k + 3];
    }
    set facing(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      if (!(typeof v === 'number' && typeof v === 'number')) t.checked(facingColumn$5, v);
      t.claim(r, facingColumn$5);
      if (n[k + 3] === v) return;
      if (t.watched === true) t.writing(r, facingColumn$5);
      n[k + 3] = v;
      t.written(r, (r & 4194303) * 68, 128);
    }
    get fuel() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      return n[k + 4];
    }
    set fuel(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      if (!(Number.isInteger(v) && v >= 0 && v <= 255)) t.checked(fuelColumn$6, v);
      if (n[k + 4] === v) return;
      if (t.watched === true) t.writing(r, fuelColumn$6);
      n[k + 4] = v;
      t.written(r, (r & 4194303) * 68, 256);
    }
    get gear() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      return choices$7[n[k + 6]];
    }
    set gear(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      const c = /** @type {number} */ (codes$9.get(v));
      if (c === undefined) t.checked(gearColumn$8, v);
      t.claim(r, gearColumn$8);
      if (n[k + 6] === c) return;
      if (t.watched === true) t.writing(r, gearColumn$8);
      n[k + 6] = c;
      t.written(r, (r & 4194303) * 68, 512);
    }
    get lean() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      return n[k + 8];
    }
    set lean(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      if (!(typeof v === 'number')) t.checked(leanColumn$10, v);
      t.claim(r, leanColumn$10);
      if (n[k + 8] === v) return;
      if (t.watched === true) t.writing(r, leanColumn$10);
      n[k + 8] = v;
      t.written(r, (r & 4194303) * 68, 1024);
    }
    get position() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      return this.#view6 ?? (this.#view6 = new View6(t, r));
    }
    set position(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      if (v === undefined || v === null) t.checked(positionColumn$1, null);
      const x = v.x,
        y = v.y;
      if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
      t.claim(r, positionColumn$1);
      if (n[k + 10] === x && n[k + 11] === y) return;
      if (t.watched === true) t.writing(r, positionColumn$1);
      n[k + 10] = x;
      n[k + 11] = y;
      t.written(r, (r & 4194303) * 68, 2048);
    }
    /** @param {number} x @param {number} y */
    setPosition(x, y) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Cart');
      const n = t.numbers,
        k = (r & 4194303) * 34;
      if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$1, x, y);
      t.claim(r, positionColumn$1);
      if (n[k + 10] === x && n[k + 11] === y) return;
      if (t.watched === true) t.writing(r, positionColumn$1);
      n[k + 10] = x;
      n[k + 11] = y;
      t.written(r, (r & 4194303) * 68, 2048);
    }
  }
  const own0 = asOwn$11(Cart_.prototype, 'brightness');
  const own1 = asOwn$11(Cart_.prototype, 'cargo');
  const own2 = asOwn$11(Cart_.prototype, 'facing');
  const own3 = asOwn$11(Cart_.prototype, 'fuel');
  const own4 = asOwn$11(Cart_.prototype, 'gear');
  const own5 = asOwn$11(Cart_.prototype, 'lean');
  const own6 = asOwn$11(Cart_.prototype, 'position');
  Object.setPrototypeOf(Cart_.prototype, Handle$12.prototype);
  Object.defineProperty(Cart_, 'name', { value: 'Cart' });
  return {
    create: (table, row, netId) => /** @type {any} */ (new Cart_(table, row, netId)),
    bind: Cart_.$bind,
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
        if (v === undefined) v = t.initial(brightnessColumn$3);
        if (!(typeof v === 'number')) t.checked(brightnessColumn$3, v);
        first0 = v;
      }
      {
        /** @type {any} */ let v = values.cargo;
        if (v === undefined) v = t.initial(cargoColumn$13);
        first1 = t.newCollection(r, cargoColumn$13, v);
      }
      {
        /** @type {any} */ let v = values.facing;
        if (v === undefined) v = t.initial(facingColumn$5);
        if (!(typeof v === 'number' && typeof v === 'number')) t.checked(facingColumn$5, v);
        first2 = v;
      }
      {
        /** @type {any} */ let v = values.fuel;
        if (v === undefined) v = t.initial(fuelColumn$6);
        if (!(Number.isInteger(v) && v >= 0 && v <= 255)) t.checked(fuelColumn$6, v);
        first3 = v;
      }
      {
        /** @type {any} */ let v = values.gear;
        if (v === undefined) v = t.initial(gearColumn$8);
        const c = /** @type {number} */ (codes$14.get(v));
        if (c === undefined) t.checked(gearColumn$8, v);
        first4 = c;
      }
      {
        /** @type {any} */ let v = values.lean;
        if (v === undefined) v = t.initial(leanColumn$10);
        if (!(typeof v === 'number')) t.checked(leanColumn$10, v);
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
        k = (r & 4194303) * 34;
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
