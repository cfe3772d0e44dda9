import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import type { Schemas } from './appliance';

/** libiscsi as a host that stays logged in, reading one block at a time. `chap` holds its LIBISCSI_CHAP_ variables. */
export async function whileLoggedIn(
  url: string,
  initiator: string,
  chap: Record<string, string>,
  steps: () => Promise<void>,
): Promise<void> {
  const host = spawn('nice', ['iscsi-perf', '-i', initiator, '-m', '1', '-b', '1', url], {
    env: { ...process.env, ...chap },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  await once(host, 'spawn');
  const ended = once(host, 'exit');
  try {
    await steps();
  } finally {
    host.kill('SIGKILL');
    await ended;
  }
}

const HEADER_BYTES = 48;
const [REGISTER, RESERVE] = [0, 1];
const WRITE_EXCLUSIVE = 1;
const CHECK_CONDITION = 2;

/** A host that takes a persistent reservation and vanishes. libiscsi's tools always release theirs. */
export async function abandonReservation(exported: Schemas['Export'], initiator: string, key: bigint): Promise<void> {
  const { hostname, port } = new URL(exported.iscsiUrl ?? '');
  const socket = connect(Number(port), hostname);
  const replies = socket[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  let commands = 0;

  /** The offsets are those of RFC 7143, section 11. */
  async function exchange(header: Buffer, data: Buffer): Promise<Buffer> {
    header.writeUIntBE(data.length, 5, 3);
    header.writeUInt32BE(commands, 16);
    header.writeUInt32BE(commands, 24);
    socket.write(Buffer.concat([header, data, Buffer.alloc(-data.length & 3)]));
    let reply = Buffer.alloc(0);
    while (reply.length < HEADER_BYTES || reply.length < HEADER_BYTES + ((reply.readUIntBE(5, 3) + 3) & ~3)) {
      const { value } = await replies.next();
      if (!value) throw new Error('The target hung up.');
      reply = Buffer.concat([reply, value]);
    }
    return reply;
  }

  async function reserveOut(action: number, heldKey: bigint): Promise<number> {
    const keys = Buffer.alloc(24);
    keys.writeBigUInt64BE(heldKey, 0);
    keys.writeBigUInt64BE(key, 8);
    const header = Buffer.alloc(HEADER_BYTES);
    header.set([0x01, 0xa1]);
    header.writeUInt32BE(keys.length, 20);
    header.set([0x5f, action, WRITE_EXCLUSIVE, 0, 0, 0, 0, 0, keys.length], 32);
    const status = (await exchange(header, keys)).readUInt8(3);
    commands++;
    return status;
  }

  try {
    const login = Buffer.alloc(HEADER_BYTES);
    login.set([0x43, 0x87, 0, 0, 0, 0, 0, 0, 0x80]);
    const names = Buffer.from(`InitiatorName=${initiator}\0TargetName=${exported.iscsiTarget}\0`);
    if ((await exchange(login, names)).readUInt16BE(36) !== 0) throw new Error('The login was refused.');
    // A session's first command may meet a unit attention.
    if ((await reserveOut(REGISTER, 0n)) === CHECK_CONDITION) await reserveOut(REGISTER, 0n);
    if ((await reserveOut(RESERVE, key)) !== 0) throw new Error('The reservation was refused.');
  } finally {
    socket.destroy();
  }
}
