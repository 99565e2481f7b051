package deploy

import (
	"fmt"

	"github.com/wattpack/wattpack/pkg/apis"
)

func (u *user) addComponent() {
	u.WantMention("a second enable", u.Type("microk8s enable wattpack --autoscaling"), "already enabled")
	u.Follow("docs/start/install.md", "Add a component")
	u.Kubectl("apply", "--dry-run=server", "-f", "examples/forecast-scaler.yaml")
}

// The component's right is what shows it, since its definition outlasts it.
func (u *user) wantComponentKept() {
	u.t.Helper()
	u.Kubectl("auth", "can-i", "list", "forecastscalers", "--as", "system:serviceaccount:"+apis.Namespace+":wattpack-controller")
}

func (u *user) disable() {
	edited := fmt.Sprint(u.Configuration())
	u.Type("microk8s disable wattpack")
	if left := u.Kubectl("-n", apis.Namespace, "get", "deployments", "-o", "name"); left != "" {
		u.t.Errorf("disabling left %s", left)
	}
	u.Type("microk8s enable wattpack")
	if now := fmt.Sprint(u.Configuration()); now != edited {
		u.t.Errorf("the configuration became:\n%s", now)
	}
}
