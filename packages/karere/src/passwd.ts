import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { decodeSecret, ValueError } from '@karere/config';
import { hashPassword, StartupError } from '@karere/core';

const INPUT_BYTES_MAX = 8192;

async function askTwice(): Promise<Buffer> {
  // Readline takes over the echo from the terminal, and this is where it goes.
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  const ask = async (prompt: string): Promise<string> => {
    process.stderr.write(prompt);
    const line = await lines.next();
    process.stderr.write('\n');
    if (line.done) throw new StartupError('no password was given');
    return line.value;
  };
  try {
    const password = await ask('Password: ');
    if (password !== (await ask('Again: '))) throw new StartupError('the passwords differ');
    return Buffer.from(password);
  } finally {
    terminal.close();
  }
}

async function readInput(): Promise<Buffer> {
  let input = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    input = Buffer.concat([input, chunk]);
    if (input.length > INPUT_BYTES_MAX) break;
  }
  return input;
}

/** Prints the hash of a password. */
export async function passwd(): Promise<void> {
  const input = await (process.stdin.isTTY ? askTwice() : readInput());
  try {
    console.log(await hashPassword(decodeSecret(input)));
  } catch (cause) {
    throw cause instanceof ValueError ? new StartupError(`the password ${cause.message}`) : cause;
  }
}
