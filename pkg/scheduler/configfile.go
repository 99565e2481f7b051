package scheduler

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/reload"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// configFile is the scheduler.yaml that a process runs on.
type configFile struct {
	// path is empty for the shipped file.
	path, stateDir string
	options        profiles.Options

	data    []byte
	running *profiles.Config
}

// open loads the user's file. If that is invalid, or changes what may not change, it falls back
// on the last good copy. Following the file then reports the fault as it would any other.
func (c *configFile) open(ctx context.Context) error {
	if c.path == "" {
		return c.use(ctx, manifests.SchedulerConfig)
	}
	lastGood := *c
	hasLastGood := lastGood.useFile(ctx, string(c.lastGood())) == nil
	err := c.useFile(ctx, c.path)
	if err == nil && hasLastGood {
		err = apis.Join(checkUnchanged(lastGood.running, c.running))
	}
	switch {
	case err == nil:
		return c.lastGood().Save(c.data)
	case hasLastGood:
		klog.FromContext(ctx).Error(err, "Starting on the last good configuration", "file", c.path)
		*c = lastGood
		return nil
	}
	return fmt.Errorf("%s: %w", c.path, err)
}

func (c *configFile) useFile(ctx context.Context, path string) error {
	data, err := reload.Read(path)
	if err != nil {
		return err
	}
	return c.use(ctx, data)
}

func (c *configFile) use(ctx context.Context, data []byte) (err error) {
	c.data = data
	c.running, err = c.check(ctx, data)
	return err
}

func (c *configFile) check(ctx context.Context, data []byte) (*profiles.Config, error) {
	config, err := profiles.Load(data, c.options)
	if err != nil {
		return nil, err
	}
	return config, config.Rehearse(ctx)
}

// accept checks an edit, and has the supervisor start a process on it.
func (c *configFile) accept(ctx context.Context, data []byte) error {
	edited, err := c.check(ctx, data)
	if err == nil {
		err = apis.Join(checkUnchanged(c.running, edited))
	}
	if err != nil {
		return fmt.Errorf("%w\nMend the file before this pod is replaced: a new pod has no last good copy", err)
	}
	if err := c.lastGood().Save(data); err != nil {
		return err
	}
	if err := requestRestart(); err != nil {
		return err
	}
	return reload.ErrRestarting
}

// checkUnchanged refuses an edit of the Lease or the kubeconfig, which no check can vouch for.
// Replicas see an edit at different times, so another Lease would make two leaders. A Lease or a
// kubeconfig without rights would stop all scheduling.
func checkUnchanged(running, edited *profiles.Config) field.ErrorList {
	const why = "cannot change while the scheduler runs; if you mean it, give it the rights (see the Role wattpack-scheduler), then delete its pods"
	var errs field.ErrorList
	was := running.LeaderElection
	now := edited.LeaderElection
	otherLease := was.ResourceName != now.ResourceName || was.ResourceNamespace != now.ResourceNamespace
	movesLease := now.LeaderElect && otherLease
	if was.LeaderElect != now.LeaderElect || movesLease {
		errs = append(errs, field.Forbidden(field.NewPath("leaderElection"), "leaderElect and the Lease "+why))
	}
	if running.ClientConnection.Kubeconfig != edited.ClientConnection.Kubeconfig {
		errs = append(errs, field.Forbidden(field.NewPath("clientConnection", "kubeconfig"), why))
	}
	return errs
}

func (c *configFile) lastGood() reload.LastGood {
	return reload.LastGoodIn(c.stateDir, apis.SchedulerFile)
}

// writeCompleted writes the file that upstream's scheduler is given as its --config, and returns its path.
func (c *configFile) writeCompleted() (string, error) {
	path := filepath.Join(c.stateDir, "completed-"+apis.SchedulerFile)
	return path, os.WriteFile(path, c.running.YAML, 0o600)
}
