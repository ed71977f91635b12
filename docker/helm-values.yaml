# For the official chart, apache-airflow/airflow. docs/operations.md lists the Secrets that these name.
airflowVersion: 3.4.1
defaultAirflowRepository: registry.example.com/whystars-airflow
defaultAirflowTag: 0.1.0

# Light stages run beside the scheduler, and heavy ones in pods, with the role in kubernetes/access.yaml.
executor: LocalExecutor
allowPodLaunching: false
scheduler:
  serviceAccount: {create: false, name: whystars-scheduler}
  resources:
    requests: {cpu: "2", memory: 4Gi}
config:
  core: {parallelism: 8}

# The chart's own database and first user both have well-known passwords.
postgresql: {enabled: false}
createUserJob: {enabled: false}
data: {metadataSecretName: whystars-database}
apiSecretKeySecretName: whystars-airflow
fernetKeySecretName: whystars-airflow
jwtSecretName: whystars-airflow

redis: {enabled: false}
statsd: {enabled: false}
triggerer: {enabled: false}

extraEnvFrom: |
  - configMapRef: {name: whystars-environment}
  - secretRef: {name: whystars-s3}
volumes:
  - {name: whystars-pods, configMap: {name: whystars-pods}}
  - {name: whystars-studies, configMap: {name: whystars-studies}}
volumeMounts:
  - {name: whystars-pods, mountPath: /etc/whystars/pods, readOnly: true}
  - {name: whystars-studies, mountPath: /etc/whystars/studies, readOnly: true}
