package apis

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// PowerMode says whether the controller acts on its plans.
type PowerMode string

// The modes.
const (
	Observe PowerMode = "Observe"
	Active  PowerMode = "Active"
)

// Power governs the draining, sleeping and waking of nodes.
type Power struct {
	// Mode is `Observe`, which only reports what could be saved, or `Active`, which moves pods and switches nodes off.
	Mode PowerMode `json:"mode"`
	// AllowWithoutAuthorization permits `Active` where the API server checks no authorization, as MicroK8s's does without
	// its rbac addon.
	AllowWithoutAuthorization bool `json:"allowWithoutAuthorization"`
	// Nodes lists the nodes that Wattpack can switch, each with its drivers.
	Nodes []NodeDrivers `json:"nodes"`
	// Timeouts limit the steps of switching a node.
	Timeouts Timeouts `json:"timeouts"`
	// StartupTaints are the keys, or prefixes ending in `/`, of taints that other tools put on a node while it is down or
	// starting. They do not keep it from being woken for a pod.
	StartupTaints []string `json:"startupTaints"`
	// MinAwakeNodes is the fewest nodes to keep up. It counts every node that takes pods, whether or not it may sleep.
	MinAwakeNodes int `json:"minAwakeNodes"`
	// Headroom is the room kept free on awake nodes, so that a new pod need not wait for a boot.
	Headroom Headroom `json:"headroom"`
	// Reserve sizes the room kept awake for pods whose deadline cannot wait for a boot.
	Reserve ReserveSize `json:"reserve"`
	// IdleFactor scales how long an empty node waits before it sleeps. At 1 it waits until idling has cost as much energy as
	// a shutdown and a boot.
	IdleFactor float64 `json:"idleFactor"`
	// MaxIdleCPUPercent keeps a node on if its pods leave more CPU load than this unexplained, since someone may be working
	// on it.
	MaxIdleCPUPercent float64 `json:"maxIdleCPUPercent"`
	// MinOnTime is how long a woken node stays on at least.
	MinOnTime Duration `json:"minOnTime"`
	// MinOffTime is how long a node stays off at least, unless a pending pod needs it.
	MinOffTime Duration `json:"minOffTime"`
	// MaxOffTime is how long a node stays off at most, so that it gets its updates and certificates.
	MaxOffTime Duration `json:"maxOffTime"`
	// Windows are the hours in which drains and sleeps may begin. Without any, they may begin at any time.
	Windows Windows `json:"windows"`
	// Drain limits the moving of pods in order to empty a node.
	Drain Drain `json:"drain"`
	// KeepAwake lists the hours in which certain nodes, or a number of them, must be up.
	KeepAwake []AwakeWindow `json:"keepAwake"`
	// Stagger spreads out many wakes, so that a whole rack does not start at once.
	Stagger Stagger `json:"stagger"`
}

// Stagger paces power-on, since a machine draws the most current as it starts.
type Stagger struct {
	// Nodes is how many may be switched on within `interval`. If either is 0 there is no limit.
	Nodes int `json:"nodes"`
	// Interval is the time over which they are counted.
	Interval Duration `json:"interval"`
}

// Limits reports whether any power-on may have to wait.
func (s Stagger) Limits() bool { return s.Nodes > 0 && s.Interval.Duration > 0 }

// Headroom is the room kept awake for pods yet to come.
type Headroom struct {
	// Percent keeps this percentage of the pods' requests free, over all awake nodes together.
	Percent float64 `json:"percent"`
	// PodPercentile keeps room on one node for a pod as large as this percentile of the last day's, up to 100, since free
	// capacity in slivers is no use to any pod. 0 keeps none, and -1 follows recent arrivals.
	PodPercentile float64 `json:"podPercentile"`
}

// AutoPercentile is the PodPercentile that keeps room for the last day's median pod, and for larger ones
// while such pods keep arriving.
const AutoPercentile = -1

// ReserveSize governs the room kept awake for pods whose deadline no wake could meet.
type ReserveSize struct {
	// Percentile is the percentage of recent urgent pods that would have found room at once. A higher one meets more
	// deadlines on more energy; 0 keeps no reserve.
	Percentile float64 `json:"percentile"`
	// Window is how long an urgent pod is remembered. Make it longer than your CronJob's period.
	Window Duration `json:"window"`
}

