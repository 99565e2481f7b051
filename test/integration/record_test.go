package integration

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/record"
	"github.com/wattpack/wattpack/test/cluster"
)

const (
	recordWindow = 2 * time.Second
	recordJob    = "../../examples/inference-job.yaml"
)

type recording struct {
	*standIn
	*record.Recorder
	nodes []*v1.Node
}

// newRecording is of the example Job, 4 times on each of the devices selected.
func newRecording(t *testing.T, selector labels.Set) *recording {
	f := controlPlane.Use(t)
	k := &standIn{t: t, f: f, clock: hastyClock{clocktesting.NewFakeClock(time.Now())}, pods: map[string]*standInPod{}, runs: map[string]int{}}
	r := &recording{standIn: k}
	for _, name := range []string{"nano-1", "nano-2", "xavier-1"} {
		r.nodes = append(r.nodes, cluster.Node(name, "4", "8Gi", cluster.Label("board", name[:len(name)-2])))
	}
	f.AddNodes(r.nodes...)
	config, err := clientcmd.BuildConfigFromFlags("", f.Kubeconfig)
	f.Must(err)
	config.QPS, config.WrapTransport = -1, k.before
	client, err := kubernetes.NewForConfig(config)
	f.Must(err)
	set, err := objects.Read(recordJob, nil)
	f.Must(err)
	settings := apis.DefaultConfiguration().Telemetry
	settings.Window, settings.Timeout = apis.For(recordWindow), apis.For(time.Minute)
	settings.Prometheus.URL = startCannedPrometheus(t, k.prometheus).url
	read := record.ReadFrom(&live.Cluster{Client: client}, r.nodes, settings, k.clock)
	r.Recorder = &record.Recorder{
		Options: record.Options{
			Job: objects.OfType[*batchv1.Job](set)[0], Namespace: "default", Workload: "dense", Out: filepath.Join(t.TempDir(), "samples.csv"),
			Selector: selector.AsSelector(), DeviceLabel: "board", Image: "wattpack", Runs: 4, Levels: 4, MemoryGB: 1, Timeout: time.Hour, Telemetry: settings,
		},
		Client: client, Logs: k.logs, Clock: k.clock, Say: func(line string) { t.Log(line) },
		Read: func(ctx context.Context, node string) (*telemetry.Sample, error) {
			defer k.measured(node)
			return read(ctx, node)
		},
	}
	return r
}

// run also checks that nothing is left behind.
func (r *recording) run(ctx context.Context) (record.Summary, []qps.Sample) {
	r.t.Helper()
	summary, err := r.Record(ctx, r.nodes)
	r.f.Must(err)
	if jobs, pods := recordJobs(r.f), r.f.PodsPerNode(); len(jobs)+len(pods) > 0 {
		r.t.Errorf("%d Jobs are left, and pods on %v", len(jobs), pods)
	}
	samples, err := qps.ReadSamples(r.Out)
	r.f.Must(err)
	return summary, samples
}

func recordJobs(f *cluster.Fixture) []batchv1.Job {
	jobs, err := f.Client.BatchV1().Jobs("default").List(context.Background(), metav1.ListOptions{})
	f.Must(err)
	return jobs.Items
}

// wantGraded expects each device at four even steps from its idle 5% to 75%.
func wantGraded(t *testing.T, samples []qps.Sample, devices ...string) {
	t.Helper()
	loads := map[string][]float64{}
	for _, s := range samples {
		loads[s.Device] = append(loads[s.Device], math.Round(s.Before.CPU))
		if math.Abs(s.QPS-(1000-10*s.Before.CPU)) > 0.01 || math.Abs(s.During.CPU-s.Before.CPU-20) > 0.01 || s.During.Memory > 75.01 {
			t.Errorf("the stand-in did not give %+v", s)
		}
	}
	for _, device := range devices {
		if slices.Sort(loads[device]); !slices.Equal(loads[device], []float64{5, 28, 52, 75}) {
			t.Errorf("%s was recorded at CPU loads %v", device, loads[device])
		}
	}
}

func TestRecordGradesEachDeviceWithSafeJobs(t *testing.T) {
	for allNodes, wantNodes := range map[bool]int{false: 2, true: 3} {
		t.Run("", func(t *testing.T) {
			r := newRecording(t, nil)
			standards, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
			r.f.Must(err)
			used := map[string]bool{}
			r.AllNodes, r.fault = allNodes, func(_ int, p *standInPod) {
				used[p.Spec.NodeName] = true
				verdict := policy.AggregateCheckResults(standards.EvaluatePod(psa.LevelVersion{Level: psa.LevelRestricted, Version: psa.LatestVersion()}, &p.ObjectMeta, &p.Spec))
				if !verdict.Allowed || p.job.Spec.ActiveDeadlineSeconds == nil || p.job.Spec.TTLSecondsAfterFinished == nil {
					t.Errorf("Job %s is not restricted, or would outlive a killed recording: %s", p.Name, verdict.ForbiddenDetail())
				}
				if asked := p.Spec.Containers[0].Resources.Requests.Cpu().AsApproximateFloat64(); p.role == record.RoleLoad && math.Abs(asked-4*p.cpu/100) > 0.01 {
					t.Errorf("a load of %g%% of 4 CPUs requests %g", p.cpu, asked)
				}
			}
			summary, samples := r.run(t.Context())
			if summary.Recorded != 8 || summary.Missing != 0 || len(used) != wantNodes {
				t.Errorf("%+v on nodes %v", summary, used)
			}
			wantGraded(t, samples, "nano", "xavier")
		})
	}
}

