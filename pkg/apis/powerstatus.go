package apis

import (
	"encoding/json"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PowerStatusKey is the node annotation in which the controller keeps a PowerStatus.
const PowerStatusKey = "wattpack.io/power-state"

// PowerStatus is a node's power state, as stored on the Node. It holds all that a new leader needs to carry on
// with that node.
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

	// Sent is when its webhook, plug or Redfish controller was about to be told to switch off. It is stored before the
	// call, which may end the controller if the address is wrong, and is removed if that is refused.
	Sent time.Time `json:"sent,omitzero"`
	// Accepted is when the driver or the agent took up the stop request, so that a shutdown began.
	Accepted time.Time `json:"accepted,omitzero"`
	// Withdrawn says that the stop request was ended early, because the node was needed.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Cut is when its plug was switched off.
	Cut time.Time `json:"cut,omitzero"`
	// Unexpected says that it is being woken although no stop of it is known. That proves nothing.
	Unexpected bool `json:"unexpected,omitempty"`
	// Drivers is the digest of the drivers that Proven and Suspect are about.
	Drivers string `json:"drivers,omitempty"`
	// Suspect says why those drivers are thought to switch some other machine. They stop nothing more.
	Suspect string `json:"suspect,omitempty"`
	// UndoUntil ends the power-on calls that bring that other machine back.
	UndoUntil time.Time `json:"undoUntil,omitzero"`
	// Error is its driver's last, until a call succeeds.
	Error string `json:"error,omitempty"`
	// StartupTaints is power.startupTaints, for the readers that have no configuration.
	StartupTaints []string `json:"startupTaints,omitempty"`
	// OwnTaints are the keys of the taints that it had when it was stopped. No boot removes those.
	OwnTaints []string `json:"ownTaints,omitempty"`

	// Devices has the last count above zero of each of its extended resources.
	Devices Devices `json:"devices,omitempty"`
	// DevicesDue is set while it is up and lacks any of them. DevicesOverdue says that this time has passed.
	DevicesDue     time.Time `json:"devicesDue,omitzero"`
	DevicesOverdue bool      `json:"devicesOverdue,omitempty"`
	// DevicesAwaited are those that it lacks, until they are overdue. From then on they are
	// DevicesFailed, through any sleep, until they are seen again.
	DevicesAwaited Devices `json:"devicesAwaited,omitempty"`
	DevicesFailed  Devices `json:"devicesFailed,omitempty"`
}

// PowerStatusOf returns a node's status. A node without a readable one is Awake; PowerStateLost
// tells whether that can be believed.
func PowerStatusOf(node metav1.Object) PowerStatus {
	status, _ := readPowerStatus(node)
	return status
}

func readPowerStatus(node metav1.Object) (s PowerStatus, readable bool) {
	text, ok := node.GetAnnotations()[PowerStatusKey]
	if !ok {
		return PowerStatus{State: Awake}, false
	}
	err := json.Unmarshal([]byte(text), &s)
	knownState := slices.Contains([]PowerState{Awake, Draining, Stopping, Asleep, Waking, Failed}, s.State)
	plausibleBoot := s.BootSeconds >= 0 && s.BootSeconds <= time.Hour.Seconds()
	if err != nil || !knownState || !plausibleBoot {
		return PowerStatus{State: Awake}, false
	}
	return s, true
}

// PowerStateLost reports whether a node reads as Awake although we may have switched it off.
// recorded says that the controller's own record lists it as stopped, and not seen back.
func PowerStateLost(node *v1.Node, recorded bool) bool {
	if !recorded && !HasSleepTaint(node) && !hasOurExclusion(node) {
		return false
	}
	status, readable := readPowerStatus(node)
	if !readable {
		return true
	}
	// A Node restored from a backup says Awake, and never becomes Ready.
	return recorded && status.State == Awake && !IsReady(node)
}

// IsDown reports whether the state is one in which the machine may be off.
func (s PowerState) IsDown() bool { return s == Stopping || s == Asleep || s == Waking || s == Failed }

func (s PowerStatus) String() string {
	text, _ := json.Marshal(s) // nothing in it can fail to encode
	return string(text)
}

// RequestsStop reports whether the status asks for the boot of an ID to be shut down now.
func (s PowerStatus) RequestsStop(bootID string, now time.Time) bool {
	// No setting makes a request last over an hour, so a far later end was written by a wrong clock.
	standing := !s.Withdrawn && now.Before(s.StopExpires) && s.StopExpires.Sub(now) < 2*time.Hour
	return s.State == Stopping && bootID != "" && s.BootID == bootID && standing
}

// RequestsWake reports whether the node should be switched on now.
func (s PowerStatus) RequestsWake(now time.Time) bool {
	retryDue := s.State == Failed && !now.Before(s.RetryAfter)
	return s.State == Waking || retryDue
}
