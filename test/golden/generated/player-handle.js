// Generated from game.ts: see generated.test.ts.
/** @import { Codec } from '../../../src/codec/codec.ts' */
/** @import { Column } from '../../../src/world/columns.ts' */
/** @import { Handle } from '../../../src/world/handle.ts' */
/** @import { HandleCode, Table } from '../../../src/world/table.ts' */

/**
 * @param {typeof import('../../../src/world/handle.ts').throwDeleted} throwDeleted$0
 * @param {NonNullable<Codec['is']['choices']>} choices$1
 * @param {Column} connectedColumn$2
 * @param {Map<unknown, number>} codes$3
 * @param {() => never} refuseAssignment$4
 * @param {Column} goldColumn$5
 * @param {Column} healthColumn$6
 * @param {Column} manaColumn$7
 * @param {Column} maxHealthColumn$8
 * @param {Column} nameColumn$9
 * @param {Column} sessionIdColumn$10
 * @param {NonNullable<Codec['is']['load']>} load$11
 * @param {Column} targetColumn$12
 * @param {Column} $_hurtColumn$13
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
  choices$1,
  connectedColumn$2,
  codes$3,
  refuseAssignment$4,
  goldColumn$5,
  healthColumn$6,
  manaColumn$7,
  maxHealthColumn$8,
  nameColumn$9,
  sessionIdColumn$10,
  load$11,
  targetColumn$12,
  $_hurtColumn$13,
  codes$14,
  asOwn$15,
  Handle$16,
  codes$17,
  friendsColumn$18,
  codes$19,
  compute$20,
) {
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
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return choices$1[n[k + 1]];
    }
    set connected(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      const c = /** @type {number} */ (v === true ? 1 : v === false ? 0 : undefined);
      if (c === undefined) t.checked(connectedColumn$2, v);
      if (n[k + 1] === c) return;
      if (t.watched === true) t.writing(r, connectedColumn$2);
      n[k + 1] = c;
      t.written(r, (r & 4194303) * 28, 32);
    }
    get friends() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return t.objects[r * 7 + 0];
    }
    set friends(v) {
      refuseAssignment$4();
    }
    get gold() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return n[k + 2];
    }
    set gold(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      if (!(Number.isInteger(v) && v >= 0 && v <= 4294967295)) t.checked(goldColumn$5, v);
      if (n[k + 2] === v) return;
      if (t.watched === true) t.writing(r, goldColumn$5);
      n[k + 2] = v;
      t.written(r, (r & 4194303) * 28, 128);
    }
    get health() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return n[k + 3];
    }
    set health(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      if (!(Number.isInteger(v) && v >= -2147483648 && v <= 2147483647)) t.checked(healthColumn$6, v);
      if (n[k + 3] === v) return;
      if (t.watched === true) t.writing(r, healthColumn$6);
      n[k + 3] = v;
      t.written(r, (r & 4194303) * 28, 256);
    }
    get mana() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return n[k + 4];
    }
    set mana(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      if (!(Number.isInteger(v) && v >= 0 && v <= 65535)) t.checked(manaColumn$7, v);
      if (n[k + 4] === v) return;
      if (t.watched === true) t.writing(r, manaColumn$7);
      n[k + 4] = v;
      t.written(r, (r & 4194303) * 28, 512);
    }
    get maxHealth() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return n[k + 5];
    }
    set maxHealth(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      if (!(Number.isInteger(v) && v >= -2147483648 && v <= 2147483647)) t.checked(maxHealthColumn$8, v);
      if (n[k + 5] === v) return;
      if (t.watched === true) t.writing(r, maxHealthColumn$8);
      n[k + 5] = v;
      t.written(r, (r & 4194303) * 28, 1024);
    }
    get name() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return t.objects[r * 7 + 1];
    }
    set name(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      const s = t.checked(nameColumn$9, v);
      if (t.objects[r * 7 + 1] === s) return;
      t.reindex(r, nameColumn$9, s);
      if (t.watched === true) t.writing(r, nameColumn$9);
      t.objects[r * 7 + 1] = s;
      t.written(r, (r & 4194303) * 28, 2048);
    }
    get sessionId() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return t.objects[r * 7 + 2];
    }
    set sessionId(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      const s = t.checked(sessionIdColumn$10, v);
      if (t.objects[r * 7 + 2] === s) return;
      t.reindex(r, sessionIdColumn$10, s);
      if (t.watched === true) t.writing(r, sessionIdColumn$10);
      t.objects[r * 7 + 2] = s;
      t.written(r, (r & 4194303) * 28, 4096);
    }
    get target() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return load$11(t.objects[r * 7 + 3], t.entityOf);
    }
    set target(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      const s = t.checked(targetColumn$12, v);
      if (t.objects[r * 7 + 3] === s) return;
      t.relink(r, targetColumn$12, s);
    }
    get $_hurt() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return choices$1[n[k + 6]];
    }
    set $_hurt(v) {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      const c = /** @type {number} */ (v === true ? 1 : v === false ? 0 : undefined);
      if (c === undefined) t.checked($_hurtColumn$13, v);
      if (n[k + 6] === c) return;
      if (t.watched === true) t.writing(r, $_hurtColumn$13);
      n[k + 6] = c;
      t.written(r, (r & 4194303) * 28, 16384);
    }
    get character() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
      return t.surroundings.playerAt(t.slotAt(r)).character;
    }
    get roles() {
      const t = this.#table,
        r = this.#row;
      if (r < 0) throwDeleted$0('Player');
      const n = t.numbers,
        k = (r & 4194303) * 14;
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
        if (v === undefined) v = t.initial(connectedColumn$2);
        const c = /** @type {number} */ (v === true ? 1 : v === false ? 0 : undefined);
        if (c === undefined) t.checked(connectedColumn$2, v);
        first0 = c;
      }
      {
        /** @type {any} */ let v = values.friends;
        if (v === undefined) v = t.initial(friendsColumn$18);
        first1 = t.newCollection(r, friendsColumn$18, v);
      }
      {
        /** @type {any} */ let v = values.gold;
        if (v === undefined) v = t.initial(goldColumn$5);
        if (!(Number.isInteger(v) && v >= 0 && v <= 4294967295)) t.checked(goldColumn$5, v);
        first2 = v;
      }
      {
        /** @type {any} */ let v = values.health;
        if (v === undefined) v = t.initial(healthColumn$6);
        if (!(Number.isInteger(v) && v >= -2147483648 && v <= 2147483647)) t.checked(healthColumn$6, v);
        first3 = v;
      }
      {
        /** @type {any} */ let v = values.mana;
        if (v === undefined) v = t.initial(manaColumn$7);
        if (!(Number.isInteger(v) && v >= 0 && v <= 65535)) t.checked(manaColumn$7, v);
        first4 = v;
      }
      {
        /** @type {any} */ let v = values.maxHealth;
        if (v === undefined) v = t.initial(maxHealthColumn$8);
        if (!(Number.isInteger(v) && v >= -2147483648 && v <= 2147483647)) t.checked(maxHealthColumn$8, v);
        first5 = v;
      }
      {
        /** @type {any} */ let v = values.name;
        if (v === undefined) v = t.initial(nameColumn$9);
        const s = t.checked(nameColumn$9, v);
        first6 = s;
      }
      {
        /** @type {any} */ let v = values.sessionId;
        if (v === undefined) v = t.initial(sessionIdColumn$10);
        const s = t.checked(sessionIdColumn$10, v);
        first7 = s;
      }
      {
        /** @type {any} */ let v = values.target;
        if (v === undefined) v = t.initial(targetColumn$12);
        const s = t.checked(targetColumn$12, v);
        first8 = s;
      }
      {
        /** @type {any} */ let v = undefined;
        if (v === undefined) v = t.initial($_hurtColumn$13);
        const c = /** @type {number} */ (v === true ? 1 : v === false ? 0 : undefined);
        if (c === undefined) t.checked($_hurtColumn$13, v);
        first9 = c;
      }
      const n = t.numbers,
        k = (r & 4194303) * 14;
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
