import Sqlite from 'libsql';

/** As an operator would, with a connection of their own. */
export function alter(path: string, sql: string): void {
  const connection = new Sqlite(path, { timeout: 5000 });
  try {
    connection.exec(sql);
  } finally {
    connection.close();
  }
}
