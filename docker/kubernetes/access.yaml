# Whoever may create pods in a namespace can read its Secrets, so tasks do not share Airflow's.
apiVersion: v1
kind: Namespace
metadata:
  name: whystars
---
apiVersion: v1
kind: Namespace
metadata:
  name: whystars-tasks
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: whystars-scheduler
  namespace: whystars
---
# A task has no rights on the cluster, and no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: whystars-task
  namespace: whystars-tasks
automountServiceAccountToken: false
---
# Results pass through S3, so the scheduler needs no pods/exec.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: whystars-launcher
  namespace: whystars-tasks
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: whystars-launcher
  namespace: whystars-tasks
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: whystars-launcher
subjects:
  - kind: ServiceAccount
    name: whystars-scheduler
    namespace: whystars
