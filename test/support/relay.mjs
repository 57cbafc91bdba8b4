// Runs inside a private network and keeps it alive. Each of the given ports gets a Unix socket, which can be reached
// from outside. It ends when its standard input closes.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import process from 'node:process';
import { pipeline } from 'node:stream';

const [folder, ...ports] = process.argv.slice(2);
for (const port of ports) {
  const relay = (socket) => pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => undefined);
  await once(createServer(relay).listen(`${folder}/${port}.sock`), 'listening');
}
process.stdout.write('ready\n');
process.stdin.on('close', () => process.exit()).resume();
