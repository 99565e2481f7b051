package uninstall

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/internal/grid/published"
	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

// preciousKinds are workloads and data, which must not go with our namespace unless they are ours.
var preciousKinds = []kind{
	{"Deployment", appsv1.SchemeGroupVersion.WithResource("deployments")},
	{"StatefulSet", appsv1.SchemeGroupVersion.WithResource("statefulsets")},
	{"CronJob", batchv1.SchemeGroupVersion.WithResource("cronjobs")},
	{"PersistentVolumeClaim", v1.SchemeGroupVersion.WithResource("persistentvolumeclaims")},
	podKind,
}

func (u *Uninstaller) checkNamespace(ctx context.Context) error {
	var foreign []string
	for _, k := range preciousKinds {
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

// Contents are the user's objects that an uninstall deletes.
type Contents struct {
	// ConfigMaps and Scalers name those in Manifest, which kubectl apply restores.
	ConfigMaps []string `json:"configMaps"`
	Scalers    []string `json:"forecastScalers,omitempty"`
	Manifest   []byte   `json:"-"`
	// Secrets are only named, so that no credential lands in a file unasked.
	Secrets []string `json:"secrets"`
	// HelmRelease, if Helm made the install, has its record in the namespace, and goes with it.
	HelmRelease string `json:"helmRelease,omitempty"`
}

// Contents reads what would be lost.
func (u *Uninstaller) Contents(ctx context.Context) (Contents, error) {
	c := Contents{ConfigMaps: []string{}, Secrets: []string{}}
	const theUsers = "metadata.name!=kube-root-ca.crt,metadata.name!=" + apis.PowerReportName + ",metadata.name!=" + sleepers.ConfigMapName +
		",metadata.name!=" + published.Name
	configMaps, err := u.client.CoreV1().ConfigMaps(apis.Namespace).List(ctx, metav1.ListOptions{FieldSelector: theUsers})
	if err != nil {
		return c, unreadable(err)
	}
	for _, m := range configMaps.Items {
		delete(m.Annotations, v1.LastAppliedConfigAnnotation)
		document, err := yaml.Marshal(applyv1.ConfigMap(m.Name, m.Namespace).
			WithLabels(m.Labels).WithAnnotations(m.Annotations).WithData(m.Data).WithBinaryData(m.BinaryData))
		if err != nil {
			return c, err
		}
		c.ConfigMaps, c.Manifest = append(c.ConfigMaps, m.Name), fmt.Appendf(c.Manifest, "---\n%s", document)
	}
	secrets, err := u.metadata.Resource(v1.SchemeGroupVersion.WithResource("secrets")).Namespace(apis.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return c, unreadable(err)
	}
	for _, secret := range secrets.Items {
		if secret.Labels["owner"] == "helm" {
			c.HelmRelease = secret.Labels["name"]
		} else {
			c.Secrets = append(c.Secrets, secret.Name)
		}
	}
	err = u.addScalers(ctx, &c)
	return c, err
}