// Drain governs the moving of pods.
type Drain struct {
	// Enabled lets Wattpack move pods. Without it, only nodes that empty by themselves sleep.
	Enabled bool `json:"enabled"`
	// Payback is the time within which a drain must repay a shutdown, a boot and its moves.
	Payback Duration `json:"payback"`
	// MoveCostWh is what moving one pod is taken to cost, in watt-hours.
	MoveCostWh float64 `json:"moveCostWh"`
	// Cooldown leaves a workload in place while its newest pod is younger than this.
	Cooldown Duration `json:"cooldown"`
	// MaxConcurrent is the most nodes that are drained at once.
	MaxConcurrent int `json:"maxConcurrent"`
	// MaxMovesPerHour is the most pods that are moved in an hour. The count restarts with a new leader.
	MaxMovesPerHour int `json:"maxMovesPerHour"`
	// Timeout ends a drain that has made no progress for so long.
	Timeout Duration `json:"timeout"`
	// OtherSchedulers lists the schedulers, besides Wattpack's profiles, whose pods may be moved, such as
	// `[default-scheduler]`.
	OtherSchedulers []string `json:"otherSchedulers"`
}

func defaultPower() Power {
	return Power{
		Mode: Observe, MinAwakeNodes: 1,
		Headroom:   Headroom{Percent: 0, PodPercentile: AutoPercentile},
		Reserve:    ReserveSize{Percentile: 93, Window: For(6 * time.Hour)},
		IdleFactor: 1, MaxIdleCPUPercent: 25,
		MinOnTime: For(2 * time.Minute), MinOffTime: For(5 * time.Minute), MaxOffTime: For(7 * 24 * time.Hour),
		Timeouts: Timeouts{Stop: For(5 * time.Minute), Wake: For(10 * time.Minute), Silence: For(40 * time.Second), Grace: For(2 * time.Minute)},
		Stagger:  Stagger{Nodes: 10, Interval: For(5 * time.Second)},
		Drain: Drain{
			Enabled: true, Payback: For(time.Hour), MoveCostWh: 2, Cooldown: For(10 * time.Minute),
			MaxConcurrent: 1, MaxMovesPerHour: 120, Timeout: For(10 * time.Minute),
		},
	}
}

func (p *Power) validate(path *field.Path) field.ErrorList {
	const day = 24 * time.Hour
	headroom := path.Child("headroom")
	drain := path.Child("drain")
	return slices.Concat(
		OneOf(path.Child("mode"), p.Mode, Observe, Active),
		Within(path.Child("minAwakeNodes"), float64(p.MinAwakeNodes), 1, 100_000),
		Within(headroom.Child("percent"), p.Headroom.Percent, 0, 1000),
		p.Headroom.validatePercentile(headroom.Child("podPercentile")),
		Within(path.Child("reserve", "percentile"), p.Reserve.Percentile, 0, 100),
		p.Reserve.Window.Within(path.Child("reserve", "window"), time.Minute, 30*day),
		Within(path.Child("idleFactor"), p.IdleFactor, 0, 1000),
		Within(path.Child("maxIdleCPUPercent"), p.MaxIdleCPUPercent, 1, 100),
		p.MinOnTime.Within(path.Child("minOnTime"), 0, 30*day),
		p.MinOffTime.Within(path.Child("minOffTime"), 0, 30*day),
		p.MaxOffTime.Within(path.Child("maxOffTime"), max(p.MinOffTime.Duration, time.Second), 365*day),
		validateDrivers(path.Child("nodes"), p.Nodes),
		p.Timeouts.validate(path.Child("timeouts")),
		validateStartupTaints(path.Child("startupTaints"), p.StartupTaints),
		p.Windows.validate(path.Child("windows")),
		validateKeepAwake(path.Child("keepAwake"), p.KeepAwake),
		Within(path.Child("stagger", "nodes"), float64(p.Stagger.Nodes), 0, 100_000),
		p.Stagger.Interval.Within(path.Child("stagger", "interval"), 0, 10*time.Minute),
		p.Drain.Payback.Within(drain.Child("payback"), time.Minute, 30*day),
		Within(drain.Child("moveCostWh"), p.Drain.MoveCostWh, 0, 1e6),
		p.Drain.Cooldown.Within(drain.Child("cooldown"), 0, 30*day),
		Within(drain.Child("maxConcurrent"), float64(p.Drain.MaxConcurrent), 1, 1000),
		Within(drain.Child("maxMovesPerHour"), float64(p.Drain.MaxMovesPerHour), 1, 1e6),
		p.Drain.Timeout.Within(drain.Child("timeout"), time.Second, day))
}

func (h Headroom) validatePercentile(path *field.Path) field.ErrorList {
	if h.PodPercentile == AutoPercentile {
		return nil
	}
	errs := Within(path, h.PodPercentile, 0, 100)
	for _, err := range errs {
		err.Detail += ", or -1 to follow recent arrivals"
	}
	return errs
}

// OnPlug reports whether a node is stopped by cutting its power.
func (p *Power) OnPlug(node string) bool {
	drivers := p.DriversOf(node)
	return drivers != nil && drivers.PowerOff.Plug != nil
}
