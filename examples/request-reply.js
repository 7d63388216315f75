// A service takes requests from a queue, and answers on each caller's temporary queue.
import { once } from 'node:events';
import { connect } from './connect.js';

const service = connect();
// A sender without an address sends each message to the one in its `to` field.
const relay = service.open_sender({ target: {} });
service.open_receiver('shout').on('message', ({ message }) => {
  relay.send({ to: message.reply_to, correlation_id: message.message_id, body: message.body.toUpperCase() });
});

const caller = connect();
const replies = caller.open_receiver({ source: { dynamic: true } });
await once(replies, 'receiver_open');
caller
  .open_sender('shout')
  .send({ message_id: 'request-1', reply_to: replies.source.address, body: 'kia ora' });

const [{ message }] = await once(replies, 'message');
console.log(`Reply to ${message.correlation_id}: ${message.body}`);
caller.close();
service.close();
