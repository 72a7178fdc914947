import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { Session } from '../connection/session.ts';
import type { Replica } from '../replica/replica.ts';
import { type Prediction, type PredictionHost, Predictor } from './prediction.ts';

/** A predictor for each of the game's inputs. A client with no shapes compiled in has none. */
export function predictorsFor(
  game: Game | null,
  replica: Replica,
  session: Session,
  wake: () => void,
  hasLeft: () => boolean,
): ReadonlyMap<MessageLayout, Predictor> {
  const host: PredictionHost = {
    wake,
    now: () => session.dialer.now(),
    send: (packet, unreliably) => session.sendPacket(packet, unreliably),
    get connected() {
      return session.status === 'connected' && !hasLeft();
    },
    get datagramsWork() {
      return session.datagramsWork;
    },
  };
  const predictors = new Map<MessageLayout, Predictor>();
  for (const { name, message } of game?.model.messages ?? []) {
    const layout = replica.messages.get(name) as MessageLayout;
    if (message.kind === 'input') predictors.set(layout, new Predictor(replica, host, layout, message));
  }
  return predictors;
}

/** One object for the game to keep, over each room's predictor. In a room that has none, it holds the last state. */
export function lastingPrediction<Input, State>(
  first: Prediction<Input, State>,
  find: () => Prediction<Input, State> | undefined,
): Prediction<Input, State> {
  let last = first;
  const current = (): Prediction<Input, State> => (last = find() ?? last);
  return {
    update: (input) => current().update(input),
    get state() {
      return current().state;
    },
    get correction() {
      return current().correction;
    },
  };
}