func TestRecordResumesAfterAFailureAnInterruptionAndLeftovers(t *testing.T) {
	r := newRecording(t, labels.Set{"board": "nano"})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var leftover batchv1.Job
	r.fault = func(run int, p *standInPod) {
		switch {
		case p.role == record.RoleLoad:
			leftover = p.job
		case run == 2:
			p.end(137, time.Second)
		case run == 4:
			interrupt()
		}
	}
	summary, _ := r.run(ctx)
	if summary.Recorded != 2 || summary.Missing != 2 || len(summary.Failures) != 1 {
		t.Fatalf("%+v", summary)
	}
	wantMention(t, "the failure", summary.Failures[0], "run 2 of 4", "exit status 137")

	leftover.Spec.Selector, leftover.Spec.Template.Labels = nil, leftover.Labels
	leftover.ObjectMeta = metav1.ObjectMeta{Name: "leftover", Labels: leftover.Labels}
	_, err := r.f.Client.BatchV1().Jobs("default").Create(t.Context(), &leftover, metav1.CreateOptions{})
	r.f.Must(err)
	r.sync("")
	summary, samples := r.run(t.Context())
	if summary.Held != 2 || summary.Recorded != 2 || summary.Missing != 0 {
		t.Errorf("on resuming: %+v", summary)
	}
	wantGraded(t, samples, "nano")

	r.Telemetry.Window = apis.For(time.Minute)
	if _, err := r.Record(t.Context(), r.nodes); err == nil || !strings.Contains(err.Error(), "was recorded with") {
		t.Errorf("under another window: %v", err)
	}
}

func TestRecordNamesAFaultAndGivesUpOnlyThatNode(t *testing.T) {
	for want, c := range map[string]struct {
		role  string
		fault func(*standInPod)
	}{
		"too short for a clean reading": {record.RoleWorkload, func(p *standInPod) { p.end(0, time.Second) }},
		"no MLPerf LoadGen summary":     {record.RoleWorkload, func(p *standInPod) { p.log = "done" }},
		"workload failed: OutOfcpu":     {record.RoleWorkload, func(p *standInPod) { p.Status.Phase, p.Status.Reason = v1.PodFailed, "OutOfcpu" }},
		"the limit is 80%":              {record.RoleLoad, func(p *standInPod) { p.cpu = 85 }},
		"--image is wattpack": {record.RoleLoad, func(p *standInPod) {
			*p.state() = v1.ContainerState{Waiting: &v1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
		}},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRecording(t, nil)
			r.fault = func(_ int, p *standInPod) {
				if p.role == c.role && p.Spec.NodeName == "nano-1" {
					c.fault(p)
				}
			}
			summary, samples := r.run(t.Context())
			if summary.Missing != 4 || len(summary.Failures) != 3 {
				t.Fatalf("%+v", summary)
			}
			wantMention(t, "the failure", summary.Failures[0], "nano-1", want)
			wantGraded(t, samples, "xavier")
		})
	}
}

func TestRecordCommandRemovesItsJobsOnASignal(t *testing.T) {
	r := newRecording(t, nil)
	config := cliFile(t, r.f, cluster.TelemetryConfig(r.Telemetry.Prometheus.URL, time.Minute))
	process := r.f.Run(cluster.Command{Path: r.f.Program("wattpack"), Args: []string{
		"--kubeconfig", r.f.Kubeconfig, "qps", "record", "-f", recordJob, "--workload", "dense", "--out", r.Out, "--device-label", "board", "--wattpack-config", config}})
	r.f.Eventually("a load generator for each device", func() bool { return len(recordJobs(r.f)) == 2 || process.Exited() })
	process.Stop()
	if status, err := process.ExitCode(t.Context()); status != 1 || err != nil || len(recordJobs(r.f)) > 0 {
		t.Errorf("exit status %d, error %v, and %d Jobs left", status, err, len(recordJobs(r.f)))
	}
	wantMention(t, "record", process.Log(), "24 to record on nano-1", "Estimated duration: 4m27s", "Still missing: 48") // 3 + 24 × (2×3 + 5) s
}
