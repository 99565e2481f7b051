package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power/driver"
	"github.com/wattpack/wattpack/pkg/power/wake"
)

type wakeFlags struct {
	configFlags
	all     bool
	secrets string
	timeout time.Duration
	hold    time.Duration
}

// What became of a node.
const (
	resultAwake = "awake"
	// resultSwitchedOn is for a wake that no cluster could confirm.
	resultSwitchedOn = "switched on"
	resultFailed     = "failed"
	// resultNotReady is for a node that --all holds, and that is down by no doing of ours.
	resultNotReady = "not Ready"
	resultNotHeld  = "no longer held"
)

type wakeResult struct {
	Node      string    `json:"node"`
	Result    string    `json:"result"`
	Error     string    `json:"error,omitempty"`
	HeldUntil time.Time `json:"heldUntil,omitzero"`
}

func (a *app) wakeCommand() *cobra.Command {
	var f wakeFlags
	cmd := &cobra.Command{
		Use:   "wake (NODE... | --all)",
		Short: "Bring sleeping nodes back",
		Long: `Switches nodes on, waits until they are Ready, and removes Wattpack's taint. They then stay up for an hour.
It does not need the controller. Given --wattpack-config it also works with the API server down, and then
only switches on the nodes that the file lists.

With --hold they stay up for that long instead, and --all then holds every node, also those that are awake.
Use that before an upgrade, an image import or 'microk8s enable'.`,
		Example: `  wattpack wake rack-3
  wattpack wake --all
  wattpack wake --all --hold 1h
  wattpack wake --all --hold 0
  wattpack wake --all --wattpack-config wattpack.yaml --secrets-dir ./keys`,
		ValidArgsFunction: a.fromCluster(sleepingNodes),
		RunE: func(cmd *cobra.Command, names []string) error {
			if f.all == (len(names) > 0) {
				return usagef("name the nodes, or give --all")
			}
			switch {
			case f.hold < 0:
				return usagef("--hold cannot be negative; 0 ends a hold")
			case f.hold > 0:
				return a.wakeAndHold(cmd.Context(), &f, names)
			case cmd.Flags().Changed("hold"):
				return a.endHold(cmd.Context(), names)
			}
			return a.wake(cmd.Context(), &f, names)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.all, "all", false, "Wake every node that Wattpack has put to sleep")
	flags.StringVar(&f.secrets, "secrets-dir", "", "Read the drivers' keys from the files of this `DIRECTORY`, not from the cluster's Secret")
	flags.DurationVar(&f.timeout, "timeout", 15*time.Minute, "The `DURATION` that a node has to come back in")
	flags.DurationVar(&f.hold, "hold", 0, "Keep the nodes on for this `DURATION`; 0 ends a hold, and wakes nothing")
	f.addWattpack(flags)
	return cmd
}

func (a *app) wake(ctx context.Context, f *wakeFlags, names []string) error {
	cluster, err := a.connect(ctx)
	if err != nil && f.wattpack == "" {
		return fmt.Errorf("%w; with --wattpack-config, nodes can be switched on without the cluster", err)
	} else if err != nil {
		fmt.Fprintf(a.ErrOut, "Going on without the cluster: %s\n", plain(err.Error()))
		cluster = nil
	}
	waker, err := a.newWaker(ctx, f, cluster)
	if err != nil {
		return err
	}
	results, err := a.wakeNodes(ctx, waker, cluster, names)
	if err != nil {
		return err
	}
	return a.printWakes(results)
}

// newWaker returns a Waker with the drivers and keys that the flags choose. cluster is nil where the API server is
// out of reach.
func (a *app) newWaker(ctx context.Context, f *wakeFlags, cluster *live.Cluster) (*wake.Waker, error) {
	settings, err := a.settings(ctx, &f.configFlags, cluster)
	if err != nil {
		return nil, err
	}
	w := &wake.Waker{Config: &settings.Power, Patience: f.timeout, Secrets: func(key string) ([]byte, error) {
		return nil, fmt.Errorf("give --secrets-dir, with a file named %s", key)
	}}
	if cluster != nil {
		w.Client = cluster.Client
		w.Secrets = wake.SecretsOf(ctx, cluster.Client)
	}
	if f.secrets != "" {
		w.Secrets = driver.SecretsIn(f.secrets)
	}
	return w, nil
}

// wakeNodes wakes the named nodes or, if there are none, all that may be off.
func (a *app) wakeNodes(ctx context.Context, waker *wake.Waker, cluster *live.Cluster, names []string) ([]wakeResult, error) {
	down, err := mayBeOff(ctx, waker)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = down
	}
	if cluster != nil {
		sleepers := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(down, name) })
		a.warnOfWait(ctx, waker, cluster, sleepers)
	}
	results := []wakeResult{}
	for i, err := range waker.All(ctx, names) {
		r := wakeResult{Node: names[i], Result: resultAwake}
		if err != nil {
			r.Result = resultFailed
			r.Error = err.Error()
		} else if cluster == nil {
			r.Result = resultSwitchedOn
		}
		results = append(results, r)
	}
	return results, nil
}

// mayBeOff returns the nodes that --all wakes. With no cluster to ask, those are all that have drivers.
func mayBeOff(ctx context.Context, waker *wake.Waker) (names []string, err error) {
	if waker.Client != nil {
		return wake.Down(ctx, waker.Client)
	}
	for _, d := range waker.Config.Nodes {
		names = append(names, d.Name)
	}
	return names, nil
}

// warnOfWait says what the user must do for the sleepers to come back, before the long wait and not after it.
func (a *app) warnOfWait(ctx context.Context, waker *wake.Waker, cluster *live.Cluster, sleepers []string) {
	undriven := waker.WithoutDrivers(ctx, sleepers)
	if len(undriven) > 0 {
		fmt.Fprintf(a.ErrOut, "No drivers are known for %s: switch each on by hand, or give --wattpack-config.\nWaiting up to %s, to remove the taint once it is back.\n",
			plain(live.Some(undriven)), waker.Patience)
	}
	if len(undriven) < len(sleepers) && cluster.ControllerIsGone(ctx) {
		fmt.Fprintln(a.ErrOut, "Wattpack's controller is gone. If its Secret is too, give --secrets-dir. If its agents are, Wake-on-LAN works only from the nodes' subnet.")
	}
}

func (a *app) printWakes(results []wakeResult) error {
	err := a.print(results, func(p *page) {
		if len(results) == 0 {
			p.linef("No node is asleep.")
		}
		for _, r := range results {
			held := ""
			if !r.HeldUntil.IsZero() {
				held = ", held until " + r.HeldUntil.Format(time.RFC3339)
			}
			p.linef("%s: %s%s. %s", r.Node, r.Result, held, r.Error)
		}
	})
	if slices.ContainsFunc(results, func(r wakeResult) bool { return r.Result == resultFailed }) {
		return errReported
	}
	return err
}
