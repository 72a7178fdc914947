import type { Codec } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import { PLAYER_MEMBERS, withPrefix } from '../shape/members.ts';
import { type Column, DIRTY, ROW_MASK, type RowPlan } from './columns.ts';
import { asOwn, Handle, throwDeleted } from './handle.ts';
import { CREATED } from './rows.ts';
import { INSPECT } from './showing.ts';
import { type GeneratedCode, lines, literal, Source } from './source.ts';

// In the generated code `t` is the table, `r` the row, `k` its start in the numbers `n`, and `v` the value being
// written. Its JSDoc is for tsc, which checks the copies in test/golden/generated.

/** A test that passes for every value of one number codec. A value that fails goes to the codec for its error. */
function fits({ is }: Codec, value: string): string {
  const { lane, saturating, axes } = is;
  if (typeof lane !== 'object' || lane.form !== 'integer' || axes?.length === 4) return `typeof ${value} === 'number'`;
  const range = saturating ? '' : ` && ${value} >= ${literal(lane.low)} && ${value} <= ${lane.high}`;
  return `Number.isInteger(${value})${range}`;
}

const fitsAll = (column: Column, value: string): string =>
  column.codecs.map((codec) => fits(codec, value)).join(' && ');

interface Checked {
  readonly code: string;
  readonly stores: [place: string, local: string][];
}

class HandleSource {
  private readonly source = new Source();
  private readonly plan: RowPlan;
  private readonly open: string;
  private readonly numbers: string;

  constructor(plan: RowPlan) {
    this.plan = plan;
    const deleted = `${this.source.call(throwDeleted)}('${plan.model.name}')`;
    this.numbers = `const n = t.numbers, k = (r & ${ROW_MASK}) * ${plan.numbers};`;
    this.open = `const t = this.#table, r = this.#row; if (r < 0) ${deleted}; ${this.numbers}`;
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
      ${lines(vectors, (column) => this.vectorView(column))}
      class ${model.name}_ {
        #table; #row = 0; #netId = 0;
        ${lines(vectors, ({ index }) => `/** @type {any} */ #view${index} = null;`)}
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
          ${lines(vectors, ({ index }) => `handle.#view${index}?.$bind(row);`)}
        }
        ${lines(columns, (column) => this.accessors(column))}
        ${lines(playerMembers, (name) => `get ${name}() { ${this.open} return t.surroundings.playerAt(t.slotAt(r)).${name}; }`)}
      }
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

  private write(column: Column, { code, stores }: Checked): string {
    const ref = this.refTo(column);
    if (this.plan.model.static && column.member?.replicated) return `${this.open} t.refuseStatic(${ref});`;
    const changes = `${this.open} ${code}
      ${column.claimAt < 0 ? '' : `t.claim(r, ${ref});`}
      if (${stores.map(([place, local]) => `${place} === ${local}`).join(' && ')}) return;`;
    if (column.refers) return `${changes} t.relink(r, ${ref}, ${stores[0][1]});`;
    return `${changes}
      ${column.member?.definition.indexed ? `t.reindex(r, ${ref}, ${stores[0][1]});` : ''}
      if (t.watched === true) t.writing(r, ${ref});
      ${lines(stores, ([place, local]) => `${place} = ${local};`)}
      ${column.word === 0 ? `t.written(r, (r & ${ROW_MASK}) * ${this.plan.ints}, ${column.bit})` : `t.flagWritten(r, ${ref})`};`;
  }

  private read(column: Column): string {
    const [codec] = column.codecs;
    const view = `this.#view${column.index}`;
    if (column.kind === 'vector') return `${view} ?? (${view} = new View${column.index}(t, r))`;
    if (column.kind === 'number') return this.number(column);
    if (column.kind === 'choice') return `${this.source.ref(codec.is.choices, 'choices')}[${this.number(column)}]`;
    const loads = column.kind === 'value' && codec.is.load;
    return loads
      ? `${this.source.ref(codec.is.load, 'load')}(${this.object(column)}, t.entityOf)`
      : this.object(column);
  }

  private accessors(column: Column): string {
    const refuse = (): never => {
      throw new DeclarationError('collectionAssigned', column.where, 'change it with add, set, remove and clear');
    };
    const getter = `get ${column.name}() { ${this.open} return ${this.read(column)}; }`;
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

  /** A live view of a vector, so that a write to one axis is tracked. */
  private vectorView(column: Column): string {
    const axes = column.codecs[0].is.axes as string[];
    const accessor = (axis: string, i: number): string => {
      const code = `if (!(${fitsAll(column, 'v')})) t.checked(${this.refTo(column)}, { ...this, ${axis}: v });`;
      return `get ${axis}() { ${this.open} return ${this.number(column, i)}; },
        set ${axis}(v) { ${this.write(column, { code, stores: [[this.number(column, i), 'v']] })} },`;
    };
    // The axes are the view's own properties, so that `{ ...entity.position }` copies them as its type promises.
    return `class View${column.index} {
      #table; #row;
      /** @param {Table} table @param {number} row */
      constructor(table, row) { this.#table = table; this.#row = row; Object.defineProperties(this, axes${column.index}); }
      /** @param {number} row */
      $bind(row) { this.#row = row; }
      /** @type {Record<string, number> & ThisType<View${column.index}>} */
      static axes = { ${lines(axes, accessor)} };
      [${this.source.ref(INSPECT, 'inspect')}]() { return { ...this }; }
    }
    const axes${column.index} = Object.getOwnPropertyDescriptors(View${column.index}.axes);`;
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
