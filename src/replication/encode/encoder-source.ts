import { courseOf } from '../../codec/course.ts';
import { Entry } from '../../protocol/datagrams.ts';
import { type ArchetypeLayout, type Part, packs, type Section } from '../../protocol/layout.ts';
import { Op } from '../../protocol/records.ts';
import { isPrivate } from '../../shape/projection.ts';
import { dirtyWordsSource, drainSource, rowSource } from '../../world/changes.ts';
import { type RowPlan, SLOT } from '../../world/columns.ts';
import type { Grid } from '../../world/grid.ts';
import { PLACED, TRANSFERRED } from '../../world/rows.ts';
import { type GeneratedCode, lines, Source } from '../../world/source.ts';
import {
  CollectionEdits,
  ExactLanes,
  type FieldSetting,
  type FieldSource,
  LazyLanes,
  WholeValue,
} from './field-source.ts';
import { END_PACK_SOURCE, LANE_LOCALS } from './lane-source.ts';
import { MotionSegments, PathSegments, SpinSegments } from './motion-source.ts';
import { HELD } from './tick-buffer.ts';

// In the generated code `t` is the rows, `r` one row, `out` the `Encoding`, and `w` the buffer being written.

const counting = (code: string): string =>
  `let clamps = 0, outOfBounds = 0; ${code} out.stats.clamps += clamps; out.stats.outOfBounds += outOfBounds;`;

function fieldSourceFor(setting: FieldSetting): FieldSource {
  const { layout, wire } = setting;
  if (layout.motion) return layout.motion.spins ? new SpinSegments(setting) : new PathSegments(setting);
  if (layout.kind === 'collection') return new CollectionEdits(setting);
  if (layout.kind === 'value') return new WholeValue(setting);
  return layout.lane?.form === 'float' || wire.projection.kind === 'heading'
    ? new LazyLanes(setting)
    : new ExactLanes(setting);
}

const isReliableNews = ({ unreliable, index }: Section): string => (unreliable ? `settles${index}` : `m${index} !== 0`);

/** A deleted entity's row has only its numbers left, so a field that is made from a bigint does not count. */
const glides = ({ layout, readsNumbersOnly }: FieldSource): boolean => courseOf(layout).glides && readsNumbersOnly;

/** `journalled` also tells the sink's journal, if it has one. `metered` does that, and counts each field's bytes. */
export type Variant = 'plain' | 'journalled' | 'metered';

/** Reserves a replicated archetype's baselines in its rows, and writes the loops that encode it. */
export class EncoderSource {
  // Offsets among the row's int32s.
  /** The id of the bucket whose watchers get its records as they are, or `HELD` for an owned row. */
  readonly routeAt: number;
  /** The last tick on which something that everyone sees was sent. */
  readonly changedAt: number;
  /** The last tick on which a team field was sent, then that on which all were renewed. -1 without team fields. */
  readonly teamChangedAt: number;
  /** The coordinates of its tile, of which there are `tileAxes`. */
  readonly tileAt: number;
  readonly tileAxes: number;
  /** Every tick that a refresh compares with, for a client that is not the owner. */
  readonly stampsAt: readonly number[];
  /** The start tick of each segment that everyone sees. */
  readonly segmentStartsAt: readonly number[];
  /** Whether what `end` writes fits the owner too, who does not hold the baselines of fields that it writes. */
  readonly endFitsOwner: boolean;
  private readonly source = new Source();
  private readonly plan: RowPlan;
  private readonly layout: ArchetypeLayout;
  private readonly grid: Grid | undefined;
  private readonly settleTicks: number;
  private readonly fields: readonly FieldSource[];
  /** Those that are sent as the entity is deleted: all that everyone sees glide, but for groups with other fields. */
  private readonly ending: readonly FieldSource[];
  /** For each unreliable section, the row's int32 that holds the tick of its last datagram. */
  private readonly datagramSentAt = new Map<Section, string>();
  private variant: Variant = 'plain';

