// A device and a back end on conf/iot-gateway.yaml. docs/security.md shows how to make the folder tls.
// BACKEND_PASSWORD=... node examples/tls-login.js
import { readFileSync } from 'node:fs';
import mqtt from 'mqtt';

const url = process.env.MQTTS_URL ?? 'mqtts://127.0.0.1:8883';
const read = (file) => readFileSync(`tls/${file}`);
const options = { ca: read('server-ca.pem'), protocolVersion: 5, reconnectPeriod: 0 };

const backend = await mqtt.connectAsync(
  url,
  { ...options, username: 'backend', password: process.env.BACKEND_PASSWORD },
  false,
);
await backend.subscribeAsync('devices/+/telemetry', { qos: 1 });
const received = new Promise((resolve) =>
  backend.once('message', (topic, body) => resolve(`${topic}: ${body}`)),
);

// The certificate's common name, sensor-1, is the user.
const device = await mqtt.connectAsync(
  url,
  { ...options, cert: read('sensor.pem'), key: read('sensor.key') },
  false,
);
await device.publishAsync('devices/sensor-1/telemetry', '21.5 °C', { qos: 1 });
console.log(`The back end got ${await received}`);

await device.publishAsync('devices/sensor-2/telemetry', '99 °C', { qos: 1 }).catch((error) => {
  console.log(`Under another device's name: ${error.message}`);
});
await Promise.all([device.endAsync(), backend.endAsync()]);
