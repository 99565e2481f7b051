package calibrate

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	roleHold = "hold"
	// slack is added to each Job's deadline, for starting and removing pods.
	slack = 2 * time.Minute
)

// hold starts an idle pod that has the node to itself for the whole calibration. As a workload pod
// that may not be moved, it keeps the node awake and at full speed. By requesting all the CPU that
// is free, it sends new pods elsewhere. Unlike a taint or a cordon, it expires.
func (c *Calibrator) hold(ctx context.Context) (*nodejob.Task, error) {
	others, err := c.Jobs.PodsOn(ctx, c.Node.Name)
	if err != nil {
		return nil, err
	}
	template := nodejob.Load(c.Image, 0, 0, nodejob.LoadRequests(c.Node, others, 100, 0))
	return c.Jobs.StartLoad(ctx, c.job(roleHold, template, nodejob.StartLimit))
}

// startLoad starts a pod that uses a share of every CPU. It requests none, so that the load yields to the node's
// own pods.
func (c *Calibrator) startLoad(ctx context.Context, share float64) (*nodejob.Task, error) {
	template := nodejob.Load(c.Image, 100*share, 0, nodejob.LoadRequests(c.Node, nil, 0, 0))
	return c.Jobs.StartLoad(ctx, c.job(nodejob.RoleLoad, template, c.stepLimit()+slack))
}

func (c *Calibrator) job(role string, template *v1.PodTemplateSpec, limit time.Duration) *batchv1.Job {
	template.Annotations = map[string]string{apis.DoNotDisruptKey: "true"}
	template.Spec.Tolerations = []v1.Toleration{{Operator: v1.TolerationOpExists}}
	return nodejob.Pinned(role, c.Node.Name, template, limit)
}

// renew lets the tasks live for the next thing to be done, and no longer.
func (c *Calibrator) renew(ctx context.Context, tasks []*nodejob.Task, limit time.Duration) error {
	for _, task := range tasks {
		if err := c.Jobs.Renew(ctx, task, limit+slack); err != nil {
			return err
		}
	}
	return nil
}

// stillRunning fails if a pod has ended, since the reading was then not taken under a steady load.
func (c *Calibrator) stillRunning(ctx context.Context, tasks []*nodejob.Task) error {
	for _, task := range tasks {
		if err := c.Jobs.Await(ctx, task, "last", c.Step, func(s v1.ContainerState) bool { return s.Running != nil }); err != nil {
			return err
		}
	}
	return nil
}
