// Package v1alpha1 is the ForecastScaler resource. `make generate` writes its schema and its
// deep copies.
//
// +groupName=autoscaling.wattpack.io
// +kubebuilder:object:generate=true
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AddToScheme registers the resource.
func AddToScheme(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "autoscaling.wattpack.io", Version: "v1alpha1"}
	scheme.AddKnownTypes(version, &ForecastScaler{}, &ForecastScalerList{})
	metav1.AddToGroupVersion(scheme, version)
}

// ForecastScaler scales a workload from a forecast of its load.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=fsc
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.spec.scaleTargetRef.name`
// +kubebuilder:printcolumn:name=Policy,type=string,JSONPath=`.spec.policy`
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name=Current,type=integer,JSONPath=`.status.currentReplicas`
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.status.desiredReplicas`
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Basis,type=string,JSONPath=`.status.conditions[?(@.type=="Forecasting")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ForecastScaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ForecastScalerSpec   `json:"spec"`
	Status            ForecastScalerStatus `json:"status,omitempty"`
}

// ForecastScalerList is a list of them.
//
// +kubebuilder:object:root=true
type ForecastScalerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ForecastScaler `json:"items"`
}

// ForecastScalerStatus is the latest decision.
type ForecastScalerStatus struct {
	// CurrentReplicas is how many the target asked for at the latest decision.
	// +optional
	CurrentReplicas int32 `json:"currentReplicas"`
	// DesiredReplicas is the answer, which mode Recommend only publishes.
	// +optional
	DesiredReplicas int32 `json:"desiredReplicas"`
	// AheadReplicas is how many may be needed by the time that a sleeping node could run them.
	// +optional
	AheadReplicas int32        `json:"aheadReplicas"`
	LastScaleTime *metav1.Time `json:"lastScaleTime,omitempty"`
	// Conditions are Ready, Forecasting and Limited.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// The types of condition.
const (
	// Ready says that it follows the load, and is false while the replicas are left alone.
	Ready = "Ready"
	// Forecasting says that a forecast, and not the present load alone, gave the answer.
	Forecasting = "Forecasting"
	// Limited says that the load needs more than maxReplicas.
	Limited = "Limited"
)