  constructor(plan: RowPlan, layout: ArchetypeLayout, grid: Grid | undefined, settleTicks: number) {
    this.plan = plan;
    this.layout = layout;
    this.grid = grid;
    this.settleTicks = settleTicks;
    this.routeAt = plan.reserve('ints');
    this.changedAt = plan.reserve('ints');
    this.teamChangedAt = layout.teamSections.length > 0 ? plan.reserve('ints', 2) : -1;
    this.tileAxes = grid && plan.position ? grid.dimensions : 0;
    this.tileAt = plan.reserve('ints', this.tileAxes);
    const { source } = this;
    this.fields = layout.fields.map((field) =>
      fieldSourceFor({ source, plan, wire: plan.model.wire[field.index], layout: field, settleTicks }),
    );
    this.ending = this.fields.filter(
      ({ layout: { section, mask } }) =>
        section.audience === 'everyone' &&
        this.fieldsOf(section).every((other) => !(other.layout.mask & mask) || glides(other)),
    );
    this.endFitsOwner = !this.ending.some(({ layout }) => layout.writable);
    this.segmentStartsAt = this.fields.flatMap((field) =>
      field instanceof MotionSegments && field.layout.section.audience === 'everyone' ? field.startAt : [],
    );
    this.stampsAt = [...[this, ...this.fields].map(({ changedAt }) => changedAt), ...this.teamStampsAt].filter(
      (at) => at >= 0,
    );
    for (const section of layout.sections)
      if (section.unreliable) this.datagramSentAt.set(section, `ints[i + ${plan.reserve('ints')}]`);
  }

  /** It compiles to an `EncoderCode`. */
  generate(variant: Variant): GeneratedCode {
    this.variant = variant;
    const { sections } = this.layout;
    const arrays = `const { numbers, ints, objects } = t, { tick, seconds } = out; ${LANE_LOCALS}`;
    const row = rowSource(this.plan);
    const each = (section: Section, code: string): string =>
      isPrivate(section.audience) ? `if (asOwner) { ${code} }` : code;
    const body = `
      ${lines(
        sections,
        (
          section,
        ) => `/** @param {Rows} t @param {number} r @param {Encoding} out @param {TickBuffer} w @param {number} mask @param {boolean} inStep @param {Float64Array} tally */
      function write${section.index}(t, r, out, w, mask, inStep, tally) {
        ${arrays} ${row} const room = ${this.roomFor(section)}; w.reserve(room); ${this.parts(section, 'mask', false)}
      }`,
      )}
      /** @param {Rows} t @param {number} r @param {Encoding} out */
      function prime(t, r, out) {
        ${arrays} ${row} let keep = false; ints[i + ${this.changedAt}] = tick;
        ${lines(this.teamStampsAt, (at) => `ints[i + ${at}] = tick;`)}
        ${counting(lines(this.fields, (field) => field.prime()))}
        ${lines([...this.datagramSentAt.values()], (sentAt) => `${sentAt} = tick - ${this.settleTicks + 1};`)}
        return keep;
      }
      return {
        drain(t, out, sink, tally) { ${arrays} ${this.drain()} },
        enter(t, r, out, w, asOwner, tally) {
          ${lines(sections, (section) => each(section, this.whole(section, 'w')))}
        },
        refresh(t, r, out, w, asOwner, since, tally) {
          const { ints } = t, i = r * ${this.plan.ints}, slot = ints[i + ${SLOT}];
          ${lines(this.changing, (section) => each(section, this.refresh(section)))}
        },
        ${this.ending.length > 0 ? `end(t, r, out, w, tally) { ${arrays} ${row} ${counting(this.end())} },` : ''}
        ${this.teamMethod()}
      };`;
    return this.source.finish(`${this.layout.name}/encoder`, body);
  }

  private get changing(): Section[] {
    return this.layout.sections.filter(({ audience }) => audience !== 'enter');
  }

  private get teamStampsAt(): number[] {
    return this.teamChangedAt < 0 ? [] : [this.teamChangedAt, this.teamChangedAt + 1];
  }

  private fieldsOf(section: Section): FieldSource[] {
    return this.fields.filter(({ layout }) => layout.section === section);
  }

  /** More than the section's lanes can take. Anything else makes room for itself. */
  private roomFor(section: Section): number {
    return section.parts.length * 5 + 1;
  }

  private parts({ parts }: Pick<Section, 'parts'>, mask: string, asChange: boolean): string {
    const one = (part: Part, index: number): string => {
      const code = this.fields[part.field.index].write(part, asChange);
      const size = packs(part) ? (part.lane?.bits as number) / 8 : 'p - from';
      const counted =
        this.variant === 'metered' ? `const from = p; ${code} tally[${part.field.index}] += ${size};` : code;
      const lastPacked = packs(part) && !(parts[index + 1] && packs(parts[index + 1]));
      return `if ((${mask} & ${part.bit}) !== 0) { ${counted} } ${lastPacked ? END_PACK_SOURCE : ''}`;
    };
    return `b = w.bytes; p = w.at; ${lines(parts, one)} w.at = p;`;
  }

  private set(section: Section, to: string, mask: string, inStep: boolean): string {
    return `${to}.section(slot, ${Op.set}, ${section.index}, ${mask}); write${section.index}(t, r, out, ${to}, ${mask}, ${inStep}, tally);`;
  }

