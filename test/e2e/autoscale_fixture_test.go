package e2e

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/promtest"
)

// podSuffix is what Kubernetes might add to a Deployment's name.
const podSuffix = "-7d9f8b6c54-x2k9p"

// scaling is a cluster with the autoscaling component.
type scaling struct {
	*cluster.Fixture
	t   testing.TB
	api client.Client
}

func installAutoscaling(t testing.TB, c *cluster.Cluster) scaling {
	s := scaling{Fixture: c.Use(t), t: t}
	objects, err := cluster.Render("../../manifests/components/autoscaling")
	s.Must(err)
	s.Must(s.Apply(t.Context(), objects...))
	scheme, config := runtime.NewScheme(), rest.CopyConfig(s.Config)
	v1alpha1.AddToScheme(scheme)
	config.ContentType, config.WarningHandler = runtime.ContentTypeJSON, rest.WarningLogger{}
	api, err := client.New(config, client.Options{Scheme: scheme})
	s.Must(err)
	s.api = client.NewNamespacedClient(api, metav1.NamespaceDefault)
	s.Eventually("ForecastScalers to be served", func() bool { return api.List(t.Context(), &v1alpha1.ForecastScalerList{}) == nil })
	return s
}

func (s scaling) in(t testing.TB) scaling { return scaling{s.In(t), t, s.api} }

func autoscalingConfig(prometheus, window, autoscaling string) []byte {
	return fmt.Appendf(nil, "apiVersion: config.wattpack.io/v1alpha1\nkind: WattpackConfiguration\n"+
		"telemetry: {window: %s, prometheus: {url: %q}}\nautoscaling: {%s}", window, prometheus, autoscaling)
}

func (s scaling) run(config []byte) *cluster.Controller {
	return s.RunController(cluster.ControllerOptions{Config: config, Flags: []string{"--autoscale"}})
}

// deploy creates a Deployment and, as there is no controller manager, one of its pods.
func (s scaling) deploy(name string, replicas int32, cpu string) {
	s.t.Helper()
	pod := s.Create(cluster.Pod(name+podSuffix, v1.DefaultSchedulerName, cpu, "1Mi", cluster.Label("app", name)))
	_, err := s.Client.AppsV1().Deployments(pod.Namespace).Create(s.t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
		},
	}, metav1.CreateOptions{})
	s.Must(err)
}

func (s scaling) replicas(name string) int32 {
	s.t.Helper()
	scale, err := s.Client.AppsV1().Deployments(metav1.NamespaceDefault).GetScale(s.t.Context(), name, metav1.GetOptions{})
	s.Must(err)
	return scale.Spec.Replicas
}

// addScaler creates one for the Deployment of the same name, with at most 20 replicas, unless spec says otherwise.
func (s scaling) addScaler(name string, spec v1alpha1.ForecastScalerSpec) {
	s.t.Helper()
	if spec.ScaleTargetRef.Kind == "" {
		spec.ScaleTargetRef = v1alpha1.Target{Kind: "Deployment", Name: name}
	}
	if spec.MaxReplicas == 0 {
		spec.MaxReplicas = 20
	}
	s.Must(s.api.Create(s.t.Context(), &v1alpha1.ForecastScaler{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}))
}

// await returns a scaler's status once a condition has a reason.
func (s scaling) await(name, condition, reason string) v1alpha1.ForecastScalerStatus {
	s.t.Helper()
	var object v1alpha1.ForecastScaler
	defer func() {
		if s.t.Failed() {
			s.t.Logf("%s has %+v", name, object.Status)
		}
	}()
	s.Eventually(fmt.Sprintf("%s to give %s for %s", name, reason, condition), func() bool {
		s.Must(s.api.Get(s.t.Context(), client.ObjectKey{Name: name}, &object))
		c := meta.FindStatusCondition(object.Status.Conditions, condition)
		return c != nil && c.Reason == reason
	})
	return object.Status
}

func cpuSeries(namespace, pod, container string) string {
	return fmt.Sprintf("container_cpu_usage_seconds_total{namespace=%q,pod=%q,container=%q}", namespace, pod, container)
}

// backfillWaves returns a Prometheus database in which each Deployment's load swings between
// 2 and 6 cores, with noise. It is scraped once a step, from some steps before now to some after.
func backfillWaves(t testing.TB, names []string, step time.Duration, before, after int) string {
	t.Helper()
	var text strings.Builder
	for n, name := range names {
		writeWave(&text, name, uint64(n), time.Now().Add(-time.Duration(before)*step), step, before+after)
	}
	return promtest.Backfill(t, text.String())
}

func writeWave(w io.Writer, name string, seed uint64, start time.Time, step time.Duration, steps int) {
	const traefik = `traefik_service_request_duration_seconds_%s{service="default-%s-80@kubernetes"}`
	series := [3]string{cpuSeries("default", name+podSuffix, "main"), fmt.Sprintf(traefik, "count", name), fmt.Sprintf(traefik, "sum", name)}
	random := rand.New(rand.NewPCG(seed, 1))
	noisy := func(v, share float64) float64 { return v * (1 + share*random.NormFloat64()) }
	var totals [3]float64
	for i := range steps {
		cores := noisy(4+2*math.Sin(float64(i)/4), 0.01)
		requests := noisy(100*cores, 0.1)
		for j, perSecond := range [3]float64{cores, requests, requests * noisy(0.02*cores, 0.1)} {
			totals[j] += perSecond * step.Seconds()
			fmt.Fprintf(w, "%s %f %d\n", series[j], totals[j], start.Add(time.Duration(i)*step).Unix())
		}
	}
}
