import type { Codec } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import { PLAYER_MEMBERS, withPrefix } from '../shape/members.ts';
import { type Column, DIRTY, type RowPlan } from './columns.ts';
import { asOwn, Handle, throwDeleted } from './handle.ts';
import { CREATED } from './rows.ts';
import { INSPECT } from './showing.ts';
import { type GeneratedCode, lines, literal, Source } from './source.ts';

// In the generated code `t` is the table, `r` the row, `k` its start in the numbers `n`, and `v` the value being
// written. Its JSDoc is for tsc, which checks the copies in test/golden/generated.
//
// V8 inlines only about 900 bytes of bytecode into one function, and a float that is passed to a call is allocated. So
// an accessor holds as little as it can: errors, and all that does not need the value, are in functions of their own.

/** A test that passes for every value of one number codec. A value that fails goes to the codec for its error. */
function fits({ is }: Codec, value: string): string {
  const { lane, saturating, axes } = is;
  if (typeof lane !== 'object' || lane.form !== 'integer' || axes?.length === 4) return `typeof ${value} === 'number'`;
  const range = saturating ? '' : ` && ${value} >= ${literal(lane.low)} && ${value} <= ${lane.high}`;
  return `Number.isInteger(${value})${range}`;
}

const fitsAll = (column: Column, value: string): string =>
  column.codecs.map((codec) => fits(codec, value)).join(' && ');

/** Declares `t` and `r` for a handle that must exist. */
const opening = (handle: string): string => `const t = ${handle}.#table, r = ${handle}.#row; if (r < 0) deleted();`;

interface Checked {
  readonly code: string;
  readonly stores: [place: string, local: string][];
}

class HandleSource {
  private readonly source = new Source();
  private readonly plan: RowPlan;
  private readonly numbers: string;

  constructor(plan: RowPlan) {
    this.plan = plan;
    this.numbers = `const n = t.numbers, k = r * ${plan.numbers};`;
  }

