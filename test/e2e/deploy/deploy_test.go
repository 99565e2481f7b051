// Package deploy takes the built image and the manifests through their whole life on real
// nodes, by typing the commands in the README and the docs.
package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/e2e/owner"
	"github.com/wattpack/wattpack/test/rig"
)

const schedulers = "app.kubernetes.io/name=wattpack-scheduler"

func TestMain(m *testing.M) { rig.Main(m) }

// A user is an owner, with the stages of this package's tests.
type user struct {
	*owner.Owner
	t testing.TB
}

func newUser(t testing.TB) *user { return &user{Owner: owner.New(t), t: t} }

func (u *user) in(t testing.TB) *user { return &user{Owner: u.In(t), t: t} }

func TestLifeOfAnInstall(t *testing.T) {
	newUser(t).inStages(t,
		stage{"install", (*user).install},
		stage{"pods run packed", (*user).checkExample},
		stage{"doctor passes", (*user).verify},
		stage{"record, train and schedule", (*user).scheduleByModel},
		stage{"edit a weight", (*user).editWeight},
		stage{"break an edit", (*user).breakEdit},
		stage{"add a component", (*user).addComponent},
		stage{"upgrade", (*user).upgrade},
		stage{"lose the leader and the API server", (*user).failOver},
		stage{"disable and enable", (*user).disable},
		stage{"uninstall", (*user).uninstall},
	)
}

// A stage starts from what the last one left.
type stage struct {
	name string
	run  func(*user)
}

func (u *user) inStages(t *testing.T, stages ...stage) {
	for _, s := range stages {
		if !t.Run(s.name, func(t *testing.T) { s.run(u.in(t)) }) {
			t.Fatalf("%s\n%s", u.Kubectl("get", "pods", "-A", "-o", "wide"), u.logs())
		}
	}
}

func (u *user) install() {
	u.Follow("README.md", "1. Estimate")
	u.Follow("README.md", "2. Install")
	u.Follow("README.md", "Place a single workload")
	u.WantMention("the namespace", u.Kubectl("get", "namespace", cluster.Namespace, "--show-labels"), "pod-security.kubernetes.io/enforce=restricted")
	if _, err := u.TryKubectl(rig.Input{}, "-n", cluster.Namespace, "run", "root", "--image", rig.Busybox); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		u.t.Errorf("a pod that runs as root was not refused by Pod Security: %v", err)
	}
}

func (u *user) checkExample() {
	u.Kubectl("run", "stock", "--image", rig.Busybox, "--", "sleep", "1000")
	u.Kubectl("rollout", "status", "deployment/web", "--timeout=2m")
	u.Kubectl("wait", "pod/stock", "--for=condition=Ready", "--timeout=2m")
	web := u.pods("default", "app=web")
	for _, pod := range web {
		if pod.Spec.NodeName != web[0].Spec.NodeName {
			u.t.Errorf("%s is on %s, apart from %s on %s", pod.Name, pod.Spec.NodeName, web[0].Name, web[0].Spec.NodeName)
		}
		u.wantScheduledBy(pod.Name, "wattpack")
	}
	u.wantScheduledBy("stock", v1.DefaultSchedulerName)
	u.Kubectl("delete", "pod/stock", "--force")
	u.Kubectl("scale", "deployment/web", "--replicas=0")
}

func (u *user) wantScheduledBy(pod, want string) {
	u.t.Helper()
	// A scheduler that uses the older Events API names itself in Source.
	if event := u.WaitForEvent(pod, "Scheduled"); event.ReportingController != want && event.Source.Component != want {
		u.t.Errorf("%s was scheduled by %s, want %s", pod, event.ReportingController, want)
	}
}

func (u *user) verify() {
	output := u.Follow("docs/start/install.md", "4. Verify")
	// The rig has no power meters, and the README gives only one node a curve.
	u.WantMention("doctor and status", strings.Join(strings.Fields(output), " "),
		"0 failures, 2 warnings", "warning watts", "warning curves", "answers every query", "% node-exporter")
	u.WantMention("the plugin", u.Type("kubectl wattpack wake --help"), "kubectl wattpack wake --all")
	u.wantNoneForbidden()
}

func (u *user) pods(namespace, selector string) []v1.Pod {
	u.t.Helper()
	list, err := u.Client.CoreV1().Pods(namespace).List(u.t.Context(), metav1.ListOptions{LabelSelector: selector})
	u.Must(err)
	return list.Items
}

// logs reads the nodes' files, which unlike kubectl logs hold every restart of a container.
func (u *user) logs() string {
	var all strings.Builder
	for _, node := range u.Rig.Nodes {
		paths, err := filepath.Glob(node.Path("/var/log/pods/" + cluster.Namespace + "_*/*/*.log"))
		u.Must(err)
		for _, path := range paths {
			log, _ := os.ReadFile(path) // The kubelet may have just removed it.
			all.WriteString("== " + path + "\n" + string(log))
		}
	}
	return all.String()
}

func (u *user) wantNoneForbidden() {
	u.t.Helper()
	logs := u.logs()
	u.WantMention("the logs", logs, "/scheduler/", "/controller/", "Configuration loaded")
	for line := range strings.Lines(logs) {
		if strings.Contains(strings.ToLower(line), "forbidden") {
			u.t.Errorf("the roles lack a right: %s", line)
		}
	}
}
