import { KarereError, startBroker } from 'karere';
import { connect } from 'karere/client';

// The journal, so that the native lock is loaded from the project too.
const broker = await startBroker({ name: 'plain', data: 'journal' });
const [near, far] = [await connect('vm://plain'), await connect(broker.url())];
await near.createSession().send('a', 'plain');
const message = await (await far.createSession().createConsumer('a')).receive();
console.log(message.body, await message.redeliver().catch((error) => error instanceof KarereError));
await Promise.all([near.close(), far.close()]);
await broker.stop();
