// Two services each get every order from a virtual topic. One order is sent twice, and one is delayed.
import { once } from 'node:events';
import { connect } from './connect.js';

const connection = connect();
const seen = { billing: [], shipping: [] };

function report() {
  if (Object.values(seen).some((orders) => orders.length < 2)) return;
  for (const [service, orders] of Object.entries(seen)) console.log(`${service}: ${orders.join(', ')}`);
  connection.close();
}

for (const service of Object.keys(seen)) {
  // From now on this queue collects the topic's messages, also while nobody reads it.
  const receiver = connection.open_receiver(`Consumer.${service}.VirtualTopic.orders`);
  receiver.on('message', ({ message }) => {
    seen[service].push(message.body);
    report();
  });
  await once(receiver, 'receiver_open');
}

const orders = connection.open_sender('topic://VirtualTopic.orders');
const send = (body, properties) => orders.send({ body, durable: true, application_properties: properties });
const key = crypto.randomUUID();
send('tea', { _AMQ_DUPL_ID: key });
send('tea', { _AMQ_DUPL_ID: key });
send('cake', { AMQ_SCHEDULED_DELAY: 500 });
