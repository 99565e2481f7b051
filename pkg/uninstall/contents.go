package uninstall

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/internal/grid/published"
	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/pkg/apis"
)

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
		c.ConfigMaps = append(c.ConfigMaps, m.Name)
		c.Manifest = fmt.Appendf(c.Manifest, "---\n%s", document)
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
