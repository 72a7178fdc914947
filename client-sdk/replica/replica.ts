import type { CodecContext } from '../../src/codec/codec.ts';
import type { FieldLayout, Layout, Section } from '../../src/protocol/layout.ts';
import { grown } from '../../src/wire/growth.ts';
import { generationOf, PROVISIONAL_SLOT, slotOf } from '../../src/wire/net-id.ts';
import type { Edit } from '../../src/world/collections.ts';
import { type ErrorReporter, Listeners } from '../../src/world/listeners.ts';
import type { Binding } from '../binding/bind.ts';
import { Arrivals } from '../netcode/arrivals.ts';
import { Families } from './families.ts';
import { type Handle, Row, rowOf, Table } from './row.ts';

/** What a packet has done besides changing fields. */
export interface PacketOutcome {
  readonly entered: readonly Row[];
  readonly transferred: readonly Row[];
  readonly leaving: readonly Row[];
  readonly parents: ReadonlyMap<Row, number> | null;
  readonly hadTeamFields: ReadonlyMap<Row, boolean> | null;
  readonly confirmed: ReadonlyMap<number, number> | null;
}

/** Follows all that happens to a replica, and hears of each packet before the game does. */
export interface Witness {
  /** For each field that the server sent, with the tick that it is from. `edits` are a collection's. */
  received(row: Row, field: FieldLayout, tick: number, differs: boolean, edits: readonly Edit[] | undefined): void;
  /** Once all of a packet is in place. */
  applied(outcome: PacketOutcome): void;
  /** Its segments hold only up to this tick. */
  halted(row: Row, tick: number): void;
  /** The row is about to end. */
  released(row: Row): void;
}

/** What a client holds of the room: its rows, and their codes as they came. */
export class Replica {
  /** Every row's codes. The start is scratch, for records that must be read past. */
  numbers: Float64Array;
  /** The tick of the last state frame, and the latest tick on either channel. */
  tick = 0;
  latestTick = 0;
  /** What this player controls. In term 0 that is their character. */
  control = { term: 0, netId: 0 };
  readonly layout: Layout;
  readonly messages: Binding['messages'];
  readonly report: ErrorReporter;
  readonly context: CodecContext;
  /** The server's tables come first, in its catalog's order. */
  readonly tables: readonly Table[];
  readonly bySlot: (Row | undefined)[] = [];
  /** What this client created and the room has not yet confirmed, by the number of the request. */
  readonly provisional = new Map<number, Row>();
  readonly families = new Families((netId) => this.entityOf(netId));
  witness: Witness | undefined;
  /** For a witness: records that overtook their entity's arrival, each as the entry that it came in. */
  early: { readonly tick: number; readonly entry: Uint8Array }[] = [];
  /** Of the current connection. */
  arrivals = new Arrivals();
  /** Hears of each field that reads otherwise because an entity in it has come or gone, before the game does. */
  readonly onRelink = new Listeners<[Row, FieldLayout]>();
  /** The ticks of each entity's latest teleports, in order. */
  readonly teleports = new WeakMap<Row, number[]>();
  private used: number;

  constructor({ layout, archetypes, messages }: Binding, report: ErrorReporter) {
    const replica = this;
    this.layout = layout;
    this.messages = messages;
    this.report = report;
    this.context = {
      get tick() {
        return replica.tick;
      },
      position: layout.position,
      strict: false,
      netIdOf: (entity) => {
        const row = rowOf(entity);
        return row && row.slot > 0 && this.tables.includes(row.table) ? row.handle.netId : undefined;
      },
    };
    this.tables = archetypes.map((archetype) => new Table(archetype, report));
    this.used = layout.archetypes.reduce((most, { numbers }) => Math.max(most, numbers), 0);
    this.numbers = new Float64Array(this.used + 1024);
  }

  /** On another catalog, an entity may be of a kind that this client lacks, or lack the shape here that it has there. */
  readonly entityOf = (netId: number, shape?: string): Handle | null => {
    const slot = slotOf(netId);
    const row = slot === PROVISIONAL_SLOT ? this.provisional.get(generationOf(netId)) : this.bySlot[slot];
    if (row?.generation !== generationOf(netId) || row.table.isSkipped) return null;
    return shape === undefined || row.table.shapes.has(shape) ? row.handle : null;
  };

  /** The tick up to which this section's values are known, and so its segments can be followed. */
  newestTick({ unreliable }: Section): number {
    return unreliable ? this.latestTick : this.tick;
  }

  /** The first tick after one, and up to the other, on which the room teleported the entity. */
  teleportIn(row: Row, after: number, upTo: number): number | undefined {
    return this.teleports.get(row)?.find((tick) => tick > after && tick <= upTo);
  }

  /** A row that nothing refers to yet. */
  allocate(table: Table): Row {
    let at = table.freePlaces.pop();
    if (at === undefined) {
      at = this.used;
      this.used += table.layout?.numbers ?? 0;
      if (this.used > this.numbers.length) this.numbers = grown(this.numbers, this.used * 2);
    }
    const row = new Row(table, at);
    table.equip(row);
    if (!table.layout) return row;
    const { sections } = table.layout;
    for (let i = 0; i < sections.length; i++)
      if (sections[i].unreliable) this.numbers[at + sections[i].tickAt] = -Infinity;
    return row;
  }

  /** Gives a row that this client has made a net id of its own, until the room confirms it. */
  addProvisional(row: Row, request: number): void {
    row.slot = PROVISIONAL_SLOT;
    row.generation = request;
    // The epoch that the room gives to what a client creates, so that it can be named in a message at once.
    row.epoch = 1;
    this.provisional.set(request, row);
  }

  /** Ends a row that is not listed. */
  release(row: Row): void {
    this.witness?.released(row);
    if (this.bySlot[row.slot] === row) this.bySlot[row.slot] = undefined;
    if (row.slot === PROVISIONAL_SLOT) this.provisional.delete(row.generation);
    row.alive = false;
    row.table.freePlaces.push(row.at);
  }
}
