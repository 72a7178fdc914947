import type { Image } from '../../room/images/image.ts';
import type { Key, Stored, Write } from '../database.ts';
import { Ledger, Listed } from './ledger.ts';

/** The write that leaves a claimed key with this image, or with nothing, and lets go of it. What it had may be damaged. */
export function replacing(key: Key, epoch: number, stored: Stored, image: Image | undefined): Write {
  const first = Math.max(stored.first, stored.next, stored.segments.at(-1)?.number ?? 0) + 1;
  const ledger = new Ledger<Listed>(key, epoch, { first, next: first });
  if (!image) return ledger.take(0, true);
  const { version: _, tick, entities, ...head } = image;
  ledger.setHead(JSON.stringify(head));
  entities.forEach((entity, index) => {
    ledger.open.addImaged(entity, index + 1);
    ledger.list(new Listed());
  });
  // Nothing is older than this round, so nothing is written again.
  ledger.settle(() => {});
  return ledger.take(tick, true);
}
