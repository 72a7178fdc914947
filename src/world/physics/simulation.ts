import type { WorldHooks } from '../../shape/physics.ts';
import { type ErrorReporter, guarded } from '../listeners.ts';
import { Backoff } from './backoff.ts';
import type { Body } from './body.ts';

/**
 * One world of a physics engine, and the entities in it. It holds nothing that their fields do not, so after any
 * fault it is freed and made again: an engine that has thrown may be in any state.
 */
export class Simulation {
  readonly area: string | null;
  /** By net id. */
  readonly bodies = new Map<number, Body>();
  /** The engine's. Undefined until the next step makes it. */
  world: unknown;
  private readonly hooks: WorldHooks;
  private readonly report: ErrorReporter;
  private readonly backoff = new Backoff();
  private isMade = false;
  /** Whose hook is running. */
  private suspect = this.backoff;

  constructor(hooks: WorldHooks, area: string | null, report: ErrorReporter) {
    this.hooks = hooks;
    this.area = area;
    this.report = report;
  }

  remove(netId: number): void {
    const body = this.bodies.get(netId);
    this.bodies.delete(netId);
    try {
      if (body?.isAdded) body.kind.hooks.remove(this.world, body.inEngine);
    } catch (error) {
      this.report(error);
      this.free();
    }
  }

  /** A body whose hooks keep throwing stands still, and the others go on without it. */
  step(seconds: number): void {
    if (this.backoff.sitsOut()) return;
    try {
      this.advance(seconds);
    } catch (error) {
      this.suspect.failed();
      this.report(error);
      this.free();
    }
  }

  /** The next step makes another. */
  free(): void {
    const { world, isMade } = this;
    this.isMade = false;
    this.world = undefined;
    for (const body of this.bodies.values()) body.isAdded = false;
    if (isMade) guarded(this.report, () => this.hooks.free?.(world));
  }

  private advance(seconds: number): void {
    const { bodies, backoff } = this;
    this.suspect = backoff;
    if (!this.isMade) this.make();
    for (const body of bodies.values()) if (!body.backoff.sitsOut()) this.prepare(body);
    // Only now is every body in its place, for one that looks about it.
    for (const body of bodies.values()) {
      this.suspect = body.backoff;
      if (body.isAdded) body.kind.hooks.step?.(body.inEngine, body.state, seconds, this.world);
    }
    this.suspect = backoff;
    this.hooks.step(this.world, seconds);
    backoff.worked();
    for (const body of bodies.values()) {
      if (!body.isAdded) continue;
      this.suspect = body.backoff;
      body.kind.hooks.save(body.inEngine, body.state, this.world);
      body.demandFinite();
    }
    for (const body of bodies.values()) {
      if (!body.isAdded) continue;
      this.suspect = body.backoff;
      body.push();
      body.backoff.worked();
    }
  }

  private make(): void {
    const world = this.hooks.create(this.area);
    if (world instanceof Promise) {
      world.catch(this.report);
      throw new TypeError('physics: create cannot be async; load the engine first');
    }
    this.world = world;
    this.isMade = true;
  }

  private prepare(body: Body): void {
    const { hooks } = body.kind;
    this.suspect = body.backoff;
    if (!body.pull() && body.isAdded) return;
    try {
      body.demandFinite();
    } catch (error) {
      // The engine has not been given it, so the others need not lose their step.
      body.backoff.failed();
      this.report(error);
      if (body.isAdded) hooks.remove(this.world, body.inEngine);
      body.isAdded = false;
      return;
    }
    if (!body.isAdded) body.inEngine = hooks.add(this.world, body.state, body.netId);
    body.isAdded = true;
    hooks.restore(body.inEngine, body.state);
  }
}
