# A Job to record, and then to schedule by its predicted QPS. docs/guides/inference.md builds its image.
apiVersion: batch/v1
kind: Job
metadata:
  name: dense
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        wattpack.io/workload: dense
        MEM_REQ: "0.1" # GB
    spec:
      schedulerName: wattpack-inference
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: inference
          image: localhost/wattpack-inference:example
          # To be recorded, it must outlast telemetry.window, which is 2m by default.
          command: [/inference, -duration=150s]
          resources:
            requests:
              cpu: 500m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
