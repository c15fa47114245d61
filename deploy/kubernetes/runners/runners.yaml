# A StatefulSet gives each runner a lasting name, and a disk for its builds and unsent results.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: runner
spec:
  podManagementPolicy: Parallel
  serviceName: runner
  selector:
    matchLabels:
      app.kubernetes.io/name: kernelpace-runner
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kernelpace-runner
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 8650
        runAsGroup: 8650
        fsGroup: 8650
        fsGroupChangePolicy: OnRootMismatch
        # For the sandbox: the usual profiles forbid its namespaces and mounts.
        seccompProfile:
          type: Unconfined
        appArmorProfile:
          type: Unconfined
      containers:
        - name: runner
          image: kernelpace-runner
          args:
            # The pod's only GPU. With this, a runner that cannot see it stops, and never times the CPU.
            - --gpu=0
            # Their defaults go by the node. Two sides can be alive at once.
            - --memory-limit=12G
            - --tmp-limit=2G
            - --disk-limit=20G
          envFrom:
            - configMapRef:
                name: runner
          env:
            - name: KERNELPACE_TOKEN
              valueFrom:
                secretKeyRef: {name: runner, key: token}
          # Limits alone, with whole cores: the static CPU manager then gives it cores of its own.
          resources:
            limits: {nvidia.com/gpu: 1, cpu: 8, memory: 32Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: work, mountPath: /var/lib/kernelpace}
            - {name: tmp, mountPath: /tmp}
            - {name: lock, mountPath: /run/lock}
            - {name: whole-proc, mountPath: /run/whole-proc}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: lock
          emptyDir: {}
        # For the sandbox: Linux mounts a new /proc only where one is wholly visible, and the container
        # runtime and NVIDIA's both cover parts of the pod's. Builds do not see this one.
        - name: whole-proc
          hostPath: {path: /proc, type: Directory}
  volumeClaimTemplates:
    - metadata:
        name: work
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 200Gi}
