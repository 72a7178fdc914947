import assert from 'node:assert/strict';
import { type SimulatedStore, simulate } from 'shapewire/testing';
import type { Store } from '../../../src/testing/store.ts';
import type { Dice } from '../../soak/dice.ts';
import { build, type Design, type FieldDesign, fieldsOf, PLAYERS, Unsaved } from './designs.ts';

const ACCOUNTS = ['ann', 'bob'];
const AREAS = ['cave', 'field'];

/** What the test expects of one entity, whether or not the room has it just now. */
interface Expected {
  readonly tag: number;
  /** Its shape's key. */
  readonly kind: string;
  /** By key. A field that is not here has its default. */
  readonly values: Map<string, unknown>;
  /** Those in its values. */
  readonly references: Reference[];
  parent?: Expected;
  /** For a root. */
  account?: string;
  area?: string;
}

class Reference {
  constructor(
    public to: Expected | undefined,
    readonly isSaved: boolean,
  ) {}
}

/** Replaces what `leaf` gives something for, anywhere inside a value. */
function mapDeep(value, leaf: (value) => unknown) {
  const replaced = leaf(value);
  if (replaced !== undefined) return replaced;
  if (Array.isArray(value)) return value.map((each) => mapDeep(each, leaf));
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, mapDeep(each, leaf)]));
}

const rootOf = (each: Expected): Expected => (each.parent ? rootOf(each.parent) : each);
const isWithin = (each: Expected | undefined, outer: Expected) =>
  each && (each === outer || isWithin(each.parent, outer));

/** Plays at random in one room after another on one store, and keeps its own account of what they should hold. */
export class History {
  store: SimulatedStore | undefined;
  /** How many values have been compared. */
  compared = 0;
  /** Children are in the order that they were attached. */
  private all: Expected[] = [];
  private readonly handles = new Map<Expected, object>();
  private readonly clients = new Map<string, object>();
  /** Of every design so far. */
  private readonly unsavedKeys = new Set<string>();
  private tags = 0;
  private sim;
  private design: Design;
  private built;
  /** A child that was away has no place among those that came meanwhile. */
  private keepsOrder = true;

  constructor(private dice: Dice) {}

  /** Opens the world under this design, checks it, plays, and ends in a crash or a shutdown. */
  async run(design: Design, steps: number) {
    const { dice } = this;
    this.keepsOrder &&= !this.design || design === this.design;
    if (design !== this.design) this.built = build(design);
    this.design = design;
    for (const { key, option } of design.shapes.flatMap((shape) => fieldsOf(design, shape)))
      if (option === 'notSaved') this.unsavedKeys.add(key);
    const sim = await simulate(this.built.Room, { store: this.store, patience: 0 });
    this.sim = sim;
    this.store = sim.store;
    try {
      this.clients.clear();
      this.all = this.all.filter(({ kind }) => kind !== Unsaved.name);
      this.forgetUnsaved(this.all);
      for (const name of sim.room.restored ? [] : AREAS) sim.room.world.createArea(name);
      this.check();
      for (const account of ACCOUNTS) if (dice.chance(0.7)) await this.join(account);
      for (let step = 0; step < steps; step++) await this.step();
      this.check();
      if (dice.chance(0.5)) await sim.room.save().then(() => sim.crash());
    } finally {
      await sim.close();
    }
    assert.deepEqual(
      sim.logs.filter(({ level }) => level === 'error'),
      [],
    );
  }

  /** Gives one stored field of the world a codec that cannot hold it. */
  async runMisfit() {
    const { design, dice, store } = this;
    const stored = this.present.filter((each) => !(rootOf(each).kind in PLAYERS) && this.shapeOf(each));
    const shape = stored.length > 0 && this.shapeOf(dice.pick(stored));
    const misfit = shape && dice.pick(shape.fields.filter(({ option }) => option !== 'notSaved'));
    if (!misfit) return;
    const fields = shape.fields.map((each) => ({ ...each, isMisfit: each === misfit }));
    const { Room } = build({
      ...design,
      shapes: design.shapes.map((each) => (each === shape ? { ...shape, fields } : each)),
    });
    const read = () => (store as Store).memory.read({ kind: 'world', name: 'world' });
    const before = await read();
    const message = new RegExp(`${shape.name}\\.${misfit.name} is stored as .+, which no longer fits`, 's');
    await assert.rejects(simulate(Room, { store, quiet: true }), message);
    assert.deepEqual(await read(), before);
  }

  private get world() {
    return this.sim.room.world;
  }

  private get present(): Expected[] {
    return this.all.filter((each) => this.isPresent(each));
  }

