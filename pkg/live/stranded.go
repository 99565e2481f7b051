package live

import (
	"context"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

const controllerName = "wattpack-controller"

// RescueStranded says how to get back the nodes that Stranded names.
const RescueStranded = "run 'wattpack wake --all', which removes the taint once a node is back. " +
	"Without its drivers (--wattpack-config, --secrets-dir), switch the machine on by hand"

// ControllerIsGone reports whether the controller's Deployment is known to have been deleted.
func (c *Cluster) ControllerIsGone(ctx context.Context) bool {
	deployment, err := c.Client.AppsV1().Deployments(apis.Namespace).Get(ctx, controllerName, metav1.GetOptions{})
	if err != nil {
		return apierrors.IsNotFound(err)
	}
	return deployment.DeletionTimestamp != nil
}

// Stranded names the nodes that have our taint, and no controller left to bring them back.
func (c *Cluster) Stranded(ctx context.Context, nodes []*v1.Node) (names []string) {
	for _, node := range nodes {
		if apis.HasSleepTaint(node) {
			names = append(names, node.Name)
		}
	}
	if len(names) == 0 || !c.ControllerIsGone(ctx) {
		return nil
	}
	return names
}
