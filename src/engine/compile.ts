import { checkPhysics } from '../gate/check-physics.ts';
import { SETTLE_SECONDS } from '../protocol/datagrams.ts';
import { type Layout, layOut } from '../protocol/layout.ts';
import { EncoderSource } from '../replication/encode/encoder-source.ts';
import type { CompiledEncoder } from '../replication/encode/encoders.ts';
import { isPlayers, isSavedArchetype } from '../room/images/stored-fields.ts';
import type { Game } from '../shape/catalog.ts';
import { demand } from '../shape/check-shape.ts';
import { placesEntity } from '../shape/wire-plan.ts';
import { checkSaved, SavedPlan, type Saves, savesOf } from '../storage/saved-plan.ts';
import { RowPlan } from '../world/columns.ts';
import { Grid, MOST_VIEW_TILES } from '../world/grid.ts';
import { generateHandles } from '../world/handle-source.ts';
import { compile } from '../world/source.ts';
import type { HandleCode } from '../world/table.ts';
import { type RoomOptions, type Settings, settingsFrom } from './options.ts';
import type { Terms } from './terms.ts';

export interface CompiledArchetype {
  readonly plan: RowPlan;
  readonly handles: HandleCode;
  /** Undefined for a local archetype. */
  readonly encoder: CompiledEncoder | undefined;
  /** Undefined for one that is never stored. */
  readonly saved: SavedPlan | undefined;
}

/** A catalog compiled for one set of room options. It holds no state, so every room of a class shares it. */
export interface CompiledGame {
  readonly game: Game;
  readonly settings: Settings;
  readonly terms: Terms;
  readonly layout: Layout;
  readonly grid: Grid | undefined;
  /** The grid again, but undefined where distance hides nothing. */
  readonly viewGrid: Grid | undefined;
  readonly settleTicks: number;
  /** Undefined for a catalog that saves nothing. */
  readonly saves: Saves | undefined;
  readonly archetypes: readonly CompiledArchetype[];
}

/** Without a view radius, tiles only serve `near`. */
const TILES_ALONG_AN_AXIS = 128;

function gridFor(game: Game, { grid, viewRadius }: Settings): Grid | undefined {
  if (!grid) return undefined;
  const solid = game.model.archetypes.some(({ wire }) =>
    wire.some((plan) => placesEntity(plan) && plan.codec.kind === 'pos3'),
  );
  const axes = grid.axes ?? (solid ? 'xyz' : 'xy');
  const fitted = viewRadius ? viewRadius / (axes === 'xyz' ? 2 : 4) : (grid.max - grid.min) / TILES_ALONG_AN_AXIS;
  const made = new Grid(grid.min, grid.max, axes, grid.cellSize ?? fitted);
  const advice = `a view would cover more than ${MOST_VIEW_TILES} tiles; raise it`;
  demand(made.tilesAround(viewRadius ?? 0) <= MOST_VIEW_TILES, 'badOption', 'room options.grid.cellSize', advice);
  return made;
}

export function compileGame(game: Game, options?: RoomOptions): CompiledGame {
  const settings = settingsFrom(options);
  const { tickRate, maxTickDilation, grid: bounds, lowestVersion } = settings;
  const advice = `the catalog's own version is ${game.version}; raise that with catalog({ … }, { version })`;
  demand(lowestVersion <= game.version, 'badOption', 'room options.lowestVersion', advice);
  const layout = layOut(game.description, {
    tickRate,
    maxTickDilation,
    grid: bounds && { min: bounds.min, max: bounds.max, bits: bounds.bits },
    lowestVersion: lowestVersion || undefined,
  });
  const grid = gridFor(game, settings);
  const viewGrid = settings.viewRadius ? grid : undefined;
  const settleTicks = Math.max(1, Math.round(SETTLE_SECONDS * tickRate));
  checkPhysics(game.model, layout);
  checkSaved(game.model);
  const saves = savesOf(game.model);
  const archetypes = game.model.archetypes.map((model): CompiledArchetype => {
    const plan = new RowPlan(model);
    const sent = layout.archetypes.find(({ name }) => name === model.name);
    // Saving and the encoder reserve their parts of the row first, since handles need the row's final size.
    const saved = saves && (isPlayers(model) || isSavedArchetype(model)) ? new SavedPlan(plan) : undefined;
    const source = sent && new EncoderSource(plan, sent, viewGrid, settleTicks);
    return {
      plan,
      saved,
      handles: compile(generateHandles(plan)),
      encoder: source && { layout: sent, source, code: compile(source.generate('plain')) },
    };
  });
  return {
    game,
    settings,
    terms: { hash: game.hash, lowestVersion },
    layout,
    grid,
    viewGrid,
    settleTicks,
    saves,
    archetypes,
  };
}
