apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kernelpace
resources:
  - namespace.yaml
  - server.yaml
  - ingress.yaml
# Change these two, and the host in ingress.yaml.
images:
  - name: kernelpace-server
    newName: registry.example.com/kernelpace-server
    newTag: 0.1.0
configMapGenerator:
  - name: server
    literals:
      - PUBLIC_URL=https://bench.example.com
