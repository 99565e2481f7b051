apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 4
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      schedulerName: wattpack
      # Small Arm boards often cost the least, and an amd64-only image crashes there.
      nodeSelector:
        kubernetes.io/arch: amd64
      containers:
        - name: web
          image: busybox:1.36
          command: [httpd, -f, -p, "8080"]
          resources:
            requests:
              cpu: 100m
              memory: 32Mi
