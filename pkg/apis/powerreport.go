package apis

import "time"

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
	// Blockers lists, by node, all that keeps it from sleeping.
	Blockers map[string][]Blocker `json:"blockers,omitempty"`
	// BlockersOmitted counts, by node, those that a ConfigMap had no room for.
	BlockersOmitted map[string]int `json:"blockersOmitted,omitempty"`
	// Errors lists, by node, what its driver and its agent have failed at.
	Errors map[string][]string `json:"errors,omitempty"`
	// Problems are faults of the controller's own, which may delay a wake.
	Problems []string `json:"problems,omitempty"`
	// Warnings are what an owner should know although it keeps no node awake, each with its remedy after a semicolon.
	Warnings []string `json:"warnings,omitempty"`
	// HonoursHolds is missing from the report of a controller that is too old to know AwakeUntilKey.
	HonoursHolds bool `json:"honoursHolds,omitempty"`
}

// IgnoresHolds reports whether the controller may put a node to sleep that is held awake. The report may be nil.
func (r *PowerReport) IgnoresHolds() bool { return r != nil && r.Mode == Active && !r.HonoursHolds }

// KeptOn returns, by name, why each node that can never sleep cannot.
func (r *PowerReport) KeptOn() map[string]string {
	reasons := map[string]string{}
	for name, node := range r.Nodes {
		if node.CannotSleep != "" {
			reasons[name] = node.CannotSleep
		}
	}
	return reasons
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

// A Blocker is one thing that keeps a node from being stopped.
type Blocker struct {
	Reason BlockerReason `json:"reason"`
	// Object is what causes it, such as "Pod shop/web-1".
	Object  string `json:"object"`
	Message string `json:"message"`
	// Fix says what would remove it. One that ends by itself says what it waits for.
	Fix string `json:"fix"`
}

// A BlockerReason is one word, fit for a metric's label. docs/reference/power.md lists them.
type BlockerReason string
