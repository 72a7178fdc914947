// How a handle, on either end, looks in Node's console and as JSON.

/** Named without `node:util`, which a page lacks. */
export const INSPECT = Symbol.for('nodejs.util.inspect.custom');

interface Shown {
  readonly archetype: { readonly name: string };
  readonly netId: number;
  readonly exists: boolean;
}

/** Also a handle's `Symbol.toStringTag`. Deep equality compares that, and so tells apart entities whose fields are alike. */
export const titleOf = ({ archetype, netId }: Shown): string => `${archetype.name} #${netId}`;

/** Entities may refer to each other in a circle, so one that is met inside another is not opened. */
let isInside = false;

function inside<Result>(run: () => Result): Result {
  isInside = true;
  try {
    return run();
  } finally {
    isInside = false;
  }
}

export function inspectEntity(
  this: Shown,
  depth: number | null,
  options: object,
  inspect: (value: unknown, options: object) => string,
): string {
  const title = titleOf(this);
  if (!this.exists) return `${title} (gone)`;
  if (isInside || (depth ?? 0) < 0) return title;
  return `${title} ${inside(() => inspect({ ...this }, { ...options, depth }))}`;
}

function plainMember(this: Record<string, { $row?: unknown; netId?: number }>, key: string, json: unknown): unknown {
  return this[key]?.$row !== undefined ? this[key].netId : typeof json === 'bigint' ? `${json}` : json;
}

/** A local value may be anything. One that JSON cannot hold, such as a circle, is left out. */
export function localToJson(value: unknown): unknown {
  if (typeof value === 'number') return value;
  try {
    return isInside ? undefined : JSON.parse(inside(() => JSON.stringify(value, plainMember)));
  } catch {
    return undefined;
  }
}
