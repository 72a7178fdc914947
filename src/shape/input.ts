import { isRotation } from '../codec/rotation.ts';
import { demand } from './check-shape.ts';
import { declare, type Message, type MessageFields, type Predicted, type Received } from './messages.ts';
import type { ArchetypeModel } from './model.ts';
import type { Physics } from './physics.ts';
import { type FieldToken, MainCharacter, type Shape } from './shapes.ts';
import type { StepContext, StepState } from './step.ts';

type Tokens = readonly FieldToken[];

export interface InputOptions<
  Declared = MessageFields,
  Predicts extends Tokens = Tokens,
  Reads extends Tokens = Tokens,
> {
  readonly fields: Declared;
  /** It runs while its player controls an entity that has this shape. `MainCharacter` by default. */
  readonly controls?: Shape;
  /** The fields of that entity which `step` writes. Its controller is sent them. */
  readonly predicts: Predicts;
  /** Fields that `step` may read, of that entity or of others. Each must be sent to everyone as it is. */
  readonly reads?: Reads;
  /** Reference fields. An entity whose field names the predicted one rides on it, as does what that contains. */
  readonly riders?: Tokens;
  /** The predicted angle or rotation that riders turn with. By default the only one that is predicted, if there is one. */
  readonly facing?: Predicts[number] | null;
  /** A physics whose world steps once after each `step`. Its bodies are predicted together. */
  readonly physics?: Physics;
  /** What `step` may `spawn` and `emit`. */
  readonly makes?: readonly Predicted[];
  /** Steps a second. 60 by default. */
  readonly rate?: number;
  /** Runs on both ends, so it must depend on nothing but its arguments and shared constants. */
  step(
    state: StepState<Predicts> & Readonly<Omit<StepState<Reads>, Predicts[number]['name']>>,
    input: Received<Declared>,
    seconds: number,
    context: StepContext<Reads>,
  ): void;
  /** What the room steps with once a client's inputs have stopped. A field that it leaves out has its default. */
  idle?(last: Received<Declared>): Partial<Received<Declared>>;
}

/** An input's options, with their defaults. */
export const optionsOf = (input: Message): InputOptions & Required<Pick<InputOptions, 'controls' | 'rate'>> =>
  input.options as never;

const OPTIONS = [
  'fields',
  'controls',
  'predicts',
  'reads',
  'riders',
  'facing',
  'physics',
  'rate',
  'step',
  'idle',
  'makes',
];

const nameOf = ({ shape, name }: FieldToken): string => `${shape.name}.${name}`;

function checkInCatalog(input: Message, archetypes: readonly ArchetypeModel[]): void {
  const { name } = input;
  const { controls, predicts, reads = [], riders = [], physics } = optionsOf(input);
  physics?.checkInCatalog(archetypes);
  const sent = archetypes.filter(({ description }) => description);
  const bodies = sent.filter(({ shapes }) => shapes.has(controls));
  demand(bodies.length > 0, 'notInCatalog', controls.name, `${name} controls it; add it, and replicate it`);
  for (const token of predicts) {
    const body = bodies.find(({ memberOf }) => !memberOf.has(token));
    const advice = `${name} predicts it, so its mixin must be in the catalog and extend ${body?.name}`;
    demand(!body, 'notInCatalog', nameOf(token), advice);
  }
  for (const token of [...reads, ...riders]) {
    const holders = sent.filter(({ memberOf }) => memberOf.has(token));
    demand(holders.length > 0, 'notInCatalog', nameOf(token), `${name} reads it; add its shape`);
    const isPublic = (holder: ArchetypeModel): boolean =>
      holder.wire.some(
        ({ source, description: { derived, audience } }) =>
          source?.token === token && !derived && (audience === 'everyone' || (audience === 'enter' && holder.static)),
      );
    demand(holders.every(isPublic), 'badOption', nameOf(token), `${name} reads it, so send it to everyone as it is`);
  }
}

/** `extra` joins its options. What only inputs need is reached that way, so that a game with none ships none of it. */
export function declareInput<Declared>(name: string, options: InputOptions, extra: object): Declared {
  const { step, predicts, controls = MainCharacter, reads = [], riders = [], facing, rate = 60 } = options;
  const named = Array.isArray(predicts) && predicts.length > 0;
  demand(named && typeof step === 'function', 'badOption', name, 'an input needs `predicts` and a `step` function');
  const distinct = new Set(predicts.map((token) => token?.name)).size === predicts.length;
  demand(distinct, 'duplicateMember', name, 'the predicted fields need different names');
  demand(rate >= 1 && rate <= 240, 'badOption', name, 'rate is from 1 to 240 steps a second');
  demand(!options.idle || typeof options.idle === 'function', 'badOption', name, 'idle is a function');
  demand(controls?.field, 'badOption', name, 'controls is an archetype or a mixin');
  demand(Array.isArray(reads), 'badOption', name, 'reads is a list of fields');
  const refer = Array.isArray(riders) && riders.every((token) => token?.definition?.codec?.kind === 'entityRef');
  demand(refer, 'badOption', name, 'riders is a list of reference fields');
  const codec = facing?.definition?.codec;
  const turns = !facing || (predicts.includes(facing) && codec?.is.lane && (isRotation(codec) || !codec.is.axes));
  demand(turns, 'badOption', name, 'facing is a predicted angle or rotation');
  const bodies = options.physics?.reportCodec;
  demand(bodies || !options.physics, 'badOption', name, 'physics is what physics() returns');
  return declare('input', name, { ...options, controls, rate }, OPTIONS, { ...extra, checkInCatalog, bodies });
}