  private drain(): string {
    const created = 'keep = prime(t, r, out); sink.arrive(slot);';
    return `const { records, unreliable${this.variant === 'plain' ? '' : ', journal'} } = sink; let bytes = 0;
      ${counting(drainSource(this.plan, { changed: this.changedRow(), created }))}
      return bytes;`;
  }

  private changedRow(): string {
    const shared = this.changing.filter(({ audience }) => audience === 'everyone');
    const inDatagram = (section: Section): string => `if (m${section.index} !== 0) {
      ints[i + ${this.changedAt}] = tick;
      const w = unreliable.to(${HELD}), start = w.at;
      ${this.datagramHead(section, 'w')} ${this.journalled(section, Op.set, this.whole(section, 'w'))}
      sink.shareUnreliable(slot);
      bytes += w.at - start;
    }`;
    return `${lines(this.layout.sections, (section) => this.probe(section))}
      const reroutes = (d0 & ${PLACED | TRANSFERRED}) !== 0 ${this.orHasLeftTile()};
      const route = reroutes ? ${HELD} : ints[i + ${this.routeAt}];
      if (${shared.map(isReliableNews).join(' || ') || 'false'}) {
        ints[i + ${this.changedAt}] = tick;
        const w = records.to(route), start = w.at;
        ${lines(shared, (section) => this.change(section))}
        bytes += w.at - start;
      }
      if (route === ${HELD}) {
        const owner = reroutes ? sink.reroute(slot, (d0 & ${TRANSFERRED}) !== 0) : sink.shareOwned(slot);
        if (owner !== ${HELD}) { ${this.allForOwner()} }
        ${this.forTeam()}
      }
      ${lines(
        shared.filter(({ unreliable }) => unreliable),
        inDatagram,
      )}
      ${lines(this.fields, (field) => field.finish())}`;
  }

  private probe(section: Section): string {
    const fields = this.fieldsOf(section);
    const mask = `m${section.index}`;
    if (section.audience === 'enter') return lines(fields, (field) => `if (${field.dirty}) { ${field.prime()} }`);
    const sentAt = this.datagramSentAt.get(section);
    // Any record of an unreliable section carries all of it, so that it corrects every record that was lost.
    const settling = `let settles${section.index} = false;
      if (${mask} !== 0) { ${mask} = ${section.mask}; ${sentAt} = tick; keep = true; settles${section.index} = out.settlesAll; }
      else if ((z = (tick - ${sentAt}) | 0) === ${this.settleTicks}) settles${section.index} = true;
      else if (z >= 0 && z < ${this.settleTicks}) { keep = true; settles${section.index} = out.settlesAll; }`;
    return `let ${mask} = 0; ${lines(fields, (field) => field.probe())} ${sentAt ? settling : ''}
      ${lines(fields, (field) => field.commit())}`;
  }

  private end(): string {
    const one = (section: Section): string => {
      const { index, unreliable } = section;
      const fields = this.ending.filter(({ layout }) => layout.section === section);
      const all = fields.reduce((mask, { layout }) => mask | layout.mask, 0);
      const parts = section.parts.filter(({ bit }) => bit & all);
      if (all === 0) return '';
      // A datagram may have been lost, so what has not changed goes too.
      const head = unreliable
        ? `m${index} = ${all}; w.section(slot, ${Op.set}, ${index}, ${all}); w.reserve(room);`
        : this.changeHead(section);
      return `let m${index} = 0; ${lines(fields, (field) => field.probeEnd())}
        if (m${index} !== 0) { const room = ${this.roomFor(section)}; ${head} ${this.parts({ parts }, `m${index}`, !unreliable)} }`;
    };
    return `${dirtyWordsSource(this.plan)} ${lines(this.layout.sections, one)}`;
  }

  private changeHead({ index }: Section): string {
    return index === 0
      ? 'w.change(slot, m0, room);'
      : `w.section(slot, ${Op.change}, ${index}, m${index}); w.reserve(room);`;
  }

  private change(section: Section): string {
    const { index } = section;
    if (section.unreliable) {
      const body = `write${index}(t, r, out, w, ${section.mask}, true, tally);`;
      return `if (settles${index}) { w.section(slot, ${Op.set}, ${index}, ${section.mask}); ${this.journalled(section, Op.set, body)} }`;
    }
    const body = this.journalled(section, Op.change, this.parts(section, `m${index}`, true));
    return `if (m${index} !== 0) { const room = ${this.roomFor(section)}; ${this.changeHead(section)} ${body} }`;
  }

