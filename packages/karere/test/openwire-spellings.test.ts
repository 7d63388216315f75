import { expect, test } from 'vitest';
import { parseListenUri } from '../../config/src/uris.ts';
import { LISTENERS } from '../src/features.ts';

test.each([
  ['openwire', 'openwire', 61616],
  ['tcp', 'openwire', 61616],
  ['NIO', 'openwire', 61616],
  ['ssl', 'openwires', 61617],
  ['nio+ssl', 'openwires', 61617],
])("ActiveMQ's %s:// is %s:// on %i", (spelling, scheme, port) => {
  expect(parseListenUri(`${spelling}://`, LISTENERS)).toMatchObject({ scheme, port });
});
