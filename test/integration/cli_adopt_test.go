package integration

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/adopt"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/test/cluster"
)

type adoptResult struct {
	Namespaces []struct {
		Profile   string
		Workloads []adopt.Workload
	}
	Needs []adopt.Need
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// guidesShop is the namespace of docs/start/adopt.md. Its questions are about cache and mailer.
func guidesShop(t *testing.T) *tenant {
	shop := newTenant(t, threeRacks(t), "shop")
	shop.deployment("api", probed, replicated(2))
	shop.deployment("cache", probed, withEmptyDir("redis"))
	shop.deployment("frontend", probed)
	shop.deployment("mailer")
	shop.localClaim("orders")
	shop.statefulSet("db", probed, withClaim("orders"))
	return shop
}

func TestAdoptPrintsWhatTheGuideShows(t *testing.T) {
	shop := guidesShop(t)
	guide, err := os.ReadFile("../../docs/start/adopt.md")
	shop.Must(err)
	output := shop.adopt(0, "y\ny\n", "shop")
	for paragraph := range strings.SplitSeq(output, "\n\n") {
		if !strings.Contains(string(guide), paragraph) {
			t.Fatalf("docs/start/adopt.md lacks\n%s\n\nof\n%s", paragraph, output)
		}
	}
}

func TestAdoptJudgesEveryShapeOfWorkload(t *testing.T) {
	n := newTenant(t, threeRacks(t), "shapes")
	onTemplate := func(key, value string) trait {
		return func(d *appsv1.Deployment) { metav1.SetMetaDataAnnotation(&d.Spec.Template.ObjectMeta, key, value) }
	}
	apart := func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: v1.LabelHostname, WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: d.Spec.Selector,
		}}
	}
	want := map[string]string{}
	deploy := func(name, verdict string, traits ...trait) *appsv1.ReplicaSet {
		want["Deployment/"+name] = verdict
		return n.deployment(name, traits...)
	}
	deploy("web", "Overlap", probed)
	deploy("pair", "Evict shares", replicated(2))
	deploy("spread", "Evict", replicated(2), apart)
	deploy("unprobed", "Never Needed [a gap in service (it has no readiness probe)]")
	deploy("recreate", "Never Needed [a gap in service (its strategy allows no second pod)]", probed, recreated)
	deploy("scratch", "Never Needed [the data in emptyDir a the data in emptyDir b]", probed, withEmptyDir("a"), withEmptyDir("b"))
	deploy("claim", "Never Needed [a gap in service (only one node can mount its claim disk)]", probed, withClaim("disk"))
	deploy("off", "Overlap", probed, replicated(0))
	deploy("off-unprobed", "Never Needed [a gap in service (it has no readiness probe)]", replicated(0))
	deploy("safe", "Overlap Given [the data in emptyDir a]", probed, withEmptyDir("a"), onTemplate(apis.SafeToEvictKey, "true"))
	deploy("unwilling", "Never Refused [the data in emptyDir a]", probed, withEmptyDir("a"), onTemplate(apis.MayDisruptKey, "false"))
	deploy("protected", "Never: it is protected by karpenter.sh/do-not-disrupt", probed, onTemplate("karpenter.sh/do-not-disrupt", "true"))
	deploy("host", "Never: local data in a hostPath", replicated(2), withHostPath)
	deploy("selective", "Never: it selects only node rack-2", probed, func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.NodeSelector = map[string]string{v1.LabelHostname: "rack-2"}
	})
	deploy("budgeted", "Overlap", probed)
	n.budget("budgeted", "budgeted", 1)
	deploy("strict", "Never: its PodDisruptionBudget wants every replica available", replicated(2))
	n.budget("strict", "strict", 2)
	deploy("twice", "Never: no pod under two PodDisruptionBudgets can be evicted", replicated(3))
	n.budget("one", "twice", 1)
	n.budget("two", "twice", 1)
	// A service mesh gives a pod a volume that its template lacks.
	meshed := deploy("meshed", "Never Needed [the data in emptyDir proxy] shares", replicated(2))
	n.pods("meshed-injected", stockDeployment("meshed", withEmptyDir("proxy")).Spec, ownedBy("ReplicaSet", meshed))

	n.statefulSet("db", probed)
	want["StatefulSet/db"] = "Never Needed [a gap in service (it is not a Deployment's)]"
	n.pods("bare", stockDeployment("bare").Spec)
	want["Pod/bare-0"] = "Never: a bare pod"
	n.addDaemonSetAndCronJob()
	want["DaemonSet/logs"] = "WithNode"
	want["CronJob/backup"] = "Never: a Job runs to its end"

	before := n.namespace().ResourceVersion
	result, _ := decodeCLI[adoptResult](t, n.Fixture, "adopt", "shapes", "--dry-run")
	for _, w := range result.Namespaces[0].Workloads {
		if got := describeVerdict(w); got != want[w.Name] {
			t.Errorf("%s: got %q, want %q", w.Name, got, want[w.Name])
		}
		delete(want, w.Name)
	}
	if len(want) > 0 || n.namespace().ResourceVersion != before {
		t.Errorf("left out %v, or the dry run wrote", want)
	}
	t.Log("\n" + n.adopt(0, "", "shapes", "--dry-run"))
}

