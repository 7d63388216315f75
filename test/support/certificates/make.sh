#!/bin/sh
# Makes the certificates in this folder, with OpenSSL 3. They are for tests alone: the keys are public.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
touch "$work/index"
cat > "$work/ca.conf" <<CONF
[ca]
default_ca = test
[test]
database = $work/index
new_certs_dir = $work
rand_serial = yes
unique_subject = no
default_md = sha256
policy = names
[names]
commonName = supplied
[authority]
basicConstraints = critical,CA:true
keyUsage = critical,keyCertSign
[server]
extendedKeyUsage = serverAuth
subjectAltName = DNS:localhost,IP:127.0.0.1
[client]
extendedKeyUsage = clientAuth
CONF

# issue FILE COMMON_NAME KIND ISSUER [END]
issue() {
  openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$1.key"
  openssl req -new -key "$1.key" -subj "/CN=$2" -out "$work/request"
  if [ "$1" = "$4" ]; then issuer=-selfsign; else issuer="-cert $4.pem"; fi
  openssl ca -batch -notext -config "$work/ca.conf" -extensions "$3" $issuer -keyfile "$4.key" \
    -startdate 20200101000000Z -enddate "${5:-21200101000000Z}" -in "$work/request" -out "$1.pem"
}

issue server-ca 'Test authority for brokers' authority server-ca
issue broker broker server server-ca
issue renewed renewed server server-ca
issue impostor ann client server-ca

issue client-ca 'Test authority for clients' authority client-ca
issue intermediate 'Test intermediate' authority client-ca
issue ann ann client client-ca
issue expired ann client client-ca 20210101000000Z
issue sensor sensor-1 client intermediate
cat intermediate.pem >> sensor.pem

openssl pkey -in broker.key -aes256 -passout pass:hunter2 -out broker-locked.key
openssl pkcs12 -export -in broker.pem -inkey broker.key -certfile server-ca.pem -passout pass:hunter2 -out broker.p12
openssl pkcs12 -export -legacy -in broker.pem -inkey broker.key -passout pass:hunter2 -out legacy.p12
rm server-ca.key client-ca.key intermediate.key intermediate.pem
chmod a+r ./*
