import { expect, test } from 'vitest';
import { connect } from '../../packages/karere/src/client.ts';
import { askingFor, brokerTls, clientTls } from '../support/certificates.ts';
import { coded, connected, embedded, filled, next } from './fixture.ts';

const listen = ['amqps://127.0.0.1:0'];

test('amqps:// carries a login and a message, but only to a broker that it trusts', async () => {
  const login = { user: 'ann', password: 'secret' };
  const url = (
    await embedded({ listen, tls: brokerTls(), users: [{ name: 'ann', password: 'secret' }] })
  ).url('amqps');
  const { session, queue } = await filled(url, 'auto', ['private'], { ...login, tls: clientTls() });
  expect((await next(await session.createConsumer(queue))).body).toBe('private');
  for (const tls of [
    undefined,
    { rejectUnauthorized: undefined },
    { ...clientTls(), servername: 'other.test' },
  ]) {
    await expect(connect(url, { ...login, tls })).rejects.toMatchObject(coded('CONNECT_FAILED', /cert/));
  }
});

test('a client certificate logs its user in by SASL EXTERNAL', async () => {
  const broker = await embedded({
    listen,
    tls: { ...brokerTls(), ...askingFor('required') },
    users: [{ name: 'ann', certificateOnly: true, groups: ['staff'] }],
    access: [{ queue: 'staff', write: ['staff'] }],
  });
  const url = broker.url('amqps');
  const session = (await connected(url, { tls: clientTls('ann') })).createSession();
  await session.send('staff', 'a');
  await expect(session.send('other', 'a')).rejects.toMatchObject(coded('NOT_ALLOWED'));
  await expect(connect(url, { tls: clientTls('sensor') })).rejects.toMatchObject(coded('LOGIN_FAILED'));
  await expect(connect(url, { tls: clientTls() })).rejects.toMatchObject(coded('CONNECT_FAILED'));
});