func (n *tenant) addDaemonSetAndCronJob() {
	d := stockDeployment("logs", withHostPath)
	_, err := n.Client.AppsV1().DaemonSets(n.name).Create(n.t.Context(),
		&appsv1.DaemonSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template}}, metav1.CreateOptions{})
	n.Must(err)
	backup := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Name: "backup"}, Spec: batchv1.CronJobSpec{Schedule: "@daily"}}
	backup.Spec.JobTemplate.Spec.Template = d.Spec.Template
	backup.Spec.JobTemplate.Spec.Template.Spec.RestartPolicy = v1.RestartPolicyNever
	_, err = n.Client.BatchV1().CronJobs(n.name).Create(n.t.Context(), backup, metav1.CreateOptions{})
	n.Must(err)
}

func describeVerdict(w adopt.Workload) string {
	text := string(w.Way)
	if w.Consent != "" {
		text += fmt.Sprint(" ", w.Consent, " ", w.Costs)
	} else {
		for _, pin := range w.Pins {
			text += ": " + pin.Cause
		}
	}
	if w.MayShareNode {
		text += " shares"
	}
	return text
}

func TestAdoptAsksOnceAndRecordsInOneWrite(t *testing.T) {
	shop := guidesShop(t)
	before := shop.namespace().ResourceVersion
	wantMention(t, "one answer of two", shop.adopt(2, "y\n", "shop"), "nothing was changed", "--keep-rest", "--may-disrupt Deployment/mailer")
	wantMention(t, "a slip", shop.adopt(1, "y\nmaybe\n", "shop"), `"maybe" is neither y nor n; nothing was changed`)
	if shop.namespace().ResourceVersion != before {
		t.Fatal("the namespace was changed")
	}

	changes, err := shop.Client.CoreV1().Namespaces().Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=shop", ResourceVersion: before})
	shop.Must(err)
	defer changes.Stop()
	shop.adopt(0, "Yes\r\nn", "shop", "--profile", "wattpack-classic")
	shop.wantRecorded("true", `{"Deployment/cache":true,"Deployment/mailer":false}`, "wattpack-classic")
	if first := (<-changes.ResultChan()).Object.(*v1.Namespace); first.ResourceVersion != shop.namespace().ResourceVersion {
		t.Errorf("there was more than one write, the first of %v", first.ObjectMeta)
	}

	wantMention(t, "a second run", shop.adopt(0, "", "shop", "--may-disrupt-all"), "no: kept", "wattpack adopt shop --may-disrupt Deployment/mailer")
	shop.deployment("newcomer")
	wantMention(t, "a third", shop.adopt(0, "y\n", "shop"), "Deployment/newcomer in shop", "(1 of 1)")
	shop.adopt(0, "", "shop", "--may-disrupt", "DEPLOY/Mailer")
	shop.wantRecorded("true", `{"Deployment/cache":true,"Deployment/mailer":true,"Deployment/newcomer":true}`, "wattpack-classic")
}

