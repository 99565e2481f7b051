apiVersion: v1
kind: Service
metadata:
  name: wattpack-controller
  namespace: wattpack-system
  labels:
    app.kubernetes.io/name: wattpack-controller
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: wattpack-controller
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: wattpack-controller
  namespace: wattpack-system
  labels:
    # What MicroK8s's observability addon selects. Elsewhere, use your Helm release's name.
    release: kube-prom-stack
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: wattpack-controller
  endpoints:
    - port: metrics
