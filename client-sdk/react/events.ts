import { useEffect } from 'react';
import type { MessageKind, MessageOfKind } from '../../src/shape/advice.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { Message, Received } from '../../src/shape/messages.ts';
import type { WithHandles } from '../../src/shape/types.ts';
import type { AnyEntity } from '../handles.ts';
import type { ClientRoom } from '../room.ts';
import { useLatest } from './latest.ts';

/** Hears an event while the component is mounted. The listener may be a new function on each render. */
export function useEvent<G extends Game, Declared, Kind extends MessageKind = 'event'>(
  room: ClientRoom<G> | undefined,
  event: MessageOfKind<'event', Kind, Declared>,
  listener: (payload: WithHandles<Received<Declared>, AnyEntity<G>>) => void,
): void {
  const latest = useLatest(listener);
  useEffect(
    () => room?.on(event as Message<'event', Declared>, (payload) => latest.current(payload)),
    [room, event, latest],
  );
}
