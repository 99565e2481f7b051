package doctor

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

const (
	helmUpgrade = "in Wattpack's repository, run 'helm upgrade --install wattpack charts/wattpack -n " + apis.Namespace + " --reset-then-reuse-values'"
	// helmReinstall keeps the configuration that helm uninstall left, which a plain install would replace.
	helmReinstall = "in Wattpack's repository, run 'helm install wattpack charts/wattpack -n " + apis.Namespace +
		" --set existingConfigMap=" + apis.ConfigMapName + "', with your components; that keeps your configuration"
	// reinstall is for a configuration that Helm does not hold, which either way of installing may have left.
	reinstall = "run 'microk8s enable wattpack' or, without the addon, " + helmReinstall
	helmEdit  = "correct config or schedulerConfig in Helm's values or, under existingConfigMap, run '" + live.EditConfig + "'"
)

func isManagedByHelm(object metav1.Object) bool {
	return object.GetAnnotations()["meta.helm.sh/release-name"] != ""
}

// giveHelmFixes replaces the fixes that would go behind Helm's back, and so be undone by its next upgrade.
func (r *Report) giveHelmFixes() {
	edit := live.File{Origin: live.Installed}.Remedy()
	forHelm := strings.NewReplacer(applyBase, helmUpgrade, applyAll, helmUpgrade, edit, helmEdit)
	for i, finding := range r.Findings {
		r.Findings[i].Fix = forHelm.Replace(finding.Fix)
	}
}
