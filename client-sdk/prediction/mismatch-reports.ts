import { LONGEST_MISMATCH_TEXT, type MismatchPacket } from '../../src/protocol/client-packets.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { Session } from '../connection/session.ts';

const GAP_MS = 250;

/** A character takes up to three bytes. */
function asText(value: unknown): string {
  const text = `${JSON.stringify(value)}`;
  const most = LONGEST_MISMATCH_TEXT / 3;
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** Tells a room that has asked for it what was predicted wrongly: each field's count and latest case, in turn. */
export class MismatchReports {
  private readonly session: Session;
  private readonly waiting = new Map<string, MismatchPacket>();
  private sentAt = -Infinity;

  constructor(session: Session) {
    this.session = session;
  }

  add(message: MessageLayout, field: string, guess: unknown, truth: unknown): void {
    const key = message.index + field;
    const count = (this.waiting.get(key)?.count ?? 0) + 1;
    this.waiting.set(key, { kind: 'mismatch', message, field, count, predicted: asText(guess), actual: asText(truth) });
  }

  flush(now: number): void {
    for (const [key, packet] of this.waiting) {
      if (now - this.sentAt < GAP_MS) return;
      this.sentAt = now;
      this.waiting.delete(key);
      this.session.sendPacket(packet, false);
    }
  }
}
