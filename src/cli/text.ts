import { readFile } from 'node:fs/promises';

/** Throws for bytes that are not UTF-8, unless a byte order mark says UTF-16, as after a redirect in PowerShell. */
export async function readText(path: string): Promise<string> {
  const bytes = await readFile(path);
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}

/** As JSON writes it. */
export const escaped = (text: string): string =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Escapes what would steer a terminal, or hide or reorder what it shows. */
export const printable = (line: string): string => line.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escaped);
