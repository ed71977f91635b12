# Airflow, MLflow, PostgreSQL and S3 on one machine. Run make-secrets.sh first: no secret has a default.
name: whystars

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: whystars
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run docker/make-secrets.sh}

x-s3: &s3
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1

x-environment: &environment
  <<: *s3
  AIRFLOW__API__BASE_URL: http://127.0.0.1:${AIRFLOW_PORT:-8080}
  AIRFLOW__API__SECRET_KEY: ${API_SECRET:?run docker/make-secrets.sh}
  # The password is part of the key that signs logins, so a new one ends them.
  AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run docker/make-secrets.sh}${ADMIN_PASSWORD:?run docker/make-secrets.sh}
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__EXECUTOR: LocalExecutor
  AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run docker/make-secrets.sh}
  AIRFLOW__CORE__PARALLELISM: "4"
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://whystars:${POSTGRES_PASSWORD:?run docker/make-secrets.sh}@postgres/airflow
  HF_HOME: /opt/airflow/logs/.models # The one folder in the image that a new volume leaves writable.
  MLFLOW_TRACKING_PASSWORD: ${ADMIN_PASSWORD:?run docker/make-secrets.sh}
  MLFLOW_TRACKING_URI: http://mlflow:5000
  MLFLOW_TRACKING_USERNAME: admin
  WHYSTARS_HOME: s3://whystars/home
  WHYSTARS_KEEP_DAYS: ${WHYSTARS_KEEP_DAYS:-}
  WHYSTARS_KEEP_LAST: ${WHYSTARS_KEEP_LAST:-}
  WHYSTARS_PRUNE: ${WHYSTARS_PRUNE:-}
  WHYSTARS_MLFLOW_URL: http://127.0.0.1:${MLFLOW_PORT:-5000}
  WHYSTARS_STUDIES: /studies

x-image: &image
  image: whystars-compose:0.1.0
  pull_policy: never

x-airflow: &airflow
  <<: *image
  environment: *environment
  restart: unless-stopped
  volumes:
    - ${STUDIES:-./studies}:/studies:ro
    - logs:/opt/airflow/logs
  depends_on:
    setup: {condition: service_completed_successfully}

services:
  postgres:
    image: postgres:17.6
    restart: unless-stopped
    environment:
      POSTGRES_DB: airflow
      POSTGRES_USER: whystars
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run docker/make-secrets.sh}
    configs:
      - {source: databases, target: /docker-entrypoint-initdb.d/databases.sql}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=whystars, --dbname=airflow]
      interval: 5s
      retries: 24

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only its S3 port checks keys, so the others stay inside the container.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
      -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *s3-keys
    volumes:
      - s3:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      retries: 24

  setup:
    <<: *image
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/airflow.Dockerfile
      args: {LEAVE_OUT: ""} # There are no pods here, so the scheduler needs torch.
    environment: *environment
    command:
      - bash
      - -ec
      - |
        python -c 'import boto3; s3 = boto3.client("s3"); s3.list_buckets().get("Buckets") or s3.create_bucket(Bucket="whystars")'
        airflow db migrate
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  mlflow:
    <<: *airflow
    entrypoint: [mlflow, server]
    command:
      - --app-name=basic-auth
      - --host=0.0.0.0
      - --workers=2
      - --allowed-hosts=mlflow:5000,127.0.0.1:*,localhost:*
      - --artifacts-destination=s3://whystars/mlflow
    environment:
      <<: *s3
      MLFLOW_AUTH_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run docker/make-secrets.sh}
      MLFLOW_AUTH_CONFIG_PATH: /etc/mlflow-login.ini
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://whystars:${POSTGRES_PASSWORD:?run docker/make-secrets.sh}@postgres/mlflow
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${API_SECRET:?run docker/make-secrets.sh}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    configs:
      - {source: mlflow-login, target: /etc/mlflow-login.ini}
    volumes: []
    ports:
      - 127.0.0.1:${MLFLOW_PORT:-5000}:5000

  api-server:
    <<: *airflow
    environment:
      <<: *environment
      ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run docker/make-secrets.sh}
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /tmp/passwords.json
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    command:
      - bash
      - -ec
      - |
        python -c 'import json, os; print(json.dumps({"admin": os.environ["ADMIN_PASSWORD"]}))' >/tmp/passwords.json
        exec airflow api-server
    ports:
      - 127.0.0.1:${AIRFLOW_PORT:-8080}:8080

  scheduler:
    <<: *airflow
    command: [airflow, scheduler]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]

configs:
  databases:
    content: CREATE DATABASE mlflow;
  # MLflow takes a password only while it has no users. They are kept in its container, which
  # Compose replaces when the password changes.
  mlflow-login:
    content: |
      [mlflow]
      admin_username = admin
      auth_cache_ttl_seconds = 60
      database_uri = sqlite:////tmp/mlflow-users.db
      default_permission = NO_PERMISSIONS

volumes:
  logs:
  postgres:
  s3:
