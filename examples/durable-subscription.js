// A subscription with a wildcard and a selector collects messages while its subscriber is away.
import { once } from 'node:events';
import rhea from 'rhea';
import { connect } from './connect.js';

/** The client id and the name of the link identify the subscription. */
async function subscribe() {
  const connection = connect({ container_id: 'frost-alarm' });
  const filter = rhea.filter.selector('celsius < 0');
  const source = { address: 'topic://weather.*', filter, durable: 2, expiry_policy: 'never' };
  const receiver = connection.open_receiver({ name: 'frost', source, credit_window: 0 });
  await once(receiver, 'receiver_open');
  return receiver;
}

async function publish(town, celsius) {
  const sender = connect().open_sender(`topic://weather.${town}`);
  await once(sender, 'sendable');
  sender.send({ body: `${town} is at ${celsius} °C`, application_properties: { celsius }, durable: true });
  await once(sender, 'accepted');
  sender.connection.close();
}

const { connection } = await subscribe();
connection.close();
await once(connection, 'connection_close');

await publish('Auckland', 14);
await publish('Tekapo', -3);

const receiver = await subscribe();
receiver.add_credit(1);
const [{ message }] = await once(receiver, 'message');
console.log(`While away: ${message.body}`);
// Closing the link, and not only the connection, ends the subscription.
receiver.close();
await once(receiver, 'receiver_close');
receiver.connection.close();
