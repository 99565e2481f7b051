package uninstall

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

// userDataKinds are workloads and data, which must not go with our namespace unless they are ours.
var userDataKinds = []kind{
	{"Deployment", appsv1.SchemeGroupVersion.WithResource("deployments")},
	{"StatefulSet", appsv1.SchemeGroupVersion.WithResource("statefulsets")},
	{"CronJob", batchv1.SchemeGroupVersion.WithResource("cronjobs")},
	{"PersistentVolumeClaim", v1.SchemeGroupVersion.WithResource("persistentvolumeclaims")},
	podKind,
}

func (u *Uninstaller) checkNamespace(ctx context.Context) error {
	var foreign []string
	for _, k := range userDataKinds {
		list, err := u.metadata.Resource(k.resource).Namespace(apis.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "!" + nodejob.RoleKey})
		if err != nil {
			return unreadable(err)
		}
		for _, object := range list.Items {
			if !isOurs(&object) && object.DeletionTimestamp == nil {
				foreign = append(foreign, k.name+" "+object.Name)
			}
		}
	}
	if len(foreign) > 0 {
		return fmt.Errorf("namespace %s holds what is not Wattpack's: %s; move or delete that first", apis.Namespace, live.Some(foreign))
	}
	return nil
}

func (u *Uninstaller) namespace(ctx context.Context) ([]Change, error) {
	namespace, err := u.client.CoreV1().Namespaces().Get(ctx, apis.Namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []Change{u.deletion(kind{"Namespace", v1.SchemeGroupVersion.WithResource("namespaces")}, namespace)}, nil
}

func (u *Uninstaller) namespaceGone(ctx context.Context) error {
	if left, err := u.namespace(ctx); len(left) == 0 {
		return err
	}
	return fmt.Errorf("namespace %s is still being deleted ('kubectl describe namespace %[1]s' says why)", apis.Namespace)
}