func TestAdoptTakesAnswersFromFlags(t *testing.T) {
	shop := guidesShop(t)
	system := newTenant(t, shop.Fixture, "kube-system")
	system.deployment("cache", withEmptyDir("tmp"))
	system.statefulSet("dns")
	both := func(status int, args ...string) string {
		return shop.adopt(status, "", append([]string{"shop", "kube-system", "shop"}, args...)...)
	}
	wantMention(t, "no flags", both(2), "for want of 4 answers", "--may-disrupt kube-system/StatefulSet/dns")
	wantMention(t, "a namesake", both(1, "--may-disrupt=deployments.apps/cache"), "is in both shop and kube-system", "shop/Deployment/cache")
	shop.wantRecorded("", "", "")

	output := both(0, "--may-disrupt=shop/deploy/cache", "--may-disrupt=sts/dns", "--keep-rest", "--profile=wattpack")
	wantMention(t, "the output", output, "Namespace kube-system: its pods may be moved, and keep their scheduler")
	shop.wantRecorded("true", `{"Deployment/cache":true,"Deployment/mailer":false}`, "wattpack")
	system.wantRecorded("true", `{"Deployment/cache":false,"StatefulSet/dns":true}`, "")

	both(0, "--undo")
	both(0, "--may-disrupt-all")
	shop.wantRecorded("true", `{"Deployment/cache":true,"Deployment/mailer":true}`, "")
}

func TestUndoTakesBackOnlyWhatAdoptWrote(t *testing.T) {
	shop := guidesShop(t)
	shop.patch(`{"annotations":{"wattpack.io/profile":"wattpack-classic"}}`)
	shop.adopt(0, "", "shop", "--keep-rest")
	wantMention(t, "a dry run", shop.adopt(0, "", "shop", "--undo", "--dry-run"), "would remove wattpack.io/adopt, wattpack.io/consent.")
	shop.wantRecorded("true", `{"Deployment/cache":false,"Deployment/mailer":false}`, "wattpack-classic")
	shop.adopt(0, "", "shop", "--undo")
	shop.wantRecorded("", "", "wattpack-classic")
	wantMention(t, "a second undo", shop.adopt(0, "", "shop", "--undo"), "nothing of this command's")

	shop.patch(`{"labels":{"wattpack.io/adopt":"true"}}`)
	shop.adopt(0, "", "shop", "--may-disrupt-all")
	wantMention(t, "an undo under a label set by hand", shop.adopt(0, "", "shop", "--undo"), "kubectl label namespace shop wattpack.io/adopt-")
	shop.wantRecorded("true", "", "wattpack-classic")
}

func TestAdoptRefusesMistakesAndChangesNothing(t *testing.T) {
	shop := guidesShop(t)
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"", 2, "name the namespaces"},
		{"shop wattpack-system", 1, "Wattpack's own namespace"},
		{"wattpack-agent", 1, "Wattpack's own namespace"},
		{"shop shopp", 1, `there is no namespace "shopp"`},
		{"shop --keep-rest --may-disrupt deploy/mialer", 1, "there is no Deployment/mialer in shop; did you mean Deployment/mailer?"},
		{"shop --may-disrupt mailer", 2, "is not KIND/NAME"},
		{"shop --may-disrupt cronjob/backup", 2, "is not a Deployment"},
		{"shop --may-disrupt lab/deploy/mailer", 1, "not in a namespace that you are adopting"},
		{"shop --keep-rest --profile frugal", 1, `there is no profile "frugal"`},
		{"kube-system --profile wattpack", 2, "only moved"},
		{"shop --keep-rest --may-disrupt-all", 2, "keep-rest"},
		{"shop --undo --keep-rest", 2, "undo"},
	} {
		wantMention(t, c.args, shop.adopt(c.status, "", strings.Fields(c.args)...), c.want)
	}
	shop.wantRecorded("", "", "")

	shop.patch(`{"annotations":{"wattpack.io/consent":"yes"}}`)
	wantMention(t, "a broken record", shop.adopt(1, "", "shop", "--keep-rest"), "cannot be read", "kubectl annotate namespace shop wattpack.io/consent-")
}

