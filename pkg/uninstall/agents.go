package uninstall

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// agents returns the deletion of the agents' namespace. Each agent restores its CPU's frequency as it exits.
func (u *Uninstaller) agents(ctx context.Context) ([]Change, error) {
	return u.deletions(ctx, []kind{{"Namespace", v1.SchemeGroupVersion.WithResource("namespaces")}}, "", func(object metav1.Object) bool {
		return object.GetName() == apis.AgentNamespace && isOurs(object)
	})
}

func (u *Uninstaller) agentsGone(ctx context.Context) error {
	if left, err := u.agents(ctx); len(left) == 0 {
		return err
	}
	pods, err := u.client.CoreV1().Pods(apis.AgentNamespace).List(ctx, metav1.ListOptions{})
	if err == nil {
		err = u.podsGone(ctx, pods.Items)
	}
	return errors.Join(fmt.Errorf("namespace %s is still being deleted", apis.AgentNamespace), err)
}
