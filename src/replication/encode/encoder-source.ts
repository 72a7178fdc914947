import { Entry } from '../../protocol/datagrams.ts';
import { type ArchetypeLayout, type Part, packs, type Section } from '../../protocol/layout.ts';
import { Op } from '../../protocol/records.ts';
import {
  AWAKE,
  CHANGED_AT,
  DEAD,
  DETOUR,
  DIRTY,
  FRESH,
  HANDED_OVER,
  ROUTE,
  ROW_MASK,
  type RowPlan,
  SLOT,
} from '../../world/columns.ts';
import type { Grid } from '../../world/grid.ts';
import { lines, literal, Source } from '../../world/source.ts';
import type { Table } from '../../world/table.ts';
import type { Router } from '../delivery/router.ts';
import { CELL_SLACK } from '../interest/buckets.ts';
import {
  CollectionEdits,
  ExactLanes,
  type FieldSetting,
  type FieldSource,
  LazyLanes,
  WholeValue,
} from './field-source.ts';
import { END_PACK_SOURCE, LANE_LOCALS } from './lane-source.ts';
import { MotionSegments } from './motion-source.ts';
import { HELD, type Stream } from './stream.ts';

/** An archetype's compiled encoder. `tally` gains the bytes of each field, in the metered version only. */
export interface EncoderCode {
  /** Encodes each dirty row's change once, and returns the bytes written. */
  flush(table: Table, out: Router, tally: Float64Array): number;
  /** The body of an enter record. */
  enter(table: Table, row: number, out: Router, to: Stream, asOwner: boolean, tally: Float64Array): void;
  /** Records that bring a client up to date from the tick `since`. */
  refresh(
    table: Table,
    row: number,
    out: Router,
    to: Stream,
    asOwner: boolean,
    since: number,
    tally: Float64Array,
  ): void;
}

function fieldSourceFor(setting: FieldSetting): FieldSource {
  const { layout, wire } = setting;
  if (layout.kind === 'motion') return new MotionSegments(setting);
  if (layout.kind === 'collection') return new CollectionEdits(setting);
  if (layout.kind === 'value') return new WholeValue(setting);
  return layout.lane?.form === 'float' || wire.projection.kind === 'heading'
    ? new LazyLanes(setting)
    : new ExactLanes(setting);
}

/** Reserves a replicated archetype's baselines in its rows, and writes the loops that encode it. */
export class EncoderSource {
  /** Where the row keeps the coordinates of its cell, or -1 if cells do not apply to it. */
  readonly cellAt: number;
  private readonly source = new Source();
  private readonly plan: RowPlan;
  private readonly layout: ArchetypeLayout;
  private readonly grid: Grid | undefined;
  private readonly settleTicks: number;
  private readonly fields: readonly FieldSource[];
  /** For each unreliable section, the row's int32 that holds the tick of its last datagram. */
  private readonly looseSentAt = new Map<Section, string>();
  private metered = false;

  constructor(plan: RowPlan, layout: ArchetypeLayout, grid: Grid | undefined, settleTicks: number) {
    this.plan = plan;
    this.layout = layout;
    this.grid = grid;
    this.settleTicks = settleTicks;
    this.cellAt = grid && plan.position ? plan.reserve('ints', grid.dimensions) : -1;
    const { source } = this;
    this.fields = layout.fields.map((field) =>
      fieldSourceFor({ source, plan, wire: plan.model.wire[field.index], layout: field, settleTicks }),
    );
    for (const section of layout.sections)
      if (section.unreliable) this.looseSentAt.set(section, `ints[i + ${plan.reserve('ints')}]`);
  }

