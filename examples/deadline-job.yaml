# A Job whose pod must finish within ten minutes of its creation.
apiVersion: batch/v1
kind: Job
metadata:
  name: thumbnails
spec:
  template:
    metadata:
      annotations:
        wattpack.io/deadline: 10m
        wattpack.io/expected-runtime: 5s
    spec:
      schedulerName: wattpack
      restartPolicy: Never
      containers:
        - name: work
          image: busybox:1.36
          command: [sleep, "5"]
          resources:
            requests: {cpu: 100m, memory: 32Mi}
