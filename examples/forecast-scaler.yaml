# Scales the Deployment of examples/web.yaml. It needs the autoscaling component.
apiVersion: autoscaling.wattpack.io/v1alpha1
kind: ForecastScaler
metadata:
  name: web
spec:
  scaleTargetRef: {kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 20
  mode: Recommend # or Scale
