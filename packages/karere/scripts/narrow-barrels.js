import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';

const REEXPORT = /^export \{([^}]*)\} from '[^']+';/gm;

/**
 * esbuild puts a file into the chunks of every entry that can reach it, used or not, so through a package's
 * index the client would load the whole broker. This gives each importer an index of just what it names.
 * @type {import('esbuild').Plugin}
 */
export const narrowBarrels = {
  name: 'narrow-barrels',
  setup(build) {
    build.onResolve({ filter: /^@karere\/(core|wire)$/ }, ({ path, importer }) => ({
      path: fileURLToPath(import.meta.resolve(path)),
      suffix: `?${importer.slice(importer.lastIndexOf('packages'))}`,
      pluginData: importer,
    }));
    build.onLoad({ filter: /index\.ts$/ }, async ({ path, suffix, pluginData: importer }) => {
      if (suffix === '') return undefined;
      const words = new Set((await readFile(importer, 'utf8')).match(/\w+/g));
      const contents = (await readFile(path, 'utf8')).replace(REEXPORT, (statement, names) =>
        /** @type {string[]} */ (names.match(/\w+(?=\s*(,|$))/g)).some((name) => words.has(name))
          ? statement
          : '',
      );
      return { contents, loader: 'ts' };
    });
  },
};
