// Writes the type declarations of the package's exports. They import nothing but each other.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, posix } from 'node:path';
import { typeOfSchema } from './schema-type.js';

const API = 'client/src/api';
const SPECIFIER = /(?<=from |import\()['"]([^'"]+)['"]/g;

/** @param {string} directory */
export function writeDeclarations(directory) {
  const sources = [
    ...['index', 'client', 'broker-options'].map((name) => `karere/src/${name}.ts`),
    ...readdirSync(join('..', API)).map((file) => `${API}/${file}`),
  ];
  const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
  // `npm run typecheck` checks the sources, so each file is only stripped.
  const flags =
    '--ignoreConfig --declaration --emitDeclarationOnly --noCheck --noResolve --target es2023 --module nodenext --rootDir ..';
  execFileSync(
    process.execPath,
    [tsc, ...flags.split(' '), '--outDir', directory, ...sources.map((source) => join('..', source))],
    { stdio: 'inherit' },
  );

  const schema = JSON.parse(readFileSync('../../conf/karere.schema.json', 'utf8'));
  writeFileSync(
    join(directory, 'karere/src/broker-options.d.ts'),
    `/** The keys of the configuration file. */\nexport interface BrokerOptions ${typeOfSchema(schema)}\n`,
  );
  for (const source of sources) link(directory, source.replace(/\.ts$/, '.d.ts'));
}

/**
 * Points a declaration's imports at its neighbours, and throws if one is not among them.
 * @param {string} directory
 * @param {string} file
 */
function link(directory, file) {
  const folder = posix.dirname(file);
  const text = readFileSync(join(directory, file), 'utf8').replace(SPECIFIER, (_, specifier) => {
    const path = specifier === '@karere/client/api' ? posix.relative(folder, `${API}/index.ts`) : specifier;
    if (!path.startsWith('.') || !existsSync(join(directory, folder, path.replace(/\.ts$/, '.d.ts')))) {
      throw new Error(`${file} makes ${specifier} public, which is internal`);
    }
    return `'${path.replace(/\.ts$/, '.js')}'`;
  });
  writeFileSync(join(directory, file), text);
}
