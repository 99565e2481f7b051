package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	testcluster "github.com/wattpack/wattpack/test/cluster"
)

// This file runs the built programs, and a released kube-scheduler, against a real API server.

const (
	liveRelease = "1.34.3"
	liveNodes   = 300
	livePods    = 5000
	liveBurst   = 1000
)

// A liveRun is a control plane with running pods, and the tables that are filled on it.
type liveRun struct {
	*testcluster.Cluster
	// bin holds the release's programs.
	bin           string
	speed, memory *table
	// stockRate is the stock scheduler's pods a second.
	stockRate float64
}

// runLive measures the schedulers' speed, and each program's memory.
func runLive(ctx context.Context, _ options) (tables []*table, err error) {
	tools := cmp.Or(os.Getenv("WATTPACK_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "wattpack"))
	r := &liveRun{
		bin:    filepath.Join(tools, "kubernetes-"+liveRelease, "bin"),
		speed:  newTable("live", "Program", "Pods/s", "÷ stock", "Pods per CPU-second"),
		memory: newTable("memory", "Program", "Resident MB", "Heap goal, MB"),
	}
	etcd, noEtcd := exec.LookPath("etcd")
	apiServer, noAPIServer := exec.LookPath(filepath.Join(r.bin, "kube-apiserver"))
	if err := cmp.Or(noEtcd, noAPIServer); err != nil {
		return nil, fmt.Errorf("%w: %w; run hack/install-tools.sh servers kubernetes-%s", errAbsent, err, liveRelease)
	}
	log.Printf("Filling a cluster with %d pods...", livePods)
	if r.Cluster, err = testcluster.Start(ctx, testcluster.External(etcd, apiServer)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Stop()) }()
	for _, step := range []func(context.Context) error{r.Install, r.fill, r.measureStock, r.measureWattpack} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return []*table{r.speed, r.memory}, nil
}

func (r *liveRun) measureStock(ctx context.Context) error {
	dir, err := os.MkdirTemp(filepath.Dir(r.Kubeconfig), "stock-")
	if err != nil {
		return err
	}
	process, metrics, err := r.startStock(ctx, dir)
	if err != nil {
		return err
	}
	defer process.Stop()
	if err := r.timeBurst(ctx, "kube-scheduler", stockUnspread, metrics); err != nil {
		return err
	}
	if err := r.removeBurst(ctx); err != nil {
		return err
	}
	return r.addMemory(ctx, "kube-scheduler", metrics)
}

// measureWattpack starts the controller after the burst, so that both schedulers have the cores to themselves.
func (r *liveRun) measureWattpack(ctx context.Context) error {
	schedulerPath, noScheduler := testcluster.Program(testcluster.SchedulerName)
	controllerPath, noController := testcluster.Program(testcluster.ControllerName)
	if err := errors.Join(noScheduler, noController); err != nil {
		return err
	}
	scheduler, err := r.StartScheduler(ctx, schedulerPath, testcluster.SchedulerOptions{Flags: []string{"--leader-elect=false"}})
	if err != nil {
		return err
	}
	defer scheduler.Stop()
	if err := scheduler.WaitReady(ctx); err != nil {
		return fmt.Errorf("%w\n%s", err, scheduler.Log())
	}
	metrics := func(ctx context.Context) (string, error) { return scheduler.Get(ctx, "/metrics") }
	if err := r.timeBurst(ctx, testcluster.SchedulerName, wattpack, metrics); err != nil {
		return err
	}

	controller, err := r.StartController(ctx, controllerPath, testcluster.ControllerOptions{})
	if err != nil {
		return err
	}
	defer controller.Stop()
	if err := testcluster.Wait(ctx, "the first power report", r.hasPowerReport); err != nil {
		return fmt.Errorf("%w\n%s", err, controller.Log())
	}
	if err := r.removeBurst(ctx); err != nil {
		return err
	}
	return errors.Join(r.addMemory(ctx, testcluster.SchedulerName, metrics), r.addMemory(ctx, testcluster.ControllerName, controller.Metrics))
}

func (r *liveRun) hasPowerReport(ctx context.Context) (bool, error) {
	_, err := r.Client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.PowerReportName, metav1.GetOptions{})
	return err == nil, nil
}

// timeBurst times new pods from the first one's creation to the last one's binding. The stock scheduler goes first.
func (r *liveRun) timeBurst(ctx context.Context, program, profile string, metrics scrape) error {
	log.Printf("Timing %s...", program)
	before, err := metrics.consumption(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := r.placeBurst(ctx, profile); err != nil {
		return err
	}
	rate := liveBurst / time.Since(start).Seconds()
	after, err := metrics.consumption(ctx)
	if err != nil {
		return err
	}
	if profile != wattpack {
		r.stockRate = rate
	}
	r.speed.add(code(program), cell("%.0f", rate), cell("%.2f", rate/r.stockRate), cell("%.0f", liveBurst/(after.cpuSeconds-before.cpuSeconds)))
	return nil
}

func (r *liveRun) addMemory(ctx context.Context, program string, metrics scrape) error {
	used, err := metrics.consumption(ctx)
	if err == nil {
		r.memory.add(code(program), cell("%.0f", used.residentBytes/1e6), cell("%.0f", used.heapGoalBytes/1e6))
	}
	return err
}
