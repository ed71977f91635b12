# Edit the image and the addresses before applying this.
apiVersion: v1
kind: ConfigMap
metadata:
  name: whystars-environment
  namespace: whystars
data:
  MLFLOW_TRACKING_URI: http://mlflow.example.com
  WHYSTARS_HOME: s3://your-bucket/whystars
  WHYSTARS_PODS: /etc/whystars/pods/pods.yaml
  WHYSTARS_STUDIES: /etc/whystars/studies
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: whystars-pods
  namespace: whystars
data:
  pods.yaml: |
    image: registry.example.com/whystars-task:0.1.0-cuda
    namespace: whystars-tasks
    service_account: whystars-task
    secrets: [whystars-s3]
    in_cluster: true
    gpus: 1
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
