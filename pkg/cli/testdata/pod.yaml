apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  schedulerName: wattpack
  nodeSelector:
    kubernetes.io/arch: amd64
  containers:
    - name: web
      image: busybox
      resources:
        limits: {cpu: "2", memory: 1Gi}
