import type { ArchetypeLayout, FieldLayout, Section } from '../../src/protocol/layout.ts';
import type { ArchetypeModel } from '../../src/shape/model.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import { Listeners } from '../../src/world/listeners.ts';
import { Roster } from '../../src/world/query.ts';
import type { ValueIndex } from '../../src/world/value-index.ts';
import type { ClientHandle } from './handle.ts';

/** `left`: it is out of view. `refused`: this client created it, and the room said no. */
export type LeaveReason = 'left' | 'deleted' | 'refused';

/** One archetype in one replica. */
export class Kind {
  readonly name: string;
  /** Undefined for a local archetype. */
  readonly layout: ArchetypeLayout | undefined;
  /** The section that the shortest change records are about. */
  readonly firstSection: Section | undefined;
  /** Undefined for a client that has no shapes compiled in. */
  readonly model: ArchetypeModel | undefined;
  readonly shapes: ReadonlySet<string>;
  /** The wire field that carries each declared field as it is. */
  readonly fieldOf = new Map<FieldToken, FieldLayout>();
  /** By the name of the member. */
  readonly indexes = new Map<string, ValueIndex<ClientHandle>>();
  readonly roster = new Roster<ClientHandle>();
  /** Places in the replica's numbers that entities of this kind have left. */
  readonly freePlaces: number[] = [];
  makeHandle!: (copy: Copy) => ClientHandle;
  /** Somebody wants to know which fields change. Until then, decoding does not keep track. */
  observed = false;
  readonly onEnter = new Listeners<[ClientHandle]>();
  readonly onChange = new Listeners<[ClientHandle, readonly string[]]>();
  readonly onTransfer = new Listeners<[ClientHandle]>();
  readonly onLeave = new Listeners<[ClientHandle, LeaveReason]>();

  constructor(layout: ArchetypeLayout | undefined, model: ArchetypeModel | undefined) {
    this.name = (model ?? layout)?.name as string;
    this.layout = layout;
    this.firstSection = layout?.sections[0];
    this.model = model;
    this.shapes = new Set(model ? [...model.shapes].map((shape) => shape.name) : layout?.description.shapes);
    model?.wire.forEach(({ source, description }, index) => {
      if (source && layout && !description.derived) this.fieldOf.set(source.token, layout.fields[index]);
    });
  }
}

export const NO_OBJECTS: unknown[] = [];

/** A client's copy of one entity. All copies have one class, so that decoding stays monomorphic. */
export class Copy {
  readonly kind: Kind;
  /** Where its codes start in the replica's numbers. */
  readonly at: number;
  /** Its values and collections, in stored form. */
  readonly objects: unknown[];
  handle!: ClientHandle;
  slot = 0;
  generation = 0;
  ownerId = 0;
  mine = false;
  epoch = 0;
  alive = true;
  rosterPlace = -1;
  /** The number of the frame that last brought it whole. */
  enteredIn = -1;
  /** Set from the record that takes it away until that packet has been announced. */
  leaving: LeaveReason | null = null;
  /** Values that this client set. Each hides the replicated one until the next arrives. */
  overrides: Map<FieldLayout, unknown> | null = null;
  /** Its local fields. */
  locals: Record<string, unknown> | null = null;
  /** What each index holds for it, by member. */
  indexed: Record<string, unknown> | null = null;

  constructor(kind: Kind, at: number) {
    this.kind = kind;
    this.at = at;
    this.objects = kind.layout?.objects ? new Array(kind.layout.objects) : NO_OBJECTS;
  }
}
