import type { Welcome } from '../src/protocol/control.ts';
import type { Game } from '../src/shape/catalog.ts';
import type { CatalogDescription } from '../src/shape/description.ts';
import { bind } from './binding/bind.ts';
import type { Session } from './connection/session.ts';
import { TickClock } from './netcode/clock.ts';
import { predictorsFor } from './netcode/predictors.ts';
import { Smoothing } from './netcode/smoothing.ts';
import { Outbox } from './outbox/outbox.ts';
import { Receiver, type Recipients } from './receiver.ts';
import { defineHandles } from './replica/handle.ts';
import type { Inbox } from './replica/inbox.ts';
import { Replica } from './replica/replica.ts';

/** The parts of a client that need the room's layout. */
export interface Parts extends Recipients {
  readonly game: Game | null;
  readonly catalog: CatalogDescription;
  readonly receiver: Receiver;
  readonly smoothing: Smoothing;
}

/** Wires them together, once the server's first welcome has fixed the layout. */
export function assemble(game: Game | null, welcome: Welcome, session: Session, inbox: Inbox, wake: () => void): Parts {
  const binding = bind(game, welcome);
  const { catalog } = binding;
  const replica = new Replica(binding, session.report);
  const clock = new TickClock(
    1000 / welcome.parameters.tickRate,
    () => session.dialer.now(),
    () => session.ping,
  );
  const outbox = new Outbox({ game, welcome, replica, session, clock, wake });
  for (const table of replica.tables) defineHandles(replica, outbox.writes, table);
  const recipients = { replica, inbox, outbox, clock, predictors: predictorsFor(game, replica, session, wake) };
  return { ...recipients, game, catalog, receiver: new Receiver(recipients), smoothing: new Smoothing(replica, clock) };
}
