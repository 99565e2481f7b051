package v1alpha1

import "time"

// The policies and the modes.
const (
	Capacity  = "Capacity"
	Threshold = "Threshold"
	Scale     = "Scale"
	Recommend = "Recommend"
)

// ForecastScalerSpec says what to scale, and how.
//
// +kubebuilder:validation:XValidation:rule="self.minReplicas <= self.maxReplicas",message="minReplicas must not be above maxReplicas"
type ForecastScalerSpec struct {
	// ScaleTargetRef is a workload in the same namespace that has a scale subresource.
	ScaleTargetRef Target `json:"scaleTargetRef"`
	// Service is the one whose traffic is read. It defaults to the target's name.
	// +kubebuilder:validation:MaxLength=253
	Service string `json:"service,omitempty"`
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	MinReplicas int32 `json:"minReplicas,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	MaxReplicas int32 `json:"maxReplicas"`
	// Policy is Capacity, which sizes to an upper quantile of the forecast, or Threshold, which moves one replica at a time.
	// +kubebuilder:default=Capacity
	// +kubebuilder:validation:Enum=Capacity;Threshold
	Policy string `json:"policy,omitempty"`
	// Mode is Scale, or Recommend, which only publishes the answer.
	// +kubebuilder:default=Scale
	// +kubebuilder:validation:Enum=Scale;Recommend
	Mode string `json:"mode,omitempty"`
	// StartUpSeconds is how long a new replica takes to be ready, on a node that is up.
	// +kubebuilder:default=60
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	StartUpSeconds int32 `json:"startUpSeconds,omitempty"`
	// +kubebuilder:default={}
	Capacity CapacitySettings `json:"capacity,omitzero"`
	// +kubebuilder:default={upperPercent: 90, lowerPercent: 40}
	Threshold ThresholdSettings `json:"threshold,omitzero"`
}

// Target names a workload.
type Target struct {
	// +kubebuilder:default="apps/v1"
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[a-z][-a-z0-9]*$`
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is spelt as in a manifest, such as Deployment.
	// +kubebuilder:validation:Pattern=`^[A-Z][-A-Za-z0-9]*$`
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// +kubebuilder:validation:Pattern=`^[^/%]+$`
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// CapacitySettings govern the Capacity policy, and either policy while it has no forecast.
type CapacitySettings struct {
	// MaxUtilizationPercent is the share of its CPU request above which a replica is too slow.
	// +kubebuilder:default=80
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	MaxUtilizationPercent int32 `json:"maxUtilizationPercent,omitempty"`
	// QuantilePercent is how sure the forecast must be that the load stays under that.
	// +kubebuilder:default=99.3
	// +kubebuilder:validation:Minimum=50
	// +kubebuilder:validation:Maximum=99.99
	QuantilePercent float64 `json:"quantilePercent,omitempty"`
	// ScaleDownDelaySeconds is how long a replica must have been unneeded before it goes.
	// +kubebuilder:default=30
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	ScaleDownDelaySeconds int32 `json:"scaleDownDelaySeconds,omitempty"`
}

// ThresholdSettings govern the Threshold policy. They are shares of the replicas' CPU requests.
//
// +kubebuilder:validation:XValidation:rule="self.lowerPercent < self.upperPercent",message="lowerPercent must be under upperPercent"
type ThresholdSettings struct {
	// +kubebuilder:default=90
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	UpperPercent int32 `json:"upperPercent,omitempty"`
	// +kubebuilder:default=40
	// +kubebuilder:validation:Minimum=1
	LowerPercent int32 `json:"lowerPercent,omitempty"`
}

// DefaultSpec returns what the API server fills in.
func DefaultSpec() ForecastScalerSpec {
	return ForecastScalerSpec{
		MinReplicas: 1, Policy: Capacity, Mode: Scale, StartUpSeconds: 60,
		Capacity:  CapacitySettings{MaxUtilizationPercent: 80, QuantilePercent: 99.3, ScaleDownDelaySeconds: 30},
		Threshold: ThresholdSettings{UpperPercent: 90, LowerPercent: 40},
	}
}

// Clamp keeps replicas within the minimum and the maximum.
func (s *ForecastScalerSpec) Clamp(replicas int32) int32 {
	return min(max(replicas, s.MinReplicas), s.MaxReplicas)
}

// StartUp returns StartUpSeconds.
func (s *ForecastScalerSpec) StartUp() time.Duration {
	return time.Duration(s.StartUpSeconds) * time.Second
}

// Share returns MaxUtilizationPercent as a share.
func (c *CapacitySettings) Share() float64 { return float64(c.MaxUtilizationPercent) / 100 }

// Quantile returns QuantilePercent as a share.
func (c *CapacitySettings) Quantile() float64 { return c.QuantilePercent / 100 }

// ScaleDownDelay returns ScaleDownDelaySeconds.
func (c *CapacitySettings) ScaleDownDelay() time.Duration {
	return time.Duration(c.ScaleDownDelaySeconds) * time.Second
}
