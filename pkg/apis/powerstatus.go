package apis

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PowerStatusKey is the node annotation in which the controller keeps a PowerStatus.
const PowerStatusKey = "wattpack.io/power-state"

// PowerStatus is all that a new leader needs to carry on with a node.
type PowerStatus struct {
	State  PowerState `json:"state"`
	Since  time.Time  `json:"since,omitzero"`
	Reason string     `json:"reason,omitempty"`
	// A stop request holds only for the boot of BootID, and only until StopExpires.
	BootID      string    `json:"bootID,omitempty"`
	StopExpires time.Time `json:"stopExpires,omitzero"`
	// Allocatable is what the node had before it slept. Devices register after Ready.
	Allocatable v1.ResourceList `json:"allocatable,omitempty"`
	// Failures counts those in a row, and RetryAfter ends the back-off after the last.
	Failures   int       `json:"failures,omitempty"`
	RetryAfter time.Time `json:"retryAfter,omitzero"`
	// Proven says that the node has come back when woken, and BootSeconds is how long that takes.
	Proven      bool    `json:"proven,omitempty"`
	BootSeconds float64 `json:"bootSeconds,omitempty"`
}

// PowerStatusOf returns a node's status. A node without a readable one is Awake.
func PowerStatusOf(node metav1.Object) PowerStatus {
	var s PowerStatus
	text, ok := node.GetAnnotations()[PowerStatusKey]
	if !ok || json.Unmarshal([]byte(text), &s) != nil || s.BootSeconds < 0 || s.BootSeconds > time.Hour.Seconds() ||
		!slices.Contains([]PowerState{Awake, Draining, Stopping, Asleep, Waking, Failed}, s.State) {
		return PowerStatus{State: Awake}
	}
	return s
}

func (s PowerStatus) String() string {
	text, _ := json.Marshal(s) // nothing in it can fail to encode
	return string(text)
}

// RequestsStop reports whether the status asks for the boot of an ID to be shut down now.
func (s PowerStatus) RequestsStop(bootID string, now time.Time) bool {
	return s.State == Stopping && bootID != "" && s.BootID == bootID && now.Before(s.StopExpires)
}

// RequestsWake reports whether the node should be switched on now.
func (s PowerStatus) RequestsWake(now time.Time) bool {
	return s.State == Waking || s.State == Failed && now.After(s.RetryAfter)
}

// WithPowerStatus returns a shallow copy of a node with a status, and the taint that goes with it.
func WithPowerStatus(node *v1.Node, s PowerStatus) *v1.Node {
	changed := WithAnnotation(node, PowerStatusKey, s.String())
	changed.Spec.Taints = WithSleepTaint(node.Spec.Taints, s.State != Awake)
	return changed
}

// WithAnnotation returns a shallow copy of a node with an annotation set, or removed if value is empty.
func WithAnnotation(node *v1.Node, key, value string) *v1.Node {
	changed := *node
	changed.Annotations = map[string]string{}
	maps.Copy(changed.Annotations, node.Annotations)
	if changed.Annotations[key] = value; value == "" {
		delete(changed.Annotations, key)
	}
	return &changed
}

// HasSleepTaint reports whether our taint is on a node.
func HasSleepTaint(node *v1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.Key == sleepTaintKey })
}

// SleepTaintKeys returns the keys of the taints that a node loses by waking. Calico, Cilium and
// cloud controllers put the last three on one that has shut down.
func SleepTaintKeys() []string {
	return []string{
		sleepTaintKey, v1.TaintNodeNotReady, v1.TaintNodeUnreachable,
		v1.TaintNodeNetworkUnavailable, "node.cilium.io/agent-not-ready", "node.cloudprovider.kubernetes.io/shutdown",
	}
}

// EndsWithSleep reports whether a taint is one of those.
func EndsWithSleep(t v1.Taint) bool { return slices.Contains(SleepTaintKeys(), t.Key) }

// AsIfAwake returns a shallow copy of a node as it will be once it is back.
func AsIfAwake(node *v1.Node) *v1.Node {
	awake := *node
	awake.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), EndsWithSleep)
	if before := PowerStatusOf(node).Allocatable; before != nil {
		awake.Status.Allocatable = before
	}
	return &awake
}

// Where the controller publishes its PowerReport.
const (
	PowerReportName = "wattpack-power-report"
	PowerReportFile = "report.json"
)

// A PowerReport is the controller's account of power management, for `wattpack status`.
//
// Savings are against a baseline in which every node that we put to sleep had stayed on and
// idle, less the cost of each shutdown and boot. They are modelled from power curves, and
// leave out what packing saves.
type PowerReport struct {
	// Mode is the one in force. Refusal says why that is Observe although Active is set.
	Mode    PowerMode `json:"mode"`
	Refusal string    `json:"refusal,omitempty"`
	Updated time.Time `json:"updated"`
	// SavedKWh and, for the time spent observing, WouldSaveKWh have been summed since Since.
	Since        time.Time `json:"since"`
	SavedKWh     float64   `json:"savedKWh"`
	WouldSaveKWh float64   `json:"wouldSaveKWh"`
	// SavedCO2eKg covers the nodes whose carbon intensity is known.
	SavedCO2eKg float64               `json:"savedCO2eKg"`
	Nodes       map[string]NodeReport `json:"nodes"`
}

// A NodeReport is one node's part of a PowerReport.
type NodeReport struct {
	// CannotSleep says why it can never sleep as things are set up, or is empty.
	CannotSleep string `json:"cannotSleep,omitempty"`
	// Reason says why it is in its state.
	Reason string `json:"reason,omitempty"`
	// WouldSleep is Observe's verdict.
	WouldSleep bool `json:"wouldSleep,omitempty"`
	// SavingWatts is what its sleep saves now, or would.
	SavingWatts float64 `json:"savingWatts,omitempty"`
}
