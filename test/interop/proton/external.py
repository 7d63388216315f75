"""Logs in with a certificate. Prints the mechanism, and why another's queue is refused."""

import sys

from proton import Message, SSLDomain
from proton.utils import BlockingConnection, LinkDetached

url, authority, certificate, key = sys.argv[1:]
domain = SSLDomain(SSLDomain.MODE_CLIENT)
domain.set_trusted_ca_db(authority)
domain.set_credentials(certificate, key, None)
domain.set_peer_authentication(SSLDomain.VERIFY_PEER_NAME)

connection = BlockingConnection(url, ssl_domain=domain, timeout=60)
print(connection.conn.transport.sasl().mech)
connection.create_sender("own.ann.proton").send(Message(body="hello"))
try:
    connection.create_sender("own.bob.proton").send(Message(body="hello"))
except LinkDetached as refusal:
    print(refusal.condition)
connection.close()
