import type { Image, ImageEntity } from '../../room/images/image.ts';
import { escaped } from '../text.ts';

const LINES_AT_ONCE = 2000;

/** PowerShell and some editors recode all else, and a terminal obeys some of it. */
const inAscii = (json: string): string => json.replace(/[\u007f-\uffff]+/g, escaped);

const sorted = (members: object): object =>
  Object.fromEntries(Object.entries(members).sort(([a], [b]) => (a < b ? -1 : 1)));

const lineOf = (entity: ImageEntity): string => `    ${JSON.stringify({ ...entity, fields: sorted(entity.fields) })}`;

/** JSON with an entity to a line, in runs of lines that lack their last line end. Equal images give equal text. */
export function* textOf({ entities, version, tick, ...head }: Image): Generator<string> {
  yield '{';
  for (const [name, value] of Object.entries({ version, tick, ...sorted(head) }))
    if (value !== undefined) yield inAscii(`  "${name}": ${JSON.stringify(value)},`);
  yield '  "entities": [';
  for (let start = 0; start < entities.length; start += LINES_AT_ONCE) {
    const end = start + LINES_AT_ONCE;
    yield inAscii(entities.slice(start, end).map(lineOf).join(',\n')) + (end < entities.length ? ',' : '');
  }
  yield '  ]\n}';
}