  /** The body of a shared record in `w`. An unreliable section is always whole. */
  private journalled({ index, mask, unreliable, audience }: Section, op: number, body: string): string {
    if (this.variant === 'plain' || audience === 'team') return body;
    return `const body = w.at; ${body}
      if (journal !== null) journal.note(slot, ${op}, ${index}, ${unreliable ? mask : `m${index}`}, w, body);`;
  }

  private datagramHead(section: Section, to: string): string {
    return `${to}.varUInt(${Entry.record + section.datagramIndex}).varUInt(slot).varUInt(out.generationAt(slot));`;
  }

  private whole(section: Section, to: string): string {
    return `write${section.index}(t, r, out, ${to}, -1, false, tally);`;
  }

  private allForOwner(): string {
    const records = lines(this.changing, (section) => this.forOwner(section));
    if (this.variant === 'plain') return records;
    return `const start = records.at, unreliableStart = unreliable.at; ${records}
      if (journal !== null) journal.noteOwners(slot, start, unreliableStart);`;
  }

  /** The owner is left out of the shared record, and gets absolute values of what it did not write itself. */
  private forOwner(section: Section): string {
    const { index, unreliable } = section;
    const writable = this.fieldsOf(section).filter(({ layout }) => layout.writable);
    if (unreliable && writable.length === 0) {
      return `if (m${index} !== 0) { ${this.datagramHead(section, 'unreliable.to(owner)')} ${this.whole(section, 'unreliable')} sink.sealUnreliable(slot); }
        if (settles${index}) { ${this.set(section, 'records.to(owner)', `${section.mask}`, true)} }`;
    }
    const others = writable.reduce((mask, { layout }) => mask & ~layout.mask, section.mask);
    const claims = writable.map((field) => ` | (${field.claimed} ? ${field.layout.mask} : 0)`).join('');
    return `{ const mask = (m${index} & ${others})${claims}; if (mask !== 0) { ${this.set(section, 'records.to(owner)', 'mask', true)} } }`;
  }

  /** Only an owned row has a team, so its route is `HELD`. */
  private forTeam(): string {
    const { teamSections } = this.layout;
    const share = (isNews: string, buffer: string, records: string): string =>
      `if ((${isNews}) && sink.teamFields.wantsChanges(slot)) {
        ints[i + ${this.teamChangedAt}] = tick;
        const w = ${buffer}.to(${HELD}), start = w.at;
        ${records}
        bytes += w.at - start; sink.teamFields.share(slot, w);
      }`;
    if (teamSections.length === 0) return '';
    const changes = lines(teamSections, (section) => this.change(section));
    return `${share(teamSections.map(isReliableNews).join(' || '), 'records', changes)}
      ${lines(
        teamSections.filter(({ unreliable }) => unreliable),
        (section) =>
          share(`m${section.index} !== 0`, 'unreliable', this.datagramHead(section, 'w') + this.whole(section, 'w')),
      )}`;
  }

  private teamMethod(): string {
    const { teamSections } = this.layout;
    if (teamSections.length === 0) return '';
    return `team(t, r, out, w, since, tally) {
      if (since === null) { ${lines(teamSections, (section) => this.whole(section, 'w'))} return; }
      const { ints } = t, i = r * ${this.plan.ints}, slot = ints[i + ${SLOT}];
      ${lines(teamSections, (section) => this.refresh(section, false))}
    },`;
  }

  private refresh(section: Section, mayBeOwner = true): string {
    const after = (at: number): string => `((ints[i + ${at}] - since) | 0) > 0`;
    const bits = this.fieldsOf(section).map(({ layout, changedAt, claimAt }) => {
      const changed = changedAt < 0 || section.unreliable ? 'true' : after(changedAt);
      return `((${layout.writable && mayBeOwner ? `asOwner ? ${after(claimAt)} : ` : ''}${changed}) ? ${layout.mask} : 0)`;
    });
    return `{ const mask = ${bits.join(' | ')}; if (mask !== 0) { ${this.set(section, 'w', 'mask', false)} } }`;
  }

  private orHasLeftTile(): string {
    const { grid } = this;
    const column = this.plan.position;
    if (!grid || !column) return '';
    const left = [0, 1, 2].flatMap((axis) => {
      const member = grid.memberFor(axis, this.plan.positionAxes);
      if (member < 0) return [];
      return `(q = numbers[k + ${column.at + member}], ${grid.hasLeftSource('q', `ints[i + ${this.tileAt + axis}]`)})`;
    });
    return `|| ((d${column.word} & ${column.bit}) !== 0 && (${left.join(' || ')}))`;
  }
}