  compile(metered: boolean): EncoderCode {
    this.metered = metered;
    const { sections } = this.layout;
    const arrays = `const { numbers, ints, objects } = t, { tick, seconds } = out; ${LANE_LOCALS}`;
    const row = `const masked = r & ${ROW_MASK}, i = masked * ${this.plan.ints}, k = masked * ${this.plan.numbers}, o = masked * ${this.plan.objects};`;
    const each = (section: Section, code: string): string =>
      section.audience === 'owner' ? `if (asOwner) { ${code} }` : code;
    const body = `
      ${lines(
        sections,
        (section) => `function write${section.index}(t, r, out, w, mask, inStep, tally) {
        ${arrays} ${row} const room = ${this.roomFor(section)}; w.reserve(room); ${this.parts(section, 'mask', false)}
      }`,
      )}
      function prime(t, r, out) {
        ${arrays} ${row} let keep = false;
        ${lines(this.fields, (field) => field.prime())}
        ${lines([...this.looseSentAt.values()], (sentAt) => `${sentAt} = tick - ${this.settleTicks + 1};`)}
        return keep;
      }
      return {
        flush(t, out, tally) { ${arrays} ${this.flush(row)} },
        enter(t, r, out, w, asOwner, tally) {
          ${lines(sections, (section) => each(section, `write${section.index}(t, r, out, w, -1, false, tally);`))}
        },
        refresh(t, r, out, w, asOwner, since, tally) {
          const { ints } = t, i = r * ${this.plan.ints}, slot = ints[i + ${SLOT}];
          ${lines(this.changing, (section) => each(section, this.refresh(section)))}
        },
      };`;
    return this.source.compile(`${this.layout.name}/encoder`, body);
  }

  private get changing(): Section[] {
    return this.layout.sections.filter(({ audience }) => audience !== 'enter');
  }

  private fieldsOf(section: Section): FieldSource[] {
    return this.fields.filter(({ layout }) => layout.section === section);
  }

  /** More than the section's lanes can take. Anything else makes room for itself. */
  private roomFor(section: Section): number {
    return section.parts.length * 5 + 1;
  }

  private parts(section: Section, mask: string, asChange: boolean): string {
    const one = (part: Part, index: number): string => {
      const code = this.fields[part.field.index].write(part, asChange);
      const size = packs(part) ? (part.lane?.bits as number) / 8 : 'p - from';
      const counted = this.metered ? `const from = p; ${code} tally[${part.field.index}] += ${size};` : code;
      const lastPacked = packs(part) && !(section.parts[index + 1] && packs(section.parts[index + 1]));
      return `if ((${mask} & ${part.bit}) !== 0) { ${counted} } ${lastPacked ? END_PACK_SOURCE : ''}`;
    };
    return `b = w.bytes; p = w.at; ${lines(section.parts, one)} w.at = p;`;
  }

  private set(section: Section, to: string, mask: string, inStep: boolean): string {
    return `${to}.section(slot, ${Op.set}, ${section.index}, ${mask}); write${section.index}(t, r, out, ${to}, ${mask}, ${inStep}, tally);`;
  }

  private flush(row: string): string {
    const { dirtyWords } = this.plan;
    const shared = this.changing.filter(({ audience }) => audience === 'everyone');
    const reliable = shared.map((section) =>
      section.unreliable ? `settles${section.index}` : `m${section.index} !== 0`,
    );
    const loose = shared.filter(({ unreliable }) => unreliable);
    return `const { dirty } = t, { records, loose } = out; let kept = 0, bytes = 0;
      for (let n = 0, count = t.dirtyCount; n < count; n++) {
        
        const r = dirty[n]; ${row}
        const slot = ints[i + ${SLOT}], ${dirtyWords.map((at, word) => `d${word} = ints[i + ${at}]`)};
        let keep = false;
        if ((d0 & ${FRESH | DEAD}) === 0) {
          ${lines(this.layout.sections, (section) => this.probe(section))}
          ${this.checkCell()}
          const route = ints[i + ${ROUTE}];
          if (${reliable.join(' || ') || 'false'}) {
            ints[i + ${CHANGED_AT}] = tick;
            const w = records.to(route), start = w.at;
            ${lines(shared, (section) => this.change(section))}
            bytes += w.at - start;
          }
          if (route === ${DETOUR}) {
            const owner = out.detour(slot, (d0 & ${HANDED_OVER}) !== 0);
            if (owner !== ${HELD}) { ${lines(this.changing, (section) => this.forOwner(section))} }
          }
          ${lines(
            loose,
            (section) => `if (m${section.index} !== 0) {
            ints[i + ${CHANGED_AT}] = tick;
            const w = loose.to(${HELD}), start = w.at;
            ${this.loose(section, 'w')} out.shareLoose(slot);
            bytes += w.at - start;
          }`,
          )}
          ${lines(this.fields, (field) => field.finish())}
        } else if ((d0 & ${DEAD}) === 0) {
          keep = prime(t, r, out);
          out.arrive(slot);
        }
        ${lines(dirtyWords.slice(1), (at) => `ints[i + ${at}] = 0;`)}
        if (keep) { ints[i + ${DIRTY}] = ${AWAKE}; dirty[kept++] = r; } else ints[i + ${DIRTY}] = 0;
      }
      t.dirtyCount = kept;
      return bytes;`;
  }

