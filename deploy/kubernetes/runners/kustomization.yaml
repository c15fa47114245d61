apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kernelpace-runners
resources:
  - namespace.yaml
  - runners.yaml
# Change these.
images:
  - name: kernelpace-runner
    newName: registry.example.com/kernelpace-runner
    newTag: 0.1.0
replicas:
  - name: runner
    count: 2
configMapGenerator:
  - name: runner
    literals:
      - KERNELPACE_SERVER=http://server.kernelpace.svc:8650
