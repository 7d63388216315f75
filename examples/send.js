// Sends one persistent message: node examples/send.js [QUEUE] [TEXT]
import { connect } from './connect.js';

const [queue = 'greetings', body = 'Kia ora'] = process.argv.slice(2);
const connection = connect();
const sender = connection.open_sender(queue);

sender.once('sendable', () => sender.send({ body, durable: true }));
// The broker accepts a persistent message only once it is on disk.
sender.on('accepted', () => {
  console.log(`Sent to ${queue}: ${body}`);
  connection.close();
});