  private probe(section: Section): string {
    const fields = this.fieldsOf(section);
    const mask = `m${section.index}`;
    if (section.audience === 'enter') return lines(fields, (field) => `if (${field.dirty}) { ${field.prime()} }`);
    const sentAt = this.looseSentAt.get(section);
    // Any record of an unreliable section carries all of it, so that it corrects every record that was lost.
    const settling = `let settles${section.index} = false;
      if (${mask} !== 0) { ${mask} = ${section.mask}; ${sentAt} = tick; keep = true; }
      else if ((z = (tick - ${sentAt}) | 0) === ${this.settleTicks}) settles${section.index} = true;
      else if (z >= 0 && z < ${this.settleTicks}) keep = true;`;
    return `let ${mask} = 0; ${lines(fields, (field) => field.probe())} ${sentAt ? settling : ''}
      ${lines(fields, (field) => field.commit())}`;
  }

  private change(section: Section): string {
    const { index } = section;
    if (section.unreliable) return `if (settles${index}) { ${this.set(section, 'w', `${section.mask}`, true)} }`;
    const head =
      index === 0
        ? 'w.change(slot, m0, room);'
        : `w.section(slot, ${Op.change}, ${index}, m${index}); w.reserve(room);`;
    return `if (m${index} !== 0) { const room = ${this.roomFor(section)}; ${head} ${this.parts(section, `m${index}`, true)} }`;
  }

  private loose(section: Section, to: string): string {
    return `${to}.varUInt(${Entry.record + section.datagramIndex}).varUInt(slot).varUInt(t.store.generationAt(slot));
      write${section.index}(t, r, out, ${to}, -1, false, tally);`;
  }

  /** The owner is left out of the shared record, and gets absolute values of what it did not write itself. */
  private forOwner(section: Section): string {
    const { index, unreliable } = section;
    const writable = this.fieldsOf(section).filter(({ layout }) => layout.writable);
    if (unreliable && writable.length === 0) {
      return `if (m${index} !== 0) { ${this.loose(section, 'loose.to(owner)')} loose.seal(); }
        if (settles${index}) { ${this.set(section, 'records.to(owner)', `${section.mask}`, true)} }`;
    }
    const others = writable.reduce((mask, { layout }) => mask & ~layout.mask, section.mask);
    const claims = writable.map((field) => ` | (${field.claimed} ? ${field.layout.mask} : 0)`).join('');
    return `{ const mask = (m${index} & ${others})${claims}; if (mask !== 0) { ${this.set(section, 'records.to(owner)', 'mask', true)} } }`;
  }

  private refresh(section: Section): string {
    const after = (at: number): string => `((ints[i + ${at}] - since) | 0) > 0`;
    const bits = this.fieldsOf(section).map(({ layout, changedAt, claimAt }) => {
      const changed = changedAt < 0 || section.unreliable ? 'true' : after(changedAt);
      return `((${layout.writable ? `asOwner ? ${after(claimAt)} : ` : ''}${changed}) ? ${layout.mask} : 0)`;
    });
    return `{ const mask = ${bits.join(' | ')}; if (mask !== 0) { ${this.set(section, 'w', 'mask', false)} } }`;
  }

  /** Sends the row on a detour once it has left its cell by more than the slack. */
  private checkCell(): string {
    const { grid, cellAt } = this;
    const column = this.plan.position;
    if (!grid || !column) return '';
    const [min, max] = [literal(grid.min), literal(grid.max)];
    const left = [0, 1, 2].flatMap((axis) => {
      const member = grid.memberFor(axis, this.plan.positionAxes);
      const along = `((q >= ${min} ? q <= ${max} ? q : ${max} : ${min}) - ${min}) * ${1 / grid.cellSize}`;
      return member < 0
        ? []
        : `(q = numbers[k + ${column.at + member}], Math.abs(${along} - ints[i + ${cellAt + axis}] - 0.5) > ${0.5 + CELL_SLACK})`;
    });
    return `if ((d${column.word} & ${column.bit}) !== 0 && (${left.join(' || ')})) ints[i + ${ROUTE}] = ${DETOUR};`;
  }
}
