# Each run has 45 seconds, too few for a node to boot. After the first, room is kept awake for the next.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: prices
spec:
  schedule: "*/15 * * * *"
  jobTemplate:
    spec:
      template:
        metadata:
          annotations:
            wattpack.io/deadline: 45s
            wattpack.io/expected-runtime: 20s
        spec:
          schedulerName: wattpack
          restartPolicy: Never
          containers:
            - name: work
              image: busybox:1.36
              command: [sleep, "20"]
              resources:
                requests: {cpu: 100m, memory: 32Mi}
