import { createHash, X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { freePort, run, start } from '../../support/processes.ts';
import { scratchDatabase } from '../../support/stored.ts';
import { PATIENT } from './scene.ts';

const listens = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(!!socket.end()));
    socket.on('error', () => resolve(false));
  });

/** nginx with HTTPS, which takes turns among these servers, both at `/` and under `/games/moor/`. */
export async function startProxy(...servers: { url: string }[]) {
  const { folder } = scratchDatabase();
  const port = await freePort();
  const certify = 'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key -out cert';
  await run(folder, [...certify.split(' '), '-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1']);
  const kept = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const settings = `daemon off; master_process off; pid pid; events {}
    http {
      access_log access; ${kept.join(' ')}
      upstream game { ${servers.map(({ url }) => `server ${new URL(url).host} max_fails=0;`).join(' ')} }
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate cert; ssl_certificate_key key;
        proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto https;
        location / { proxy_pass http://game; }
        location /games/moor/ { proxy_pass http://game/; }
      }
    }`;
  writeFileSync(join(folder, 'nginx.conf'), settings);
  const nginx = start(folder, ['nginx', '-e', 'stderr', '-p', folder, '-c', 'nginx.conf']);
  await expect.poll(async () => (await listens(port)) || nginx.output(), PATIENT).toBe(true);
  const key = new X509Certificate(readFileSync(join(folder, 'cert'))).publicKey.export({ type: 'spki', format: 'der' });
  return {
    url: `https://127.0.0.1:${port}`,
    /** Makes Chromium trust this one certificate. */
    flag: `--ignore-certificate-errors-spki-list=${createHash('sha256').update(key).digest('base64')}`,
    accessLog: () => readFileSync(join(folder, 'access'), 'utf8'),
  };
}