func TestAdoptSaysWhatElseANodeNeedsToSleep(t *testing.T) {
	f := controlPlane.Use(t)
	shop := newTenant(t, f, "shop")
	f.AddNodes(cluster.Node("rack-1", "4", "8Gi", cluster.Label("node-role.kubernetes.io/control-plane", "")))
	wantMention(t, "no worker", shop.adopt(0, "", "shop"), "It has no workloads yet", "microk8s join --worker", "power.mode is Observe")

	f.AddNodes(cluster.Node("rack-2", "4", "8Gi", cluster.Label(apis.MaySleepKey, "true")))
	newTenant(t, f, "kube-system").deployment("coredns", probed)
	wantMention(t, "no drivers", oneLine(shop.adopt(0, "", "shop")), "rack-2: it has no drivers", "Fix: wattpack adopt kube-system")

	configMaps := f.Client.CoreV1().ConfigMaps(apis.Namespace)
	config, err := configMaps.Get(t.Context(), apis.ConfigMapName, metav1.GetOptions{})
	f.Must(err)
	config.ResourceVersion = ""
	active := config.DeepCopy()
	active.Data[apis.WattpackFile] = `{apiVersion: config.wattpack.io/v1alpha1, kind: WattpackConfiguration, power: {mode: Active,
 nodes: [{name: rack-2, powerOff: {agent: {}}, powerOn: {wakeOnLAN: {mac: "02:00:00:ab:cd:ef", subnet: 192.0.2.0/24}}}]}}`
	_, err = configMaps.Update(t.Context(), active, metav1.UpdateOptions{})
	f.Must(err)
	defer func() {
		_, err := configMaps.Update(t.Context(), config, metav1.UpdateOptions{})
		f.Must(err)
	}()
	if result, _ := decodeCLI[adoptResult](t, f, "adopt", "shop", "kube-system"); len(result.Needs) > 0 {
		t.Errorf("with all set up it still wants %v", result.Needs)
	}
}

func TestStatusListsEveryPodThatPinsANodeUntilItIsAdopted(t *testing.T) {
	shop := guidesShop(t)
	r := &room{Fixture: shop.Fixture, t: t}
	r.patchNode("rack-2", `{"metadata":{"labels":{"wattpack.io/may-sleep":"true"}}}`)
	r.control(r.config(apis.Active, ""))
	r.awaitReport("another scheduler's")
	wantMention(t, "status", r.command("status"), "Fix: wattpack adopt shop", "local data in an emptyDir: shop/cache-5d9c7-0",
		"its claim orders lives on node rack-2: shop/db-0",
		"another scheduler's: shop/api-5d9c7-0, shop/api-5d9c7-1, shop/cache-5d9c7-0, shop/db-0, shop/frontend-5d9c7-0, shop/mailer-5d9c7-0")

	// The controller reads the answers as the command meant them.
	shop.adopt(0, "", "shop", "--may-disrupt=deploy/cache", "--keep-rest")
	r.Eventually("only the kept pods to pin the node", func() bool {
		status, _ := decodeCLI[live.Status](t, shop.Fixture, "status")
		var pinning []string
		for _, b := range status.Power.Blockers["rack-2"] {
			if b.Reason == guard.PinnedPod {
				pinning = append(pinning, b.Object)
			}
		}
		slices.Sort(pinning)
		return slices.Equal(slices.Compact(pinning), []string{"Pod shop/db-0", "Pod shop/mailer-5d9c7-0"})
	})
}
