# yaml-language-server: $schema=karere.schema.json
# HTTP and nothing else, for scripts or behind a reverse proxy. Anyone may follow the topics under
# `status`, and all else needs the login.
#
#   curl -u "app:$APP_PASSWORD" -d body=hello 'http://127.0.0.1:8161/api/message/tasks?type=queue'
#   curl http://127.0.0.1:8161/api/events/status.builds

listen:
  - http://127.0.0.1:8161

users:
  - { name: app, password: "${APP_PASSWORD}", groups: [apps] }

allowAnonymous: true

access:
  - { queue: ">", read: [apps], write: [apps], admin: [apps] }
  - { topic: "status.>", read: ["*"], write: [apps] }

web:
  # The name by which the proxy passes requests on, and the page that may call from a browser.
  hosts: [broker.example]
  origins: [https://status.example]

limits:
  messageSize: 1 MiB
