// Generated from game.ts: see generated.test.ts.
/** @import { Codec } from '../../../src/codec/codec.ts' */
/** @import { Column } from '../../../src/world/columns.ts' */
/** @import { Handle } from '../../../src/world/handle.ts' */
/** @import { HandleCode, Table } from '../../../src/world/table.ts' */

/**
 * @param {typeof import('../../../src/world/handle.ts').throwDeleted} throwDeleted$0
 * @param {Column} brightnessColumn$1
 * @param {Column} facingColumn$2
 * @param {Column} fuelColumn$3
 * @param {Column} gearColumn$4
 * @param {Column} leanColumn$5
 * @param {Column} positionColumn$6
 * @param {symbol} inspect$7
 * @param {() => never} refuseAssignment$8
 * @param {NonNullable<Codec['is']['choices']>} choices$9
 * @param {Map<unknown, number>} codes$10
 * @param {typeof import('../../../src/world/handle.ts').asOwn} asOwn$11
 * @param {{ prototype: Handle }} Handle$12
 * @param {Column} cargoColumn$13
 * @param {Map<unknown, number>} codes$14
 * @returns {HandleCode}
 */
export default function compiled(
  throwDeleted$0,
  brightnessColumn$1,
  facingColumn$2,
  fuelColumn$3,
  gearColumn$4,
  leanColumn$5,
  positionColumn$6,
  inspect$7,
  refuseAssignment$8,
  choices$9,
  codes$10,
  asOwn$11,
  Handle$12,
  cargoColumn$13,
  codes$14,
) {
  function deleted() {
    throwDeleted$0('Cart');
  }
  /** @param {Table} t @param {number} r */
  function touch0(t, r) {
    if (t.watched === true) t.writing(r, brightnessColumn$1);
    const { ints } = t,
      i = r * 68,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 32;
  }
  /** @param {Table} t @param {number} r */
  function touch2(t, r) {
    if (t.watched === true) t.writing(r, facingColumn$2);
    const { ints } = t,
      i = r * 68,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 128;
  }
  /** @param {Table} t @param {number} r */
  function touch3(t, r) {
    if (t.watched === true) t.writing(r, fuelColumn$3);
    const { ints } = t,
      i = r * 68,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 256;
  }
  /** @param {Table} t @param {number} r */
  function touch4(t, r) {
    if (t.watched === true) t.writing(r, gearColumn$4);
    const { ints } = t,
      i = r * 68,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 512;
  }
  /** @param {Table} t @param {number} r */
  function touch5(t, r) {
    if (t.watched === true) t.writing(r, leanColumn$5);
    const { ints } = t,
      i = r * 68,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 1024;
  }
  /** @param {Table} t @param {number} r */
  function touch6(t, r) {
    if (t.watched === true) t.writing(r, positionColumn$6);
    const { ints } = t,
      i = r * 68,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 2048;
  }
  /** @param {any} h @param {unknown} v */
  function refuse6x(h, v) {
    h.$table.checked(positionColumn$6, { ...view6(h), x: v });
  }
  /** @param {any} h @param {unknown} v */
  function refuse6y(h, v) {
    h.$table.checked(positionColumn$6, { ...view6(h), y: v });
  }
  class Cart_ {
    /** @type {any} */ #view6 = null;
    #table;
    #row = 0;
    #netId = 0;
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
      handle.#view6 = null;
    }
    static $View6 = class View {
      #handle;
      /** @param {Cart_} handle */
      constructor(handle) {
        this.#handle = handle;
        Object.defineProperty(this, 'x', axes6.x);
        Object.defineProperty(this, 'y', axes6.y);
      }
      /** @type {Record<string, number> & ThisType<View>} */
      static axes = {
        get x() {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          return t.numbers[r * 34 + 10];
        },
        set x(v) {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0 || !(typeof v === 'number')) refuse6x(h, v);
          const n = t.numbers,
            k = r * 34 + 10;
          t.claim(r, positionColumn$6);
          if (n[k] !== v) {
            touch6(t, r);
            n[k] = v;
          }
        },
        get y() {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0) deleted();
          return t.numbers[r * 34 + 11];
        },
        set y(v) {
          const h = this.#handle;
          const t = h.#table,
            r = h.#row;
          if (r < 0 || !(typeof v === 'number')) refuse6y(h, v);
          const n = t.numbers,
            k = r * 34 + 11;
          t.claim(r, positionColumn$6);
          if (n[k] !== v) {
            touch6(t, r);
            n[k] = v;
          }
        },
      };
      [inspect$7]() {
        return { ...this };
      }
    };
    /** @param {Cart_} h */
    static $view6(h) {
      if (h.#row < 0) deleted();
      return (h.#view6 ??= new Cart_.$View6(h));
    }
    get brightness() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 34 + 1];
    }
    set brightness(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(typeof v === 'number')) t.checked(brightnessColumn$1, v);
      const n = t.numbers,
        k = r * 34 + 1;
      if (n[k] !== v) {
        touch0(t, r);
        n[k] = v;
      }
    }
    get cargo() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.objects[r * 1 + 0];
    }
    set cargo(v) {
      refuseAssignment$8();
    }
    get facing() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 34 + 3];
    }
    set facing(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(typeof v === 'number' && typeof v === 'number')) t.checked(facingColumn$2, v);
      const n = t.numbers,
        k = r * 34 + 3;
      t.claim(r, facingColumn$2);
      if (n[k] !== v) {
        touch2(t, r);
        n[k] = v;
      }
    }
    get fuel() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 34 + 4];
    }
    set fuel(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(Number.isInteger(v) && v >= 0 && v <= 255)) t.checked(fuelColumn$3, v);
      const n = t.numbers,
        k = r * 34 + 4;
      if (n[k] !== v) {
        touch3(t, r);
        n[k] = v;
      }
    }
    get gear() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return choices$9[t.numbers[r * 34 + 6]];
    }
    set gear(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      const c = /** @type {number} */ (codes$10.get(v));
      if (c === undefined) t.checked(gearColumn$4, v);
      const n = t.numbers,
        k = r * 34 + 6;
      t.claim(r, gearColumn$4);
      if (n[k] !== c) {
        touch4(t, r);
        n[k] = c;
      }
    }
    get lean() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 34 + 8];
    }
    set lean(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(typeof v === 'number')) t.checked(leanColumn$5, v);
      const n = t.numbers,
        k = r * 34 + 8;
      t.claim(r, leanColumn$5);
      if (n[k] !== v) {
        touch5(t, r);
        n[k] = v;
      }
    }
    get position() {
      return this.#view6 ?? view6(this);
    }
    set position(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (v === undefined || v === null) t.checked(positionColumn$6, null);
      const x = v.x,
        y = v.y;
      if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$6, x, y);
      const n = t.numbers,
        k = r * 34;
      t.claim(r, positionColumn$6);
      if (n[k + 10] !== x || n[k + 11] !== y) {
        touch6(t, r);
        n[k + 10] = x;
        n[k + 11] = y;
      }
    }
    /** @param {number} x @param {number} y */
    setPosition(x, y) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$6, x, y);
      const n = t.numbers,
        k = r * 34;
      t.claim(r, positionColumn$6);
      if (n[k + 10] !== x || n[k + 11] !== y) {
        touch6(t, r);
        n[k + 10] = x;
        n[k + 11] = y;
      }
    }
  }
  const view6 = new Proxy(Cart_.$view6, {});
  const axes6 = Object.getOwnPropertyDescriptors(Cart_.$View6.axes);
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
        if (v === undefined) v = t.initial(brightnessColumn$1);
        if (!(typeof v === 'number')) t.checked(brightnessColumn$1, v);
        first0 = v;
      }
      {
        /** @type {any} */ let v = values.cargo;
        if (v === undefined) v = t.initial(cargoColumn$13);
        first1 = t.newCollection(r, cargoColumn$13, v);
      }
      {
        /** @type {any} */ let v = values.facing;
        if (v === undefined) v = t.initial(facingColumn$2);
        if (!(typeof v === 'number' && typeof v === 'number')) t.checked(facingColumn$2, v);
        first2 = v;
      }
      {
        /** @type {any} */ let v = values.fuel;
        if (v === undefined) v = t.initial(fuelColumn$3);
        if (!(Number.isInteger(v) && v >= 0 && v <= 255)) t.checked(fuelColumn$3, v);
        first3 = v;
      }
      {
        /** @type {any} */ let v = values.gear;
        if (v === undefined) v = t.initial(gearColumn$4);
        const c = /** @type {number} */ (codes$14.get(v));
        if (c === undefined) t.checked(gearColumn$4, v);
        first4 = c;
      }
      {
        /** @type {any} */ let v = values.lean;
        if (v === undefined) v = t.initial(leanColumn$5);
        if (!(typeof v === 'number')) t.checked(leanColumn$5, v);
        first5 = v;
      }
      {
        /** @type {any} */ let v = values.position;
        if (v === undefined) v = t.initial(positionColumn$6);
        if (v === undefined || v === null) t.checked(positionColumn$6, null);
        const x = v.x,
          y = v.y;
        if (!(typeof x === 'number' && typeof y === 'number')) t.refuseAxes(positionColumn$6, x, y);
        first6 = x;
        first7 = y;
      }
      const n = t.numbers,
        k = r * 34;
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
