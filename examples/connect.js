import rhea from 'rhea';

const { hostname, port } = new URL(process.env.AMQP_URL ?? 'amqp://127.0.0.1:5672');

export function fail(reason) {
  console.error(reason);
  process.exit(1);
}

/** Connects with rhea, a stock AMQP 1.0 client, to the broker at AMQP_URL. */
export function connect(options = {}) {
  const container = rhea.create_container();
  container.on('error', (error) => fail(error.message));
  container.on('rejected', ({ delivery }) => fail(delivery.remote_state.error?.description));
  container.on('disconnected', () => fail(`No broker at ${hostname}:${port}. Is "npm start" running?`));
  return container.connect({ host: hostname, port: Number(port || 5672), reconnect: false, ...options });
}