  private shapeOf({ kind }: Pick<Expected, 'kind'>) {
    return this.design.shapes.find(({ key }) => key === kind);
  }

  private fieldsOf(each: Pick<Expected, 'kind'>): FieldDesign[] {
    return each.kind === Unsaved.name ? [] : fieldsOf(this.design, this.shapeOf(each));
  }

  private isPresent(each: Expected): boolean {
    if (each.kind in PLAYERS) return this.clients.has(each.account);
    return (each.kind === Unsaved.name || !!this.shapeOf(each)) && (!each.parent || this.isPresent(each.parent));
  }

  private async step() {
    const { dice, sim } = this;
    const roll = dice.below(100);
    const saved = this.present.filter(({ kind }) => kind !== Unsaved.name);
    const [any, movable] = [dice.pick(saved), dice.pick(saved.filter(({ kind }) => !(kind in PLAYERS)))];
    if (roll < 22 || !movable) this.create(dice.chance(0.5) ? any : undefined);
    else if (roll < 58) this.write(any);
    else if (roll < 68) this.attach(movable, dice.chance(0.7) && !isWithin(any, movable) ? any : undefined);
    else if (roll < 73) this.place(rootOf(movable));
    else if (roll < 79) this.delete(movable);
    else if (roll < 89) await sim.room.save();
    else if (roll < 96) await sim.tick();
    else await this.comeOrGo(dice.pick(ACCOUNTS));
  }

  private add(kind: string, rest: Partial<Expected> = {}): Expected {
    const added = { tag: ++this.tags, kind, values: new Map(), references: [], ...rest };
    this.all.push(added);
    return added;
  }

  private draw(holder: Expected, { type, option }: FieldDesign) {
    const refer = (kind?: string) => {
      const to = this.dice.pick(this.present.filter((each) => this.handles.has(each) && (!kind || each.kind === kind)));
      return to ? holder.references[holder.references.push(new Reference(to, option !== 'notSaved')) - 1] : null;
    };
    return type.draw(Object.assign(refer, { tick: this.world.tick }));
  }

  private toWrite(value, { boxing }: FieldDesign) {
    const written = mapDeep(value, (each) => (each instanceof Reference ? this.handles.get(each.to) : undefined));
    return boxing === 'boxed' ? { boxed: written } : written;
  }

  private create(parent: Expected | undefined) {
    const { dice, world } = this;
    if (dice.chance(0.1)) {
      const added = this.add(Unsaved.name);
      this.handles.set(added, world.create(Unsaved, { tag: added.tag }));
      return;
    }
    const added = this.add(dice.pick(this.design.shapes.filter(({ key }) => !(key in PLAYERS))).key, { parent });
    const values = { tag: added.tag };
    for (const each of this.fieldsOf(added).filter(() => dice.chance(0.7))) {
      const draw = () => this.draw(added, each);
      const value =
        { list: () => [draw(), draw()], dictionary: () => [[each.keyType.draw(), draw()]] }[each.kind] ?? draw;
      const drawn = value();
      // To `create`, undefined is a field that is left out.
      if (drawn === undefined) continue;
      added.values.set(each.key, drawn);
      values[each.name] = this.toWrite(drawn, each);
    }
    const options = parent && { parent: this.handles.get(parent) };
    this.handles.set(added, world.create(this.built.archetypes[added.kind], values, options));
  }

  private write(to: Expected) {
    const { dice } = this;
    const entity = this.handles.get(to);
    if (this.shapeOf(to).delivery === 'static') return;
    const each = dice.pick(this.fieldsOf(to));
    const value = this.draw(to, each);
    const written = this.toWrite(value, each);
    if (each.kind === 'list' || each.kind === 'dictionary') {
      const entries = [...((to.values.get(each.key) as unknown[]) ?? [])];
      this.edit(entity[each.name], entries, each, value, written);
      to.values.set(each.key, entries);
    } else {
      entity[each.name] = written;
      // A setter takes 0 and -0 for the same number, and may keep either.
      const held = mapDeep(entity[each.name], (part) => part?.netId);
      to.values.set(each.key, withZerosOf(each.boxing === 'boxed' ? held.boxed : held, value));
    }
  }

  private edit(collection, entries, { kind, keyType }: FieldDesign, value, written) {
    const { dice } = this;
    const at = dice.below(entries.length);
    if (entries.length > 0 && dice.chance(0.3)) {
      const [removed] = entries.splice(at, 1);
      if (kind === 'list') collection.removeAt(at);
      else collection.remove(removed[0]);
    } else if (kind === 'list') {
      entries.splice(at, 0, value);
      collection.insert(at, written);
    } else {
      const key = keyType.draw();
      const known = entries.findIndex(([each]) => each === key);
      if (known >= 0) entries.splice(known, 1);
      entries.push([key, value]);
      collection.remove(key);
      collection.set(key, written);
    }
  }

