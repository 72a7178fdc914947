// The check that every command, call and reliable write either ran once and in order, or its sender was told.
import assert from 'node:assert/strict';
import { Refusal } from 'shapewire';
import { Count, Diary, Say } from './game.ts';
import type { Stage } from './stage.ts';

/** The room's check refuses these entries, so that some replays break. */
const isBad = (entry: number) => entry % 7 === 0;

const LOST = ['offline', 'outcomeUnknown'];
const UNKNOWN = ['outcomeUnknown', 'timeout'];

interface Deed {
  readonly kind: 'command' | 'call' | 'write';
  readonly number: number;
  /** Which of its client's outages it was made in, or 0. */
  readonly outage: number;
  /** How many refusals its client had heard by then. */
  readonly heard: number;
  /** For a call: 'answered', or the code that it was rejected with. */
  outcome?: string;
}

/** The room's side: what ran, and in which order. */
export class Ledger {
  readonly ran = new Set<number>();
  numbered = 0;
  /** By player: the number of their last deed that ran. */
  private lastRun = new Map();

  constructor(stage: Stage, bump: (entity) => void) {
    const { room } = stage.sim;
    const note = stage.guard((player, number: number) => {
      const last = this.lastRun.get(player) ?? 0;
      assert.ok(!this.ran.has(number), `deed ${number} of ${player.sessionId} ran twice`);
      assert.ok(number > last, `deed ${number} of ${player.sessionId} ran after deed ${last}`);
      this.ran.add(number);
      this.lastRun.set(player, number);
    });
    room.handle(Say, ({ player }, { number }) => note(player, number));
    room.handle(Count, ({ player, character }, { number }) => {
      note(player, number);
      bump(character);
      return { version: character.version };
    });
    room.checkWrite(Diary.field.entry, ({ player, value }) => {
      if (isBad(value)) throw new Refusal('badEntry', 'not that one');
      note(player, value);
    });
  }
}

/** One client's side: what it did, and what it was told. */
export class Account {
  private deeds: Deed[] = [];
  private refusals: { code: string; subject: string }[] = [];
  private outages = 0;

  constructor(
    private client,
    private ledger: Ledger,
    private stage: Stage,
  ) {
    client.onRefusal(({ code }, subject) => this.refusals.push({ code, subject }));
    client.onStatus((status) => status === 'reconnecting' && this.outages++);
  }

  command() {
    this.client.send(Say, { number: this.add('command').number });
  }

  write() {
    this.client.character.override(Diary.field.entry, this.add('write').number);
  }

  async call() {
    const { client } = this;
    const deed = this.add('call');
    const { version } = await client.call(Count, { number: deed.number }).catch((error) => {
      deed.outcome = error.code;
      throw error;
    });
    deed.outcome = 'answered';
    assert.ok(client.character.version >= version, 'a reply came before its state');
  }

  /** Runs once nothing is on its way. */
  audit() {
    const { deeds, stage } = this;
    // Of writes with no message between them, the last stands for all.
    const owed = deeds.filter(({ kind }, i) => kind !== 'write' || deeds[i + 1]?.kind !== 'write');
    for (const deed of owed) {
      if (deed.kind === 'call') this.auditCall(deed);
      if (deed.kind === 'write') this.auditWrite(deed);
      if (!this.ran(deed)) stage.count('deedsRefused');
      else stage.count(deed.outage > 0 ? 'deedsReplayed' : 'deedsRun');
    }
    this.auditCommands(owed.filter((deed) => deed.kind === 'command' && !this.ran(deed)));
    for (const [i, deed] of owed.entries()) {
      const before = owed[i - 1];
      if (deed.outage > 0 && before?.outage === deed.outage && this.ran(deed))
        assert.ok(this.ran(before), `${this.name(deed)} ran without the ${before.kind} before it`);
    }
  }

  private auditCall(deed: Deed) {
    const { outcome } = deed;
    assert.ok(outcome, `${this.name(deed)} was never answered`);
    if (!UNKNOWN.includes(outcome))
      assert.equal(this.ran(deed), outcome === 'answered', `${this.name(deed)} was wrongly told ${outcome}`);
  }

  /** A packet that is lost with its connection is told under the archetype of its first write. */
  private auditWrite(deed: Deed) {
    const told = this.refusals
      .slice(deed.heard)
      .some(({ code, subject }) => subject === 'MainCharacter' || (subject !== Say.name && LOST.includes(code)));
    assert.ok(this.ran(deed) || told, `${this.name(deed)} did not run, and its sender was not told`);
  }

  /** A refusal does not say which command it is for, so they are counted. */
  private auditCommands(lost: Deed[]) {
    const told = this.refusals.filter(({ subject }) => subject === Say.name);
    const surely = told.filter(({ code }) => !UNKNOWN.includes(code));
    const whose = `${lost.length} commands of ${this.client.sessionId}`;
    // One with no subject stands for all that the room has forgotten.
    const toldOfAll = told.length >= lost.length || this.refusals.some(({ subject }) => subject === '');
    assert.ok(toldOfAll, `${whose} did not run, and its sender was told of ${told.length}`);
    assert.ok(surely.length <= lost.length, `${whose} did not run, and it was wrongly told of ${surely.length}`);
  }

  private add(kind: Deed['kind']): Deed {
    const outage = this.client.status === 'reconnecting' ? this.outages : 0;
    const deed = { kind, number: ++this.ledger.numbered, outage, heard: this.refusals.length };
    this.deeds.push(deed);
    return deed;
  }

  private ran({ number }: Deed) {
    return this.ledger.ran.has(number);
  }

  private name({ kind, number }: Deed) {
    return `${kind} ${number} of ${this.client.sessionId}`;
  }
}
