apiVersion: apps/v1
kind: Deployment
metadata: {name: soundstage, namespace: soundstage}
spec:
  # One daemon owns a state folder.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: soundstage}
  template:
    metadata:
      labels: {app.kubernetes.io/name: soundstage}
    spec:
      serviceAccountName: soundstage
      # The service's name would give it variables that start with SOUNDSTAGE_.
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: daemon
          # Built from deploy/Dockerfile. Name your registry's copy under `images` in your own kustomization.
          image: soundstage
          command: [soundstage, serve]
          args:
            - --listen=0.0.0.0:8843
            # It is plain HTTP, for an ingress.
            - --behind-proxy
            - --namespace=soundstage-sandboxes
            - --pids=none
            - --warm=2
            - --max-sandboxes=200
            # With these the same, a pod keeps its sandbox's files for as long as the daemon may be away.
            - --max-lifetime=24h
            - --orphan-timeout=24h
          env:
            - {name: SOUNDSTAGE_HOME, value: /var/lib/soundstage/state}
          ports:
            - {name: http, containerPort: 8843}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/soundstage}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: state, persistentVolumeClaim: {claimName: soundstage}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: soundstage, namespace: soundstage}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata: {name: soundstage, namespace: soundstage}
spec:
  selector: {app.kubernetes.io/name: soundstage}
  ports:
    - {name: http, port: 8843, targetPort: http}
