import type { RoomModel } from '../room/model.ts';
import type { Scope } from '../room/scope.ts';
import type { BodyKind, Physics } from '../shape/physics.ts';
import { slotOf } from '../wire/net-id.ts';
import type { AnyHandle } from '../world/handle.ts';
import { Body } from '../world/physics/body.ts';
import { Simulation } from '../world/physics/simulation.ts';
import type { Table } from '../world/table.ts';
import { BodyReports, type ReportParts } from './body-reports.ts';

export type PhysicsParts = ReportParts & Pick<RoomModel, 'scopes' | 'time' | 'reporter'>;

/** The entities of one archetype as bodies. */
interface Source {
  readonly kind: BodyKind;
  readonly table: Table;
  readonly members: readonly string[];
}

/** A room's side of one `physics`: an engine's world for each area that has bodies, stepped once for all players. */
export class SharedPhysics {
  readonly declaration: Physics;
  readonly rate: number;
  readonly reports: BodyReports;
  /** How many steps this tick has. */
  due = 0;
  private readonly parts: PhysicsParts;
  private readonly sources: readonly Source[];
  private readonly simulations = new Map<Scope | null, Simulation>();
  /** The part of a step that the ticks so far have left over. */
  private fraction = 0;

  constructor(parts: PhysicsParts, declaration: Physics, rate: number) {
    this.parts = parts;
    this.declaration = declaration;
    this.rate = rate;
    this.reports = new BodyReports(parts, declaration.kinds, ({ netId }) =>
      this.simulations.get(this.areaAt(slotOf(netId))),
    );
    this.sources = declaration.kinds.flatMap((kind) =>
      parts.store.tablesWith(kind.shape).map((table) => {
        const members = kind.hooks.fields.map((token) => table.plan.model.memberOf.get(token)?.name as string);
        return { kind, table, members };
      }),
    );
  }

  beginTick(): void {
    this.fraction += this.rate * this.parts.time.seconds;
    this.due = Math.floor(this.fraction + 1e-6);
    this.fraction -= this.due;
  }

  step(): void {
    if (this.parts.time.isPaused) return;
    this.followEntities();
    for (const simulation of this.simulations.values()) simulation.step(1 / this.rate);
  }

  /** The game has made its last write of the tick, and reports follow. */
  endTick(): void {
    this.followEntities();
    this.reports.forget();
  }

  worldIn(area: Scope | null): unknown {
    return this.simulations.get(area)?.world;
  }

  close(): void {
    for (const simulation of this.simulations.values()) simulation.free();
    this.simulations.clear();
    this.reports.forget();
  }

  /** Looking is cheap beside an engine's step, and needs no word of undoing, loading or moving. */
  private followEntities(): void {
    const { simulations } = this;
    for (const { kind, table, members } of this.sources) {
      for (const entity of table.roster.entries as (AnyHandle | null)[]) {
        const area = entity ? this.areaOf(entity) : undefined;
        if (!entity || area === undefined) continue;
        const { bodies } = simulations.get(area) ?? this.open(area);
        if (!bodies.has(entity.netId)) bodies.set(entity.netId, new Body(kind, entity.netId, entity, members));
      }
    }
    for (const [area, simulation] of simulations) {
      for (const { entity, netId } of simulation.bodies.values())
        if (this.areaOf(entity as AnyHandle) !== area) simulation.remove(netId);
      if (simulation.bodies.size > 0) continue;
      simulation.free();
      simulations.delete(area);
    }
  }

  private open(area: Scope | null): Simulation {
    const simulation = new Simulation(this.declaration.hooks, area?.name ?? null, this.parts.reporter.report);
    this.simulations.set(area, simulation);
    return simulation;
  }

  /** Undefined for an entity that is gone, or inside another: what is carried does not fall. */
  private areaOf(entity: AnyHandle): Scope | null | undefined {
    const slot = slotOf(entity.netId);
    return entity.exists && !this.parts.store.parentOf(slot) ? this.areaAt(slot) : undefined;
  }

  private areaAt(slot: number): Scope | null {
    const scope = this.parts.scopes.at(slot);
    return scope.kind === 'area' ? scope : scope.area;
  }
}
