// Waits for one message: node examples/receive.js [QUEUE]
import { connect } from './connect.js';

const [queue = 'greetings'] = process.argv.slice(2);
const connection = connect();
const receiver = connection.open_receiver({ source: queue, credit_window: 0, autoaccept: false });

receiver.add_credit(1);
receiver.on('message', ({ message, delivery }) => {
  console.log(`Received from ${queue}: ${message.body}`);
  // Until it is accepted, the message stays in the queue.
  delivery.accept();
  connection.close();
});
