apiVersion: v1
kind: Namespace
metadata:
  name: kernelpace
  labels:
    pod-security.kubernetes.io/enforce: restricted
