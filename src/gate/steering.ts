import type { MessageLayout } from '../protocol/layout.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Message } from '../shape/messages.ts';
import type { AnyHandle } from '../world/handle.ts';
import { guarded } from '../world/listeners.ts';

export type SteeringParts = Pick<RoomModel, 'game' | 'reporter'>;

/** The body that one client steers with one input, and its step. */
export class Steering {
  readonly layout: MessageLayout;
  /** The predicted fields of the body, as `step` gets them. */
  readonly state: Record<string, unknown> = {};
  /** Counts the changes of body. */
  readonly term: number = 0;
  private readonly parts: SteeringParts;
  private readonly message: Message;

  constructor(parts: SteeringParts, connection: Connection, layout: MessageLayout) {
    this.parts = parts;
    this.layout = layout;
    this.message = parts.game.model.messages[layout.index].message;
    const character = connection.session.character as AnyHandle;
    for (const token of this.message.options.predicts ?? []) {
      const name = character.$table.plan.model.memberOf.get(token)?.name as string;
      Object.defineProperty(this.state, token.name, {
        get: () => character[name],
        set: (value) => {
          character[name] = value;
        },
      });
    }
  }

  /** Runs the client's input of this number, or with 0 one that the room made up. Returns whether it had a body. */
  step(input: Record<string, unknown>, _number: number): boolean {
    const step = this.message.options.step as (...args: unknown[]) => void;
    guarded(this.parts.reporter.report, step, this.state, input, 1 / (this.layout.description.stepRate as number));
    return true;
  }
}
