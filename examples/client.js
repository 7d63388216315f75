// karere/client with a running broker: a pool of workers, request and reply, and a transaction.
import { connect } from 'karere/client';

const connection = await connect(process.env.AMQP_URL ?? 'amqp://127.0.0.1:5672');

// A service that answers up to four requests at once.
const requests = await connection.createSession().createConsumer('example.shout');
const serving = requests.listen((request) => request.reply(request.body.toUpperCase()), { concurrency: 4 });

const requestor = await connection.createRequestor('example.shout');
const reply = await requestor.request('kia ora', { timeout: 30_000 });
console.log(`Reply: ${reply.body}`);

// The order is taken and its invoice is sent together, or neither happens.
const session = connection.createSession({ mode: 'transacted' });
await session.send('example.orders', { item: 'kūmara', kilos: 3 });
await session.commit();
const order = await (await session.createConsumer('example.orders')).receive();
await session.send('example.invoices', `${order.body.kilos} kg of ${order.body.item}`);
await session.commit();

const invoices = await connection.createSession().createConsumer('example.invoices');
console.log(`Invoice: ${(await invoices.receive()).body}`);

await connection.close();
await serving;
