// Generated from game.ts: see generated.test.ts.
/** @import { Codec } from '../../../src/codec/codec.ts' */
/** @import { Column } from '../../../src/world/columns.ts' */
/** @import { Handle } from '../../../src/world/handle.ts' */
/** @import { HandleCode, Table } from '../../../src/world/table.ts' */

/**
 * @param {typeof import('../../../src/world/handle.ts').throwDeleted} throwDeleted$0
 * @param {Column} connectedColumn$1
 * @param {Column} goldColumn$2
 * @param {Column} healthColumn$3
 * @param {Column} manaColumn$4
 * @param {Column} maxHealthColumn$5
 * @param {Column} nameColumn$6
 * @param {Column} sessionIdColumn$7
 * @param {Column} $_hurtColumn$8
 * @param {NonNullable<Codec['is']['choices']>} choices$9
 * @param {Map<unknown, number>} codes$10
 * @param {() => never} refuseAssignment$11
 * @param {NonNullable<Codec['is']['load']>} load$12
 * @param {Column} targetColumn$13
 * @param {Map<unknown, number>} codes$14
 * @param {typeof import('../../../src/world/handle.ts').asOwn} asOwn$15
 * @param {{ prototype: Handle }} Handle$16
 * @param {Map<unknown, number>} codes$17
 * @param {Column} friendsColumn$18
 * @param {Map<unknown, number>} codes$19
 * @param {(...inputs: unknown[]) => unknown} compute$20
 * @returns {HandleCode}
 */
