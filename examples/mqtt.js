// A display that was switched off gets the readings that it missed, with MQTT.js.
import { once } from 'node:events';
import mqtt from 'mqtt';

const url = process.env.MQTT_URL ?? 'mqtt://127.0.0.1:1883';
// The broker keeps this session for an hour after each disconnection.
const session = {
  protocolVersion: 5,
  clientId: 'display',
  clean: false,
  properties: { sessionExpiryInterval: 3600 },
};

const display = await mqtt.connectAsync(url, session);
await display.subscribeAsync('weather/+/temperature', { qos: 1 });
await display.endAsync();

const sensor = await mqtt.connectAsync(url);
// This resolves once the reading is on disk.
await sensor.publishAsync('weather/tekapo/temperature', '-3 °C', { qos: 1 });
await sensor.endAsync();

const returned = mqtt.connect(url, session);
const [topic, payload] = await once(returned, 'message');
console.log(`While away: ${topic} is ${payload}`);
await returned.endAsync();