  /**
   * A handle's only own properties are its fields' accessors, so that `{ ...entity }` copies its fields. They take no
   * room in it, since all handles of an archetype share them. The class has no `extends`, whose call would be shared too.
   */
  generate(): GeneratedCode {
    const { columns, model } = this.plan;
    const vectors = columns.filter(({ kind }) => kind === 'vector');
    const stored = columns.filter(({ member }) => member);
    const playerMembers = model.name === 'Player' ? PLAYER_MEMBERS : [];
    const body = `
      function deleted() { ${this.source.call(throwDeleted)}('${model.name}'); }
      ${lines(columns, (column) => this.touching(column))}
      ${lines(vectors, (column) => this.refusing(column))}
      class ${model.name}_ {
        ${lines(vectors, ({ index }) => `/** @type {any} */ #view${index} = null;`)}
        #table; #row = 0; #netId = 0;
        /** @param {Table} table @param {number} row @param {number} netId */
        constructor(table, row, netId) {
          this.#table = table; this.#row = row; this.#netId = netId;
          ${lines(stored, ({ name, index }) => `Object.defineProperty(this, '${name}', own${index});`)}
        }
        get $table() { return this.#table; }
        get $row() { return this.#row; }
        get netId() { return this.#netId; }
        /** @param {any} handle @param {number} row */
        static $bind(handle, row, netId = handle.#netId) {
          handle.#row = row; handle.#netId = netId;
          ${lines(vectors, ({ index }) => `handle.#view${index} = null;`)}
        }
        ${lines(vectors, (column) => this.vectorView(column))}
        ${lines(columns, (column) => this.accessors(column))}
        ${lines(playerMembers, (name) => `get ${name}() { ${opening('this')} return t.surroundings.playerAt(t.slotAt(r)).${name}; }`)}
      }
      ${lines(vectors, (column) => this.viewMaker(column))}
      ${lines(stored, ({ name, index }) => `const own${index} = ${this.source.call(asOwn)}(${model.name}_.prototype, '${name}');`)}
      Object.setPrototypeOf(${model.name}_.prototype, ${this.source.call(Handle)}.prototype);
      Object.defineProperty(${model.name}_, 'name', { value: '${model.name}' });
      return {
        create: (table, row, netId) => /** @type {any} */ (new ${model.name}_(table, row, netId)),
        bind: ${model.name}_.$bind,
        /** @param {Record<string, any>} values */
        fill(t, r, values) { ${this.fill()} },
        derive: ${this.derive()},
      };`;
    return this.source.finish(`${model.name}/handle`, body);
  }

  private refTo = (column: Column): string => this.source.ref(column, `${column.name}Column`);
  private number = (column: Column, axis = 0): string => `n[k + ${column.at + axis}]`;
  private numberAlone = (column: Column, axis = 0): string =>
    `t.numbers[r * ${this.plan.numbers} + ${column.at + axis}]`;
  private object = (column: Column): string => `t.objects[r * ${this.plan.objects} + ${column.at}]`;

  /** Declares the locals that hold `v` in stored form, and returns each with its place in the row. */
  private check(column: Column): Checked {
    const definition = column.member?.definition;
    const { code, stores } = this.checkGiven(column);
    const emptying = definition && 'empty' in definition ? `v ??= ${JSON.stringify(definition.empty)}; ` : '';
    return { code: emptying + code, stores };
  }

  private checkGiven(column: Column): Checked {
    const checked = `t.checked(${this.refTo(column)}, v)`;
    const [codec] = column.codecs;
    switch (column.kind) {
      case 'number':
        return { code: `if (!(${fitsAll(column, 'v')})) ${checked};`, stores: [[this.number(column), 'v']] };
      case 'choice': {
        const codes = this.source.ref(new Map(codec.is.choices?.map((choice, code) => [choice, code])), 'codes');
        const code = codec.kind === 'bool' ? 'v === true ? 1 : v === false ? 0 : undefined' : `${codes}.get(v)`;
        const declared = `const c = /** @type {number} */ (${code});`;
        return { code: `${declared} if (c === undefined) ${checked};`, stores: [[this.number(column), 'c']] };
      }
      case 'vector': {
        const { code, stores } = this.checkAxes(column);
        const missing = `if (v === undefined || v === null) t.checked(${this.refTo(column)}, null);`;
        return { code: `${missing} const ${stores.map(([, axis]) => `${axis} = v.${axis}`)}; ${code}`, stores };
      }
      case 'collection':
        return { code: '', stores: [[this.object(column), `t.newCollection(r, ${this.refTo(column)}, v)`]] };
      case 'local':
        return { code: '', stores: [[this.object(column), 'v']] };
      default:
        return { code: `const s = ${checked};`, stores: [[this.object(column), 's']] };
    }
  }

  /** The same for a vector whose axes are locals. Its error is built from those, so that `v` never escapes. */
  private checkAxes(column: Column): Checked {
    const axes = column.codecs[0].is.axes as string[];
    const fit = axes.map((axis) => fitsAll(column, axis)).join(' && ');
    const code = `if (!(${fit})) t.refuseAxes(${this.refTo(column)}, ${axes});`;
    return { code, stores: axes.map((axis, i) => [this.number(column, i), axis]) };
  }

  /** What a write does ahead of storing a new value. */
  private touching(column: Column): string {
    if (column.refers || column.kind === 'collection') return '';
    const ref = this.refTo(column);
    const flag = `const { ints } = t, i = r * ${this.plan.ints}, flags = ints[i];
      if (!flags) t.dirty[t.dirtyCount++] = r;
      ints[i] = flags | ${column.bit};`;
    return `/** @param {Table} t @param {number} r */
      function touch${column.index}(t, r) {
        if (t.watched === true) t.writing(r, ${ref});
        ${column.word === 0 ? flag : `t.flagWritten(r, ${ref});`}
      }`;
  }

  private write(column: Column, { code, stores }: Checked): string {
    if (this.isStatic(column)) return this.refusal(column, 'this');
    if (column.width === 1) return `${opening('this')} ${code} ${this.storeOne(column, 0, stores[0][1])}`;
    return `${opening('this')} ${code} ${column.width > 0 ? this.numbers : ''} ${this.store(column, stores)}`;
  }

  private storeOne(column: Column, axis: number, local: string): string {
    return `const n = t.numbers, k = r * ${this.plan.numbers} + ${column.at + axis}; ${this.store(column, [['n[k]', local]])}`;
  }

  private isStatic = (column: Column): boolean => this.plan.model.static && !!column.member?.replicated;
  private refusal = (column: Column, handle: string): string =>
    `${opening(handle)} t.refuseStatic(${this.refTo(column)});`;

  private store(column: Column, stores: Checked['stores']): string {
    const ref = this.refTo(column);
    const change = column.refers
      ? `t.relink(r, ${ref}, ${stores[0][1]});`
      : `${column.member?.definition.indexed ? `t.reindex(r, ${ref}, ${stores[0][1]});` : ''}
        touch${column.index}(t, r); ${lines(stores, ([place, local]) => `${place} = ${local};`)}`;
    return `${column.claimAt < 0 ? '' : `t.claim(r, ${ref});`}
      if (${stores.map(([place, local]) => `${place} !== ${local}`).join(' || ')}) { ${change} }`;
  }

  private read(column: Column): string {
    const [codec] = column.codecs;
    if (column.kind === 'vector') return `return this.#view${column.index} ?? view${column.index}(this);`;
    const load = column.kind === 'value' && codec.is.load && this.source.ref(codec.is.load, 'load');
    const stored = column.width > 0 ? this.numberAlone(column) : this.object(column);
    const value = load ? `${load}(${stored}, t.entityOf)` : stored;
    return `${opening('this')} return ${column.kind === 'choice' ? `${this.source.ref(codec.is.choices, 'choices')}[${stored}]` : value};`;
  }

  private accessors(column: Column): string {
    const refuse = (): never => {
      throw new DeclarationError('collectionAssigned', column.where, 'change it with add, set, remove and clear');
    };
    const getter = `get ${column.name}() { ${this.read(column)} }`;
    if (column.kind === 'collection')
      return `${getter} set ${column.name}(v) { ${this.source.ref(refuse, 'refuseAssignment')}(); }`;
    const setter = `set ${column.name}(v) { ${this.write(column, this.check(column))} }`;
    return `${getter} ${setter} ${column.kind === 'vector' && column.member ? this.vectorMethod(column) : ''}`;
  }

  /** V8 inlines a method ahead of an accessor, so in a large function only this form is sure to allocate nothing. */
  private vectorMethod(column: Column): string {
    const name = withPrefix('set', column.name);
    if (this.plan.columns.some((other) => other.name === name)) return '';
    const axes = column.codecs[0].is.axes as string[];
    return `\n/** ${axes.map((axis) => `@param {number} ${axis}`).join(' ')} */
      ${name}(${axes}) { ${this.write(column, this.checkAxes(column))} }`;
  }

  /** A live view of a vector, so that a write to one axis is tracked. Its class is inside the handle's, to read its row. */
  private vectorView(column: Column): string {
    const { index } = column;
    const name = `${this.plan.model.name}_`;
    const axes = column.codecs[0].is.axes as string[];
    const write = (axis: string, i: number): string => `const t = h.#table, r = h.#row;
      if (r < 0 || !(${fitsAll(column, 'v')})) refuse${index}${axis}(h, v);
      ${this.storeOne(column, i, 'v')}`;
    const accessor = (axis: string, i: number): string =>
      `get ${axis}() { const h = this.#handle; ${opening('h')} return ${this.numberAlone(column, i)}; },
      set ${axis}(v) { const h = this.#handle; ${this.isStatic(column) ? this.refusal(column, 'h') : write(axis, i)} },`;
    // The axes are the view's own properties, so that `{ ...entity.position }` copies them as its type promises.
    return `static $View${index} = class View {
      #handle;
      /** @param {${name}} handle */
      constructor(handle) {
        this.#handle = handle;
        ${lines(axes, (axis) => `Object.defineProperty(this, '${axis}', axes${index}.${axis});`)}
      }
      /** @type {Record<string, number> & ThisType<View>} */
      static axes = { ${lines(axes, accessor)} };
      [${this.source.ref(INSPECT, 'inspect')}]() { return { ...this }; }
    };
    /** @param {${name}} h */
    static $view${index}(h) { if (h.#row < 0) deleted(); return (h.#view${index} ??= new ${name}.$View${index}(h)); }`;
  }

  /** V8 would inline the making of a view ahead of the accessors that run all the time, but not through a proxy. */
  private viewMaker({ index }: Column): string {
    const name = `${this.plan.model.name}_`;
    return `const view${index} = new Proxy(${name}.$view${index}, {});
      const axes${index} = Object.getOwnPropertyDescriptors(${name}.$View${index}.axes);`;
  }

  /** Throws for a bad value of one axis, or for a deleted entity. */
  private refusing(column: Column): string {
    const refuse = (axis: string): string => `/** @param {any} h @param {unknown} v */
      function refuse${column.index}${axis}(h, v) { h.$table.checked(${this.refTo(column)}, { ...view${column.index}(h), ${axis}: v }); }`;
    return lines(column.codecs[0].is.axes as string[], refuse);
  }

  /** A default or an iterable may run a game's code that grows the table, so nothing is stored until all have run. */
  private fill(): string {
    const stored = this.plan.columns.filter(({ member }) => member);
    const known = stored.length > 0 ? `${lines(stored, ({ name }) => `case '${name}':`)} break;` : '';
    const places: string[] = [];
    const take = (column: Column): string => {
      const { code, stores } = this.check(column);
      const given = column.member ? `values.${column.name}` : 'undefined';
      return `{ /** @type {any} */ let v = ${given}; if (v === undefined) v = t.initial(${this.refTo(column)});
        ${code} ${lines(stores, ([place, local]) => `first${places.push(place) - 1} = ${local};`)} }`;
    };
    const taken = lines(this.plan.columns, take);
    return `for (const key in values) switch (key) { ${known} default: t.refuseUnknown(key); }
      ${lines(places, (_, index) => `let first${index};`)} ${taken}
      ${this.numbers} ${lines(places, (place, index) => `${place} = first${index};`)}`;
  }

  private derive(): string {
    const { plan } = this;
    const computed = plan.model.wire.filter(({ projection }) => projection.compute);
    if (computed.length === 0) return 'undefined';
    const word = (at: number): string => `t.ints[r * ${plan.ints} + ${at}]`;
    const one = (wire: (typeof computed)[number]): string => {
      const inputs = wire.inputs.map((member) => plan.of(member));
      return `if (${word(DIRTY)} & ${CREATED} || ${inputs.map(({ wordAt, bit }) => `${word(wordAt)} & ${bit}`).join(' || ')}) {
        try { h.${plan.sourceOf(wire).name} = ${this.source.ref(wire.projection.compute, 'compute')}(${inputs.map(({ name }) => `h.${name}`)}); }
        catch (error) { t.surroundings.report(error); }
      }`;
    };
    return `(t, r, h) => { ${lines(computed, one)} }`;
  }
}

/** It compiles to a `HandleCode`. */
export const generateHandles = (plan: RowPlan): GeneratedCode => new HandleSource(plan).generate();
