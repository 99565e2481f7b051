---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: forecastscalers.autoscaling.wattpack.io
spec:
  group: autoscaling.wattpack.io
  names:
    kind: ForecastScaler
    listKind: ForecastScalerList
    plural: forecastscalers
    shortNames:
    - fsc
    singular: forecastscaler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.scaleTargetRef.name
      name: Target
      type: string
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.currentReplicas
      name: Current
      type: integer
    - jsonPath: .status.desiredReplicas
      name: Desired
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Forecasting")].reason
      name: Basis
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ForecastScaler scales a workload from a forecast of its load.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ForecastScalerSpec says what to scale, and how.
            properties:
              capacity:
                default: {}
                description: CapacitySettings govern the Capacity policy, and either
                  policy while it has no forecast.
                properties:
                  maxUtilizationPercent:
                    default: 80
                    description: MaxUtilizationPercent is the share of its CPU request
                      above which a replica is too slow.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  quantilePercent:
                    default: 99.3
                    description: QuantilePercent is how sure the forecast must be
                      that the load stays under that.
                    maximum: 99.99
                    minimum: 50
                    type: number
                  scaleDownDelaySeconds:
                    default: 30
                    description: ScaleDownDelaySeconds is how long a replica must
                      have been unneeded before it goes.
                    format: int32
                    maximum: 86400
                    minimum: 1
                    type: integer
                type: object
              maxReplicas:
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
              minReplicas:
                default: 1
                format: int32
                minimum: 1
                type: integer
              mode:
                default: Scale
                description: Mode is Scale, or Recommend, which only publishes the
                  answer.
                enum:
                - Scale
                - Recommend
                type: string
              policy:
                default: Capacity
                description: Policy is Capacity, which sizes to an upper quantile
                  of the forecast, or Threshold, which moves one replica at a time.
                enum:
                - Capacity
                - Threshold
                type: string
              scaleTargetRef:
                description: ScaleTargetRef is a workload in the same namespace that
                  has a scale subresource.
                properties:
                  apiVersion:
                    default: apps/v1
                    maxLength: 253
                    pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z][-a-z0-9]*$
                    type: string
                  kind:
                    description: Kind is spelt as in a manifest, such as Deployment.
                    maxLength: 63
                    pattern: ^[A-Z][-A-Za-z0-9]*$
                    type: string
                  name:
                    maxLength: 253
                    pattern: ^[^/%]+$
                    type: string
                required:
                - kind
                - name
                type: object
              service:
                description: Service is the one whose traffic is read. It defaults
                  to the target's name.
                maxLength: 253
                type: string
              startUpSeconds:
                default: 60
                description: StartUpSeconds is how long a new replica takes to be
                  ready, on a node that is up.
                format: int32
                maximum: 3600
                minimum: 1
                type: integer
              threshold:
                default:
                  lowerPercent: 40
                  upperPercent: 90
                description: ThresholdSettings govern the Threshold policy. They are
                  shares of the replicas' CPU requests.
                properties:
                  lowerPercent:
                    default: 40
                    format: int32
                    minimum: 1
                    type: integer
                  upperPercent:
                    default: 90
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: lowerPercent must be under upperPercent
                  rule: self.lowerPercent < self.upperPercent
            required:
            - maxReplicas
            - scaleTargetRef
            type: object
            x-kubernetes-validations:
            - message: minReplicas must not be above maxReplicas
              rule: self.minReplicas <= self.maxReplicas
          status:
            description: ForecastScalerStatus is the latest decision.
            properties:
              aheadReplicas:
                description: AheadReplicas is how many may be needed by the time that
                  a sleeping node could run them.
                format: int32
                type: integer
              conditions:
                description: Conditions are Ready, Forecasting and Limited.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentReplicas:
                description: CurrentReplicas is how many the target asked for at the
                  latest decision.
                format: int32
                type: integer
              desiredReplicas:
                description: DesiredReplicas is the answer, which mode Recommend only
                  publishes.
                format: int32
                type: integer
              lastScaleTime:
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
