// Command demo places one workload on a small mixed fleet twice, with the stock scheduler's
// plugins and with Wattpack's, and prints both placements with their modelled watts.
// The API server, etcd and the scheduler are real; the nodes exist only as objects.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/cluster/embedded"
)

const (
	stockProfile    = "stock"
	wattpackProfile = "wattpack"
)

func main() {
	keep := flag.Bool("keep", false, "leave the cluster running for kubectl until interrupted")
	scheduler := flag.String("scheduler", "bin/wattpack-scheduler", "the scheduler program to run")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*scheduler, *keep); err != nil {
		log.Fatal("demo: ", err)
	}
}

func run(program string, keep bool) (err error) {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%w; run \"make demo\", which builds it", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	log.Print("Starting etcd, kube-apiserver and wattpack-scheduler on loopback...")
	// The API server exits the whole process if stopped while it starts, so let it finish.
	c, err := cluster.Start(context.WithoutCancel(ctx), embedded.Run)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	scheduler, err := deploy(ctx, c, program)
	if err != nil {
		return err
	}
	defer scheduler.Stop()
	if err := scheduler.WaitReady(ctx); err != nil {
		return fmt.Errorf("%w\n%s", err, scheduler.Log())
	}

	stock, err := placeWorkload(ctx, c, stockProfile)
	if err != nil {
		return err
	}
	ours, err := placeWorkload(ctx, c, wattpackProfile)
	if err != nil {
		return err
	}
	fmt.Print(report(stock, ours))

	if keep {
		fmt.Printf("\nThe cluster stays up until you press Ctrl-C. In another terminal:\n\n"+
			"  export KUBECONFIG=%s\n  kubectl get pods -o wide\n\nEdits of %s take effect at once.\n", c.Kubeconfig, scheduler.ConfigFile)
		<-ctx.Done()
	}
	return nil
}

// deploy registers the fleet and starts the scheduler under its shipped roles.
func deploy(ctx context.Context, c *cluster.Cluster, program string) (*cluster.Scheduler, error) {
	if err := c.Install(ctx); err != nil {
		return nil, err
	}
	for _, s := range fleet {
		if err := c.AddNodes(ctx, s.node()); err != nil {
			return nil, err
		}
	}
	config, err := cluster.EditedConfig(func(config *configv1.KubeSchedulerConfiguration) {
		// A profile that lists no plugins gets upstream's defaults.
		config.Profiles = append(config.Profiles, configv1.KubeSchedulerProfile{SchedulerName: new(stockProfile)})
	})
	if err != nil {
		return nil, err
	}
	return c.StartScheduler(ctx, program, cluster.SchedulerOptions{Config: config})
}

// placeWorkload empties the fleet and has one profile place every pod.
func placeWorkload(ctx context.Context, c *cluster.Cluster, profile string) (placement, error) {
	if err := c.DeletePods(ctx); err != nil {
		return nil, err
	}
	placed := placement{}
	for _, pod := range workload(profile) {
		node, err := c.Place(ctx, pod)
		if err != nil {
			return nil, err
		}
		placed[node] = placed[node].plus(usage{pods: 1, cpus: pod.Spec.Containers[0].Resources.Requests.Cpu().AsApproximateFloat64()})
	}
	return placed, nil
}
