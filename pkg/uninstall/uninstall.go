// Package uninstall removes from a cluster what Wattpack wrote, and nothing of the user's.
// Layer: tools.
package uninstall

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"

	"github.com/wattpack/wattpack/pkg/live"
)

const pollInterval = 250 * time.Millisecond

// A Change is one thing that an uninstall does.
type Change struct {
	Action string `json:"action"`
	Object string `json:"object"`

	apply func(context.Context) error
}

// A step finds what is left for it to do, so that an uninstall can be run again after any failure.
type step struct {
	find func(context.Context) ([]Change, error)
	// settle, if set, returns nil once the changes have taken effect, or else what is awaited.
	settle func(context.Context) error
}

// An Uninstaller works on one cluster.
type Uninstaller struct {
	// Force goes on although a node will not wake.
	Force bool
	// NodesOnly ends Wattpack's hold on nodes and pods, and leaves the deleting to another tool, such as Helm.
	NodesOnly bool

	client   kubernetes.Interface
	metadata metadata.Interface
	dynamic  dynamic.Interface
	timeout  time.Duration
}

// New returns an Uninstaller that waits up to timeout for each step to take effect.
func New(cluster *live.Cluster, timeout time.Duration) (*Uninstaller, error) {
	client, err := metadata.NewForConfig(cluster.Config)
	if err != nil {
		return nil, err
	}
	whole, err := dynamic.NewForConfig(cluster.Config)
	return &Uninstaller{client: cluster.Client, metadata: client, dynamic: whole, timeout: timeout}, err
}

// steps are in order. The webhook goes first, so that no pod is given to a scheduler that is ending.
// Then the programs stop, or they would write again what is removed.
// Nodes are restored next, while the configuration and Secrets are still there.
func (u *Uninstaller) steps() []step {
	restore := []step{
		{find: u.webhook},
		{find: u.programs, settle: u.programsStopped},
		{find: u.movingPods},
		{find: u.sleepers},
		{find: u.nodeAnnotations},
		{find: u.steeringTaints},
	}
	if u.NodesOnly {
		return restore
	}
	return append(restore, []step{
		{find: u.agents, settle: u.agentsGone},
		{find: u.recordings, settle: u.recordingsGone},
		{find: u.installed},
		{find: u.dashboard},
		{find: u.namespace, settle: u.namespaceGone},
	}...)
}

// Plan returns what Run would do now. It changes nothing, and fails if Run must not start.
func (u *Uninstaller) Plan(ctx context.Context) ([]Change, error) {
	if !u.NodesOnly {
		if err := u.checkNamespace(ctx); err != nil {
			return nil, err
		}
	}
	plan := []Change{}
	for _, s := range u.steps() {
		changes, err := s.find(ctx)
		if err != nil {
			return nil, unreadable(err)
		}
		plan = append(plan, changes...)
	}
	return plan, nil
}

// Run takes each step in turn, and returns what it did even if it fails. Each step looks
// afresh, since the programs may have written more after the Plan.
func (u *Uninstaller) Run(ctx context.Context) ([]Change, error) {
	done := []Change{}
	for _, s := range u.steps() {
		changes, err := s.find(ctx)
		if err != nil {
			return done, unreadable(err)
		}
		for _, c := range changes {
			if err := c.apply(ctx); err != nil && !apierrors.IsNotFound(err) {
				return done, fmt.Errorf("cannot %s %s: %w; the same command carries on from here", c.Action, c.Object, err)
			}
			done = append(done, c)
		}
		if s.settle != nil {
			if err := u.await(ctx, s.settle); err != nil {
				return done, fmt.Errorf("%w; the same command carries on from here", err)
			}
		}
	}
	return done, nil
}

func (u *Uninstaller) await(ctx context.Context, settle func(context.Context) error) (last error) {
	err := wait.PollUntilContextTimeout(ctx, pollInterval, u.timeout, true, func(limited context.Context) (bool, error) {
		// A request cut short by the limit would hide what was being waited for.
		if err := settle(limited); err == nil || last == nil || limited.Err() == nil {
			last = err
		}
		return last == nil, nil
	})
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	return last
}

func unreadable(err error) error {
	return fmt.Errorf("cannot see what is installed: %w; run this as a cluster administrator, with the API server up", err)
}
