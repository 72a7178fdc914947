import { archetype, catalog, codec, dictionaryOf, field, listOf, MainCharacter, mixin, Player } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import type { Dice } from '../../soak/dice.ts';
import { type Type, typesFrom } from './types.ts';

// A design is a catalog as plain data. Each field and shape has a key that stays the same through every change.

export interface FieldDesign {
  readonly key: string;
  readonly name: string;
  readonly former?: string[];
  readonly kind: 'plain' | 'bigint' | 'list' | 'dictionary';
  readonly type: Type;
  readonly keyType?: Type;
  readonly initial: unknown;
  readonly option?: 'notSaved' | 'notSent' | 'owner' | 'indexed';
  readonly isWidened?: boolean;
  /** Its value is `{ boxed }`, or was in a catalog that is rolled back from, so it needs a migration. */
  readonly boxing?: 'boxed' | 'unboxed';
  /** Its codec holds none of its values. */
  readonly isMisfit?: boolean;
}

export interface ShapeDesign {
  readonly key: string;
  readonly name: string;
  readonly former?: string[];
  readonly delivery: 'reliable' | 'unreliable' | 'static' | 'local';
  /** Of the shared mixin's fields, if it has them. */
  readonly prefix?: string;
  readonly fields: readonly FieldDesign[];
}

export interface Design {
  readonly shared: readonly FieldDesign[];
  /** The first two are the saved mixins of `Player` and `MainCharacter`. */
  readonly shapes: readonly ShapeDesign[];
}

export const PLAYERS = { Player, MainCharacter };
const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Tagged = mixin('Tagged', { saved: true, extends: [Player, MainCharacter], fields: { tag: codec.u32 } });
export const Unsaved = archetype('Unsaved', { replicated: 'reliable', includes: [Tagged] });

/** With the shared ones, each under the name that an entity has it by. */
export function fieldsOf({ shared }: Design, { prefix, fields }: ShapeDesign): FieldDesign[] {
  const prefixed = (each: FieldDesign) => ({ ...each, name: prefix + each.name[0].toUpperCase() + each.name.slice(1) });
  return [...fields, ...(prefix === undefined ? [] : prefix === '' ? shared : shared.map(prefixed))];
}

export class Designer {
  private readonly types;
  private names = 0;

  constructor(
    private dice: Dice,
    random: () => number,
  ) {
    this.types = typesFrom(dice, random);
  }

  first(): Design {
    const players = Object.keys(PLAYERS).map((name) => ({ ...this.shape('reliable'), key: name, name }));
    return {
      shared: this.fields(3, 'reliable'),
      shapes: [...players, ...Array.from({ length: 4 }, () => this.shape())],
    };
  }

  changed({ shared, shapes }: Design): Design {
    const { dice } = this;
    const kept = shapes.filter(({ key }) => key in PLAYERS || dice.chance(0.75));
    const changed = kept.map((shape) => ({
      ...shape,
      ...(!(shape.key in PLAYERS) && dice.chance(0.3) && this.renamed(shape, 'Kind')),
      fields: this.changedFields(shape.fields, shape.delivery),
    }));
    return { shared: this.changedFields(shared, 'reliable'), shapes: [...changed, this.shape()] };
  }

  private shape(delivery = this.dice.pick(['reliable', 'reliable', 'unreliable', 'static', 'local'] as const)) {
    const { dice } = this;
    const name = `Kind${this.names++}`;
    const fields = this.fields(dice.chance(0.2) ? 26 + dice.below(40) : 1 + dice.below(8), delivery);
    return { key: name, name, delivery, prefix: dice.pick([undefined, '', 'bag']), fields };
  }

  private fields(count: number, delivery: ShapeDesign['delivery']): FieldDesign[] {
    const { dice, types } = this;
    const isLocal = delivery === 'local';
    return Array.from({ length: count }, () => {
      const name = `field${this.names++}`;
      const collections = isLocal || delivery === 'unreliable' ? [] : (['list', 'dictionary'] as const);
      const kind = dice.chance(0.3) ? dice.pick(['bigint', ...collections] as const) : 'plain';
      const type = kind === 'bigint' ? types.bigint() : types.any(isLocal);
      const options = [
        'notSaved',
        ...(isLocal ? [] : ['notSent', 'owner']),
        ...(kind === 'plain' && type.isIndexable ? ['indexed'] : []),
      ] as const;
      let initial = kind === 'list' || kind === 'dictionary' ? [] : type.draw(() => null);
      // A default of undefined is none.
      if (type.codec.kind === 'nullable') initial ??= null;
      const option = dice.chance(0.3) ? dice.pick(options) : undefined;
      return { key: name, name, kind, type, keyType: types.key(), initial, option };
    });
  }

