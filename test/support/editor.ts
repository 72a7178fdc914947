import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from 'vscode-jsonrpc/node';
import { ROOT } from './typecheck.ts';

interface Position {
  readonly line: number;
  readonly character: number;
}
interface Range {
  readonly start: Position;
  readonly end: Position;
}

/** A stretch of one file, by offsets. */
export interface Span {
  readonly file: string;
  readonly start: number;
  readonly end: number;
}

export interface Editor {
  errors(file: string): Promise<{ span: Span; text: string }[]>;
  hover(at: Span): Promise<string>;
  definitions(at: Span): Promise<Span[]>;
  /** What a rename would change. */
  renamed(at: Span): Promise<Span[]>;
  close(): Promise<void>;
}

/** Writes these files to a folder that has a tsconfig.json, and opens them in TypeScript's language server. */
export async function openEditor(folder: string, files: Readonly<Record<string, string>>): Promise<Editor> {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const server = spawn(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), '--lsp', '--stdio']);
  const connection = createMessageConnection(
    new StreamMessageReader(server.stdout),
    new StreamMessageWriter(server.stdin),
  );
  connection.onRequest(() => null);
  connection.listen();

  const uriOf = (file: string): string => pathToFileURL(join(folder, file)).href;
  const spanOf = (uri: string, { start, end }: Range): Span => {
    const lines = readFileSync(fileURLToPath(uri), 'utf8').split('\n');
    const offset = ({ line, character }: Position): number =>
      lines.slice(0, line).reduce((sum, each) => sum + each.length + 1, character);
    return { file: basename(uri), start: offset(start), end: offset(end) };
  };
  const ask = <Answer>(method: string, { file, start }: Span, more = {}): Promise<Answer> => {
    const before = files[file].slice(0, start).split('\n');
    const position = { line: before.length - 1, character: before.at(-1).length };
    return connection.sendRequest(`textDocument/${method}`, { textDocument: { uri: uriOf(file) }, position, ...more });
  };

  await connection.sendRequest('initialize', { processId: process.pid, rootUri: uriOf(''), capabilities: {} });
  await connection.sendNotification('initialized', {});
  for (const [name, text] of Object.entries(files)) {
    const textDocument = { uri: uriOf(name), languageId: 'typescript', version: 1, text };
    await connection.sendNotification('textDocument/didOpen', { textDocument });
  }

  return {
    async errors(file) {
      const { items } = await connection.sendRequest<{ items: { range: Range; message: string; severity: number }[] }>(
        'textDocument/diagnostic',
        { textDocument: { uri: uriOf(file) } },
      );
      return items
        .filter(({ severity }) => severity === 1)
        .map(({ range, message }) => ({ span: spanOf(uriOf(file), range), text: message }));
    },
    hover: async (at) => (await ask<{ contents: { value: string } }>('hover', at)).contents.value,
    async definitions(at) {
      const found = await ask<{ uri: string; range: Range }[] | null>('definition', at);
      return (found ?? []).map(({ uri, range }) => spanOf(uri, range));
    },
    async renamed(at) {
      const edit = await ask<{ changes: Record<string, { range: Range }[]> } | null>('rename', at, { newName: 'next' });
      return Object.entries(edit?.changes ?? {}).flatMap(([uri, edits]) =>
        edits.map(({ range }) => spanOf(uri, range)),
      );
    },
    async close() {
      connection.dispose();
      server.stdin.end();
      await once(server, 'exit');
    },
  };
}
