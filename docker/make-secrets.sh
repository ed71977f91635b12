#!/bin/sh
# Writes .env beside this script, with a random value for each secret that compose.yaml requires.
set -eu
cd "$(dirname "$0")"
if [ -e .env ]; then
    echo "$PWD/.env exists, and the database and S3 depend on its values. It was left as it is." >&2
    exit 2
fi

# 32 random bytes in URL-safe base64 make a Fernet key, and need no escaping in a URL or in JSON.
secrets=$(grep -o '[A-Z0-9_]*:?' compose.yaml | tr -d ':?' | sort -u | while read -r name; do
    value=$(head -c 32 /dev/urandom | base64 | tr '+/' '-_')
    echo "$name=$value"
done)
mkdir -p studies
umask 077
echo "$secrets" >.env
echo "Wrote $PWD/.env. Log in to Airflow and MLflow as admin, with its ADMIN_PASSWORD."