  private attach(child: Expected, parent: Expected | undefined) {
    if (child.parent === parent) return;
    const { account, area } = rootOf(child);
    this.world.attach(this.handles.get(child), parent ? this.handles.get(parent) : null);
    Object.assign(child, { parent, area, account });
    this.all = [...this.all.filter((each) => each !== child), child];
  }

  private place(root: Expected) {
    const { dice, world, sim } = this;
    if (root.kind in PLAYERS) return;
    root.account = dice.pick([undefined, ...this.clients.keys()]);
    root.area = dice.pick([undefined, ...AREAS]);
    world.move(this.handles.get(root), root.area ? world.area(root.area) : null);
    world.transfer(this.handles.get(root), root.account ? sim.playerOf(this.clients.get(root.account)) : null);
  }

  private delete(root: Expected) {
    this.world.delete(this.handles.get(root));
    this.all = this.all.filter((each) => !isWithin(each, root));
  }

  private async comeOrGo(account: string) {
    const client = this.clients.get(account);
    if (!client) return this.join(account);
    await client.leave();
    await this.sim.tick();
    this.clients.delete(account);
    for (const reference of this.all.flatMap(({ references }) => references))
      if (!reference.isSaved && reference.to && !this.isPresent(reference.to)) reference.to = undefined;
    this.check();
  }

  private async join(account: string) {
    const client = await this.sim.join({ options: { account } });
    const player = this.sim.playerOf(client);
    const own = this.all.filter((each) => rootOf(each).kind in PLAYERS && rootOf(each).account === account);
    for (const each of own.length > 0 ? [] : [player, player.character])
      each.tag = this.add(each.archetype.name, { account }).tag;
    this.clients.set(account, client);
    this.forgetUnsaved(own);
    this.check();
  }

  private forgetUnsaved(loaded: readonly Expected[]) {
    for (const each of loaded) {
      for (const reference of each.references) if (reference.to?.kind === Unsaved.name) reference.to = undefined;
      for (const key of this.unsavedKeys) each.values.delete(key);
    }
  }

  private check() {
    const { world, present, handles } = this;
    const found = [...world.query(this.built.Tagged)];
    const tagsOf = (list) => list.map(({ tag }) => tag).sort((a, b) => a - b);
    assert.deepEqual(tagsOf(found), tagsOf(present), 'the entities in the room');
    handles.clear();
    for (const each of present)
      handles.set(
        each,
        found.find(({ tag }) => tag === each.tag),
      );
    const expect = (value) =>
      mapDeep(value, (each) =>
        each instanceof Reference ? (handles.has(each.to) ? `#${each.to.tag}` : null) : undefined,
      );
    const read = (value) => mapDeep(value, (each) => (each?.netId ? `#${each.tag}` : undefined));
    for (const [each, entity] of handles) {
      const { account = null, area } = rootOf(each);
      const children = present.filter(({ parent }) => parent === each);
      const inOrder = (list) => (this.keepsOrder ? list.map(({ tag }) => tag) : tagsOf(list));
      assert.deepEqual(
        [
          entity.archetype.name,
          world.accountOf(entity),
          entity.owner !== null,
          entity.scope?.name,
          inOrder(entity.children),
        ],
        [this.shapeOf(each)?.name ?? each.kind, account, this.clients.has(account), area, inOrder(children)],
      );
      for (const design of this.fieldsOf(each)) {
        const { key, name, kind, initial, boxing, option } = design;
        const value = expect(each.values.has(key) ? each.values.get(key) : initial);
        const actual = read(kind === 'list' || kind === 'dictionary' ? [...entity[name]] : entity[name]);
        const where = `${entity.archetype.name}.${name}`;
        assert.deepEqual({ [where]: actual }, { [where]: boxing === 'boxed' ? { boxed: value } : value });
        if (option === 'indexed' && entity[name] !== null && entity.archetype.field[name])
          assert.ok(
            world.lookupAll(entity.archetype.field[name], entity[name]).includes(entity),
            `${where} is indexed`,
          );
        this.compared++;
      }
    }
  }
}

function withZerosOf(held, value) {
  if (value === 0) return held === 0 ? held : value;
  if (typeof value !== 'object' || value === null || value instanceof Reference || value instanceof Uint8Array)
    return value;
  if (Array.isArray(value)) return value.map((each, i) => withZerosOf(held[i], each));
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withZerosOf(held[key], each)]));
}
