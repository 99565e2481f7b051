apiVersion: v1
kind: Service
metadata:
  name: wattpack-scheduler
  namespace: wattpack-system
  labels:
    app.kubernetes.io/name: wattpack-scheduler
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: wattpack-scheduler
  ports:
    - name: https
      port: 10259
      targetPort: https
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: wattpack-scheduler
  namespace: wattpack-system
  labels:
    # What MicroK8s's observability addon selects. Elsewhere, use your Helm release's name.
    release: kube-prom-stack
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: wattpack-scheduler
  endpoints:
    - port: https
      scheme: https
      # Prometheus's own token. Its role must allow get on the URL /metrics, as the addon's does.
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        # The scheduler signs its own certificate at each start.
        insecureSkipVerify: true
