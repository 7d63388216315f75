# yaml-language-server: $schema=karere.schema.json
# An IoT gateway: MQTT over TLS and nothing else. Each device logs in with its certificate and is
# confined to its own topics. The back end logs in with a password and sees them all.

listen:
  - mqtts://0.0.0.0:8883?maxConnections=10000

tls:
  cert: tls/broker.pem
  key: tls/broker.key
  ca: tls/client-ca.pem
  # `required` would also ask the back end for a certificate.
  clientCertificates: optional

# A certificate from that authority needs no entry in `users`: its common name becomes the user.
certificateGroup: devices

users:
  - name: backend
    password: ${BACKEND_PASSWORD}
    groups: [backend]
    maxConnections: 20

# MQTT's devices/sensor-1/telemetry is devices.sensor-1.telemetry here.
access:
  - { topic: "devices.{user}.telemetry.>", write: [devices] }
  - { topic: "devices.{user}.commands.>", read: [devices] }
  - { topic: "devices.*.telemetry.>", read: [backend] }
  - { topic: "devices.*.commands.>", write: [backend] }

limits:
  messageSize: 256 KiB
  # Room for a device that comes back before its old connection has timed out.
  connectionsPerUser: 2