  private changedFields(fields: readonly FieldDesign[], delivery: ShapeDesign['delivery']): FieldDesign[] {
    const { dice } = this;
    const changed = fields.map((each) => ({
      ...each,
      ...(dice.chance(0.25) && this.renamed(each, 'field')),
      ...(dice.chance(0.25) && each.option !== 'indexed' && { isWidened: true }),
      ...(dice.chance(0.15) && each.option !== 'indexed' && each.kind === 'plain' && { boxing: 'boxed' as const }),
    }));
    return [...this.fields(1, delivery), ...changed.filter(() => dice.chance(0.8)).reverse()];
  }

  private renamed({ name, former = [] }: { name: string; former?: string[] }, stem: string) {
    return { name: stem + this.names++, former: [...former, name] };
  }
}

/** An earlier design, with the migrations that undo those of later ones. Renames need none. */
export function rolledBack(earlier: Design, later: readonly Design[]): Design {
  const all = later.flatMap(({ shared, shapes }) => [...shared, ...shapes.flatMap(({ fields }) => fields)]);
  const boxed = new Set(all.filter(({ boxing }) => boxing).map(({ key }) => key));
  const back = (fields: readonly FieldDesign[]) =>
    fields.map((each) => (boxed.has(each.key) && !each.boxing ? { ...each, boxing: 'unboxed' as const } : each));
  const shapes = earlier.shapes.map((shape) => ({ ...shape, fields: back(shape.fields) }));
  return { shared: back(earlier.shared), shapes };
}

function declare({ kind, type, keyType, initial, option, former, isWidened, boxing, isMisfit }: FieldDesign) {
  if (isMisfit) return codec.struct({ other: codec.bool });
  const of = isWidened ? type.wider : type.codec;
  let declared = field(of).default(initial);
  if (kind === 'bigint') declared = declared.bigint();
  if (kind === 'list') declared = listOf(of, isWidened ? 64 : 32);
  if (kind === 'dictionary') declared = dictionaryOf(keyType.codec, of);
  if (boxing === 'unboxed') declared = declared.migrate(({ boxed }) => boxed);
  if (boxing === 'boxed') {
    declared = field(codec.struct({ boxed: of })).default({ boxed: initial });
    declared = declared.migrate((boxed) => ({ boxed }));
  }
  if (former) declared = declared.renamedFrom(...former);
  return option ? declared[option]() : declared;
}

const declareAll = (fields: readonly FieldDesign[]) =>
  Object.fromEntries(fields.map((each) => [each.name, declare(each)]));

/** A room class, and each shape's archetype by its key. */
export function build({ shared, shapes }: Design) {
  const linksOf = (players: boolean) =>
    shapes.filter(({ key, prefix }) => key in PLAYERS === players && prefix !== undefined);
  const withPrefix = (shape, prefix: string) => (prefix ? [shape, prefix] : shape);
  const hosts = linksOf(true).map(({ key, prefix }) => withPrefix(PLAYERS[key], prefix));
  const Shared = mixin('Shared', { ...server, saved: true, extends: hosts, fields: declareAll(shared) });
  const declared = shapes.map(({ key, name, former, delivery, prefix, fields }) => {
    const sending =
      delivery === 'local' ? {} : { ...server, ...(delivery === 'unreliable' && { replicated: delivery }) };
    const options = { ...sending, saved: true, fields: declareAll(fields) };
    if (key in PLAYERS) return [key, mixin(`Of${name}`, { ...options, extends: [PLAYERS[key]] })];
    const includes = [Tagged, ...(prefix === undefined ? [] : [withPrefix(Shared, prefix)])];
    return [
      key,
      archetype(name, { ...options, includes, static: delivery === 'static', ...(former && { renamedFrom: former }) }),
    ];
  });
  const isShared = shapes.some(({ prefix }) => prefix !== undefined);
  const game = catalog({ ...Object.fromEntries(declared), ...(isShared && { Shared }), Tagged, Unsaved });
  class Room extends replicatedRoom(game, { grid: { min: -100, max: 100 } }) {
    static worldOf() {
      return 'world';
    }
    accountOf(_, { account }) {
      return account;
    }
  }
  return { Room, Tagged, archetypes: { ...Object.fromEntries(declared), ...PLAYERS } };
}
