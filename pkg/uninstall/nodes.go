package uninstall

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
)

// These are the controller's annotations. Other keys under wattpack.io are the user's.
var (
	learnedKeys = []string{apis.LearnedPowerCurveKey, apis.LearnedCurveInfoKey, apis.LearnedGPUWattsKey, apis.LearnedGPUCountKey}
	stateKeys   = []string{apis.PowerStatusKey, apis.ReserveKey, apis.AwakeUntilKey, apis.WayBackKey}
)

// unwantedKeys returns the node annotations to remove. NodesOnly keeps the learned ones, as it keeps the ledger
// and the QPS model.
func (u *Uninstaller) unwantedKeys() []string {
	if u.NodesOnly {
		return stateKeys
	}
	return slices.Concat(learnedKeys, stateKeys)
}

func (u *Uninstaller) nodeAnnotations(ctx context.Context) (changes []Change, err error) {
	nodes := u.metadata.Resource(v1.SchemeGroupVersion.WithResource("nodes"))
	list, err := nodes.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, node := range list.Items {
		for _, key := range u.unwantedKeys() {
			if _, ok := node.Annotations[key]; ok {
				changes = append(changes, Change{"remove", key + " from " + describe("Node", &node), func(ctx context.Context) error {
					patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, key)
					_, err := nodes.Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
					return err
				}})
			}
		}
	}
	return changes, nil
}
