import { type Answers, codeOf, type Origin } from './answers.ts';
import type { Denial } from './denial.ts';

/** The refusals in one packet of writes. Its sender is told each kind once for each archetype. */
export class BatchRefusals {
  private readonly answers: Answers;
  private readonly origin: Origin;
  private told: Set<string> | undefined;
  private isHeldAgainst = false;

  constructor(answers: Answers, origin: Origin) {
    this.answers = answers;
    this.origin = origin;
  }

  /** A packet counts against its sender once, since one mistake of a game's can spoil all of its records. */
  refused(subject: string, error: unknown): void {
    // A client answers each `overwritten`.
    if (this.isHeldAgainst && codeOf(error) !== 'overwritten') {
      this.blameless(subject, error);
      return;
    }
    this.isHeldAgainst = true;
    this.noteKind(subject, error);
    this.answers.refuse({ ...this.origin, subject }, error);
  }

  /** No honest client sends such a record, so each one counts. */
  forged(subject: string, denial: Denial): void {
    this.blameless(subject, denial);
    this.answers.holdAgainst(this.origin.connection);
  }

  blameless(subject: string, error: unknown): void {
    const { answers, origin } = this;
    if (this.noteKind(subject, error)) answers.tell({ ...origin, subject }, error);
    else answers.count(origin.connection.session, subject, error);
  }

  /** Returns whether it is the first of its kind. */
  private noteKind(subject: string, error: unknown): boolean {
    const told = (this.told ??= new Set());
    return told.size < told.add(`${subject} ${codeOf(error)}`).size;
  }
}
