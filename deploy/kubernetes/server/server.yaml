apiVersion: v1
kind: Service
metadata:
  name: server
spec:
  selector:
    app.kubernetes.io/name: kernelpace-server
  ports:
    - name: http
      port: 8650
      targetPort: http
---
# A StatefulSet ends the old pod before it starts the new one, as the database needs.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: server
spec:
  replicas: 1 # A second would be another server, with a database of its own.
  serviceName: server
  selector:
    matchLabels:
      app.kubernetes.io/name: kernelpace-server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kernelpace-server
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 8650
        runAsGroup: 8650
        fsGroup: 8650
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: kernelpace-server
          args:
            - --url=$(PUBLIC_URL)
          envFrom:
            - configMapRef:
                name: server
          ports:
            - name: http
              containerPort: 8650
          # An upgrade may migrate the database before it listens.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 720
          # A restart would not mend what /healthz reports, such as a full disk, and reports can
          # still be read then. So this only asks whether it listens.
          livenessProbe:
            tcpSocket: {port: http}
            periodSeconds: 20
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /var/lib/kernelpace}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    # It must be a block volume. SQLite is not safe on NFS.
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
