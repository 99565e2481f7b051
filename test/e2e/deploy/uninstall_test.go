package deploy

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps/record"
)

func (u *user) uninstall() {
	u.killRecording()
	// The rig has no watts to learn from.
	u.Kubectl("annotate", "--overwrite", "node", "node-1", apis.LearnedPowerCurveKey+"=40,90")
	u.WantMention("a refusal", u.Type(`! echo n | script -qec "wattpack uninstall" /dev/null`), "[y/N]", "nothing was changed")
	edited := u.Configuration()
	u.WantMention("the traces", fmt.Sprint(u.traces()), "ClusterRole /wattpack-scheduler", "Node /node-1", "Job default/wattpack-qps-")

	output := u.Follow("docs/guides/uninstall.md", "Remove everything")
	if left := u.traces(); len(left) > 0 {
		u.t.Errorf("left behind: %v", left)
	}
	u.WantMention("node-2", u.Kubectl("get", "node", "node-2", "-o", "jsonpath={.metadata.annotations}"), `"wattpack.io/power-curve":"50,60"`)
	u.WantMention("a second run", u.Type("wattpack uninstall --yes"), "Nothing was removed")

	_, fix, _ := strings.Cut(output, "Deployment default/web names wattpack. Fix:\n")
	fix, _, _ = strings.Cut(fix, "\n")
	u.Type(fix)
	u.Kubectl("scale", "deployment/web", "--replicas=1")
	u.Kubectl("rollout", "status", "deployment/web", "--timeout=2m")

	u.Type("microk8s kubectl apply -k manifests && microk8s kubectl apply -f wattpack-backup-*.yaml")
	if restored := u.Configuration(); fmt.Sprint(restored) != fmt.Sprint(edited) {
		u.t.Errorf("the backup restores:\n%s", restored)
	}
	u.Kubectl("-n", apis.Namespace, "get", "configmap", apis.ModelConfigMapName)
	u.WantMention("a consent", u.Type(`echo y | script -qec "wattpack uninstall" /dev/null`), "[y/N]", "DONE")
}

func (u *user) killRecording() {
	recording := u.Shell(u.t.Context(), "exec wattpack qps record -f job.yaml --workload dense --out killed.csv --memory-gb 1")
	u.Must(recording.Start())
	u.Eventually("the recording to start a pod", func() bool { return len(u.pods("default", record.RoleKey)) > 0 })
	u.Must(recording.Process.Kill())
	_ = recording.Wait() // It reports the kill.
}

// traces searches the metadata of every object of every kind for our name. Events expire by themselves.
func (u *user) traces() (found []string) {
	kinds := slices.DeleteFunc(strings.Fields(u.Kubectl("api-resources", "--verbs=list", "-o", "name")), func(kind string) bool {
		return strings.HasPrefix(kind, "events") || kind == "componentstatuses"
	})
	var all metav1.PartialObjectMetadataList
	u.Must(json.Unmarshal([]byte(u.Kubectl("get", strings.Join(kinds, ","), "-A", "-o", "json")), &all))
	for _, object := range all.Items {
		delete(object.Annotations, apis.PowerCurveKey)
		delete(object.Annotations, v1.LastAppliedConfigAnnotation)
		if strings.Contains(fmt.Sprint(object.Name, object.Namespace, object.Labels, object.Annotations, object.Finalizers), "wattpack") {
			found = append(found, object.Kind+" "+object.Namespace+"/"+object.Name)
		}
	}
	return found
}
