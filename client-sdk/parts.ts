import type { Welcome } from '../src/protocol/control.ts';
import type { Game } from '../src/shape/catalog.ts';
import type { CatalogDescription } from '../src/shape/description.ts';
import { bind } from './binding/bind.ts';
import type { Session } from './connection/session.ts';
import { Timeline } from './drawn/timeline.ts';
import type { Guesses } from './making/guesses.ts';
import type { TickClock } from './netcode/clock.ts';
import { Outbox } from './outbox/outbox.ts';
import type { Predictors } from './prediction/predictors.ts';
import { Receiver, type Recipients } from './receiver.ts';
import { defineHandles } from './replica/handle.ts';
import type { Inbox } from './replica/inbox.ts';
import { Replica } from './replica/replica.ts';

/** The parts of a client that belong to one session in one room. */
export interface Parts extends Recipients {
  readonly game: Game | null;
  readonly welcome: Welcome;
  readonly catalog: CatalogDescription;
  readonly receiver: Receiver;
}

/** What lasts from one room to the next. */
export interface Lasting {
  readonly game: Game | null;
  readonly session: Session;
  readonly inbox: Inbox;
  readonly clock: TickClock;
  wake(): void;
}

/** Wires them together, once a session's first welcome has fixed the layout. */
export function assemble({ game, session, inbox, clock, wake }: Lasting, welcome: Welcome): Parts {
  const binding = bind(game, welcome);
  const replica = new Replica(binding, session.report);
  const outbox = new Outbox({ game, welcome, replica, session, clock, wake });
  for (const table of replica.tables) defineHandles(replica, outbox.writes, table);
  const timeline = new Timeline(replica, clock, wake);
  replica.control.netId = welcome.character;
  const inputs = game?.model.messages.flatMap(({ message }) => (message.kind === 'input' ? message : [])) ?? [];
  const Made = (inputs[0]?.options as { Predictors?: typeof Predictors } | undefined)?.Predictors;
  const area = (): string | null => receiver.place[0]?.name ?? null;
  const [listed] = game?.model.messages.flatMap(({ message }) => message.options.makes ?? []) ?? [];
  const Guessing = (listed as { Guesses?: typeof Guesses } | undefined)?.Guesses;
  const guesses = Guessing && new Guessing({ replica, timeline, clock, inbox, wake, now: () => session.dialer.now() });
  const predictors = Made && new Made(inputs, { replica, session, outbox, timeline, guesses, welcome, area, wake });
  const recipients = { replica, inbox, outbox, clock, predictors, guesses, timeline };
  const receiver: Receiver = new Receiver(recipients);
  return { ...recipients, game, welcome, catalog: binding.catalog, receiver };
}
