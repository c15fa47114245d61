apiVersion: v1
kind: Namespace
metadata:
  name: kernelpace-runners
  labels:
    # For what the sandbox needs; runners.yaml marks each.
    pod-security.kubernetes.io/enforce: privileged
---
# Nothing calls a runner.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: no-ingress
spec:
  podSelector: {}
  policyTypes: [Ingress]
