import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { webRefusal } from '../src/index.ts';

const policy = { origins: ['https://app.example'], hosts: ['broker.example'] };
const refusal = (headers, rules = policy, admitsAnonymous = true) =>
  webRefusal({ host: '127.0.0.1:8161', ...headers }, rules, { admitsAnonymous });

test.each([
  {},
  { host: undefined },
  { host: 'LOCALHOST:8161' },
  { host: '[::1]:8161' },
  { host: '192.0.2.7' },
  { host: `${hostname()}:8161` },
  { host: 'Broker.Example.:8161' },
  { origin: 'http://localhost:3000', 'sec-fetch-site': 'cross-site' },
  { origin: 'http://127.0.0.2' },
  { origin: 'http://[::1]:3000' },
  { origin: 'https://app.example', 'sec-fetch-site': 'cross-site' },
  { host: 'broker.example:61614', origin: 'https://broker.example' },
  { host: '[2001:db8::1]:61614', origin: 'http://[2001:db8::1]:8080' },
  { 'sec-fetch-site': 'none' },
  { 'sec-fetch-site': 'same-origin' },
  { referer: 'https://app.example/page' },
])('lets in %j', (headers) => {
  expect(refusal(headers)).toBeUndefined();
});

test.each([
  { host: 'rebound.example:8161', origin: 'http://rebound.example:8161', 'sec-fetch-site': 'same-origin' },
  { host: 'rebound.example', origin: 'https://app.example' },
  { host: '127.0.0.1.rebound.example' },
  { host: 'localhost.rebound.example' },
  { host: 'rebound.example@localhost' },
  { host: '[beef]' },
  { host: '' },
])('refuses the host in %j', (headers) => {
  expect(refusal(headers)).toContain('web.hosts');
});

test.each([
  { origin: 'https://other.example' },
  { origin: 'http://app.example' },
  { origin: 'https://app.example:8443' },
  { origin: 'http://localhost.other.example' },
  { origin: 'http://127.0.0.1.other.example' },
  { origin: 'http://192.0.2.7' },
  { origin: 'http://localhost, https://other.example' },
  { origin: 'null' },
  { origin: 'file://' },
  { origin: '' },
  { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'image' },
  { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'navigate', referer: 'http://localhost/' },
  { 'sec-fetch-site': 'same-site' },
  { referer: 'https://other.example/' },
])('refuses the page behind %j', (headers) => {
  expect(refusal(headers)).toContain('web.origins');
});

test('the null origin can be listed', () => {
  expect(refusal({ origin: 'null' }, { origins: ['null'], hosts: [] })).toBeUndefined();
});

test('where a login is needed any host is answered, but still no foreign origin', () => {
  const host = 'other.example';
  expect(refusal({ host, origin: `https://${host}` }, policy, false)).toBeUndefined();
  expect(refusal({ host, origin: 'https://foreign.example' }, policy, false)).toContain('web.origins');
});
