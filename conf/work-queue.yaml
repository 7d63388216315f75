# yaml-language-server: $schema=karere.schema.json
# A work queue with back-off. A job that fails is offered again after 1, 2, 4, 8 and 16 seconds, and
# then moves from jobs.NAME to DLQ.jobs.NAME.

listen:
  - amqp://127.0.0.1:5672
  - stomp://127.0.0.1:61613

users:
  - { name: app, password: "${APP_PASSWORD}", groups: [producers] }
  - { name: worker, password: "${WORKER_PASSWORD}", groups: [workers] }

access:
  - { queue: "jobs.>", write: [producers], read: [workers] }
  # The application finds out which of its jobs were given up.
  - { queue: "DLQ.jobs.>", read: [producers] }

policies:
  - queue: "jobs.>"
    redelivery: { max: 5, delay: 1s, multiplier: 2 }
    deadLetter: { prefix: DLQ. }
    # A worker that hangs loses its job to another.
    ackTimeout: 5 min
    # Past this, producers wait.
    maxMessages: 1_000_000