export default function compiled(
  throwDeleted$0,
  connectedColumn$1,
  goldColumn$2,
  healthColumn$3,
  manaColumn$4,
  maxHealthColumn$5,
  nameColumn$6,
  sessionIdColumn$7,
  $_hurtColumn$8,
  choices$9,
  codes$10,
  refuseAssignment$11,
  load$12,
  targetColumn$13,
  codes$14,
  asOwn$15,
  Handle$16,
  codes$17,
  friendsColumn$18,
  codes$19,
  compute$20,
) {
  function deleted() {
    throwDeleted$0('Player');
  }
  /** @param {Table} t @param {number} r */
  function touch0(t, r) {
    if (t.watched === true) t.writing(r, connectedColumn$1);
    const { ints } = t,
      i = r * 28,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 32;
  }
  /** @param {Table} t @param {number} r */
  function touch2(t, r) {
    if (t.watched === true) t.writing(r, goldColumn$2);
    const { ints } = t,
      i = r * 28,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 128;
  }
  /** @param {Table} t @param {number} r */
  function touch3(t, r) {
    if (t.watched === true) t.writing(r, healthColumn$3);
    const { ints } = t,
      i = r * 28,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 256;
  }
  /** @param {Table} t @param {number} r */
  function touch4(t, r) {
    if (t.watched === true) t.writing(r, manaColumn$4);
    const { ints } = t,
      i = r * 28,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 512;
  }
  /** @param {Table} t @param {number} r */
  function touch5(t, r) {
    if (t.watched === true) t.writing(r, maxHealthColumn$5);
    const { ints } = t,
      i = r * 28,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 1024;
  }
  /** @param {Table} t @param {number} r */
  function touch6(t, r) {
    if (t.watched === true) t.writing(r, nameColumn$6);
    const { ints } = t,
      i = r * 28,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 2048;
  }
  /** @param {Table} t @param {number} r */
  function touch7(t, r) {
    if (t.watched === true) t.writing(r, sessionIdColumn$7);
    const { ints } = t,
      i = r * 28,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 4096;
  }
  /** @param {Table} t @param {number} r */
  function touch9(t, r) {
    if (t.watched === true) t.writing(r, $_hurtColumn$8);
    const { ints } = t,
      i = r * 28,
      flags = ints[i];
    if (!flags) t.dirty[t.dirtyCount++] = r;
    ints[i] = flags | 16384;
  }
  class Player_ {
    #table;
    #row = 0;
    #netId = 0;
    /** @param {Table} table @param {number} row @param {number} netId */
    constructor(table, row, netId) {
      this.#table = table;
      this.#row = row;
      this.#netId = netId;
      Object.defineProperty(this, 'connected', own0);
      Object.defineProperty(this, 'friends', own1);
      Object.defineProperty(this, 'gold', own2);
      Object.defineProperty(this, 'health', own3);
      Object.defineProperty(this, 'mana', own4);
      Object.defineProperty(this, 'maxHealth', own5);
      Object.defineProperty(this, 'name', own6);
      Object.defineProperty(this, 'sessionId', own7);
      Object.defineProperty(this, 'target', own8);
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
    }
    get connected() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return choices$9[t.numbers[r * 14 + 1]];
    }
    set connected(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      const c = /** @type {number} */ (v === true ? 1 : v === false ? 0 : undefined);
      if (c === undefined) t.checked(connectedColumn$1, v);
      const n = t.numbers,
        k = r * 14 + 1;
      if (n[k] !== c) {
        touch0(t, r);
        n[k] = c;
      }
    }
    get friends() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.objects[r * 7 + 0];
    }
    set friends(v) {
      refuseAssignment$11();
    }
    get gold() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 14 + 2];
    }
    set gold(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(Number.isInteger(v) && v >= 0 && v <= 4294967295)) t.checked(goldColumn$2, v);
      const n = t.numbers,
        k = r * 14 + 2;
      if (n[k] !== v) {
        touch2(t, r);
        n[k] = v;
      }
    }
    get health() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 14 + 3];
    }
    set health(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(Number.isInteger(v) && v >= -2147483648 && v <= 2147483647)) t.checked(healthColumn$3, v);
      const n = t.numbers,
        k = r * 14 + 3;
      if (n[k] !== v) {
        touch3(t, r);
        n[k] = v;
      }
    }
    get mana() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 14 + 4];
    }
    set mana(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(Number.isInteger(v) && v >= 0 && v <= 65535)) t.checked(manaColumn$4, v);
      const n = t.numbers,
        k = r * 14 + 4;
      if (n[k] !== v) {
        touch4(t, r);
        n[k] = v;
      }
    }
    get maxHealth() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.numbers[r * 14 + 5];
    }
    set maxHealth(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      if (!(Number.isInteger(v) && v >= -2147483648 && v <= 2147483647)) t.checked(maxHealthColumn$5, v);
      const n = t.numbers,
        k = r * 14 + 5;
      if (n[k] !== v) {
        touch5(t, r);
        n[k] = v;
      }
    }
    get name() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.objects[r * 7 + 1];
    }
    set name(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      const s = t.checked(nameColumn$6, v);
      if (t.objects[r * 7 + 1] !== s) {
        t.reindex(r, nameColumn$6, s);
        touch6(t, r);
        t.objects[r * 7 + 1] = s;
      }
    }
    get sessionId() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.objects[r * 7 + 2];
    }
    set sessionId(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      const s = t.checked(sessionIdColumn$7, v);
      if (t.objects[r * 7 + 2] !== s) {
        t.reindex(r, sessionIdColumn$7, s);
        touch7(t, r);
        t.objects[r * 7 + 2] = s;
      }
    }
    get target() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return load$12(t.objects[r * 7 + 3], t.entityOf);
    }
    set target(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      const s = t.checked(targetColumn$13, v);
      if (t.objects[r * 7 + 3] !== s) {
        t.relink(r, targetColumn$13, s);
      }
    }
    get $_hurt() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return choices$9[t.numbers[r * 14 + 6]];
    }
    set $_hurt(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      const c = /** @type {number} */ (v === true ? 1 : v === false ? 0 : undefined);
      if (c === undefined) t.checked($_hurtColumn$8, v);
      const n = t.numbers,
        k = r * 14 + 6;
      if (n[k] !== c) {
        touch9(t, r);
        n[k] = c;
      }
    }
    get character() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.surroundings.playerAt(t.slotAt(r)).character;
    }
    get roles() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) deleted();
      return t.surroundings.playerAt(t.slotAt(r)).roles;
    }
  }
  const own0 = asOwn$15(Player_.prototype, 'connected');
  const own1 = asOwn$15(Player_.prototype, 'friends');
  const own2 = asOwn$15(Player_.prototype, 'gold');
  const own3 = asOwn$15(Player_.prototype, 'health');
  const own4 = asOwn$15(Player_.prototype, 'mana');
  const own5 = asOwn$15(Player_.prototype, 'maxHealth');
  const own6 = asOwn$15(Player_.prototype, 'name');
  const own7 = asOwn$15(Player_.prototype, 'sessionId');
  const own8 = asOwn$15(Player_.prototype, 'target');
  Object.setPrototypeOf(Player_.prototype, Handle$16.prototype);
  Object.defineProperty(Player_, 'name', { value: 'Player' });
  return {
    create: (table, row, netId) => /** @type {any} */ (new Player_(table, row, netId)),
    bind: Player_.$bind,
    /** @param {Record<string, any>} values */
    fill(t, r, values) {
      for (const key in values)
        switch (key) {
          case 'connected':
          case 'friends':
          case 'gold':
          case 'health':
          case 'mana':
          case 'maxHealth':
          case 'name':
          case 'sessionId':
          case 'target':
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
      let first8;
      let first9;
      {
        /** @type {any} */ let v = values.connected;
        if (v === undefined) v = t.initial(connectedColumn$1);
        const c = /** @type {number} */ (v === true ? 1 : v === false ? 0 : undefined);
        if (c === undefined) t.checked(connectedColumn$1, v);
        first0 = c;
      }
      {
        /** @type {any} */ let v = values.friends;
        if (v === undefined) v = t.initial(friendsColumn$18);
        first1 = t.newCollection(r, friendsColumn$18, v);
      }
      {
        /** @type {any} */ let v = values.gold;
        if (v === undefined) v = t.initial(goldColumn$2);
        if (!(Number.isInteger(v) && v >= 0 && v <= 4294967295)) t.checked(goldColumn$2, v);
        first2 = v;
      }
      {
        /** @type {any} */ let v = values.health;
        if (v === undefined) v = t.initial(healthColumn$3);
        if (!(Number.isInteger(v) && v >= -2147483648 && v <= 2147483647)) t.checked(healthColumn$3, v);
        first3 = v;
      }
      {
        /** @type {any} */ let v = values.mana;
        if (v === undefined) v = t.initial(manaColumn$4);
        if (!(Number.isInteger(v) && v >= 0 && v <= 65535)) t.checked(manaColumn$4, v);
        first4 = v;
      }
      {
        /** @type {any} */ let v = values.maxHealth;
        if (v === undefined) v = t.initial(maxHealthColumn$5);
        if (!(Number.isInteger(v) && v >= -2147483648 && v <= 2147483647)) t.checked(maxHealthColumn$5, v);
        first5 = v;
      }
      {
        /** @type {any} */ let v = values.name;
        if (v === undefined) v = t.initial(nameColumn$6);
        const s = t.checked(nameColumn$6, v);
        first6 = s;
      }
      {
        /** @type {any} */ let v = values.sessionId;
        if (v === undefined) v = t.initial(sessionIdColumn$7);
        const s = t.checked(sessionIdColumn$7, v);
        first7 = s;
      }
      {
        /** @type {any} */ let v = values.target;
        if (v === undefined) v = t.initial(targetColumn$13);
        const s = t.checked(targetColumn$13, v);
        first8 = s;
      }
      {
        /** @type {any} */ let v = undefined;
        if (v === undefined) v = t.initial($_hurtColumn$8);
        const c = /** @type {number} */ (v === true ? 1 : v === false ? 0 : undefined);
        if (c === undefined) t.checked($_hurtColumn$8, v);
        first9 = c;
      }
      const n = t.numbers,
        k = r * 14;
      n[k + 1] = first0;
      t.objects[r * 7 + 0] = first1;
      n[k + 2] = first2;
      n[k + 3] = first3;
      n[k + 4] = first4;
      n[k + 5] = first5;
      t.objects[r * 7 + 1] = first6;
      t.objects[r * 7 + 2] = first7;
      t.objects[r * 7 + 3] = first8;
      n[k + 6] = first9;
    },
    derive: (t, r, h) => {
      if (t.ints[r * 28 + 0] & 2 || t.ints[r * 28 + 0] & 256) {
        try {
          h.$_hurt = compute$20(h.health);
        } catch (error) {
          t.surroundings.report(error);
        }
      }
    },
  };
}
