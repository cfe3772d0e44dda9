import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import type { Appliance } from './appliance';

/** An appliance speaks HTTPS only beyond loopback. This puts TLS before it on loopback, with its own certificate. */
export async function overTls(appliance: Appliance, steps: (url: string) => Promise<void>): Promise<void> {
  const read = (file: string): Buffer => readFileSync(join(appliance.folder, 'data', file));
  const { hostname, port } = new URL(appliance.url);
  const server = createServer({ key: read('tls-key.pem'), cert: read('tls-certificate.pem') }, (outer) =>
    pipeline(outer, connect(Number(port), hostname), outer, () => outer.destroy()),
  );
  await once(server.listen(0, hostname), 'listening');
  try {
    await steps(`https://${hostname}:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close();
  }
}
