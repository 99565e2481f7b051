apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      schedulerName: wattpack
      terminationGracePeriodSeconds: 1
      containers:
        - name: shop
          image: localhost/burner:test
          command: [/burner, -cost=4ms]
          readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 1, timeoutSeconds: 5}
          resources:
            requests: {cpu: 150m, memory: 16Mi}
            limits: {example.com/slot: 1}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {app: shop}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: autoscaling.wattpack.io/v1alpha1
kind: ForecastScaler
metadata: {name: shop}
spec:
  scaleTargetRef: {kind: Deployment, name: shop}
  maxReplicas: 4
  startUpSeconds: 25
  capacity: {maxUtilizationPercent: 80, quantilePercent: 80, scaleDownDelaySeconds: 10}
