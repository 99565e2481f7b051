# The soak's pods. Beyond two replicas, crowd needs the sleeping node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: crowd}
spec:
  selector: {matchLabels: {app: crowd}}
  template:
    metadata: {labels: {app: crowd}}
    spec:
      schedulerName: wattpack
      terminationGracePeriodSeconds: 1
      containers:
        - name: crowd
          image: busybox:1.36
          command: [sleep, "10000"]
          resources:
            limits: {cpu: 20m, memory: 16Mi, example.com/slot: 1}
