import type { Serializer } from '@colyseus/core';
import { PROTOCOL_NAME } from '../protocol/control.ts';
import { CONTROL_PACKET } from '../protocol/records.ts';

/** Stands where Schema's serializer would. The engine sends each client its own frames, so this only says when. */
export class EngineSerializer implements Serializer<object> {
  readonly id = PROTOCOL_NAME;
  private readonly flush: () => void;

  constructor(flush: () => void) {
    this.flush = flush;
  }

  reset(): void {}

  /** Empty: a client gets nothing until its hello has shown that it can decode it. */
  getFullState(): Uint8Array {
    return Uint8Array.of(CONTROL_PACKET);
  }

  applyPatches(): boolean {
    this.flush();
    return true;
  }
}
