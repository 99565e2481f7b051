// Command rig starts the three-node test cluster, and leaves it up until it is interrupted.
//
//	rig [IMAGE-ARCHIVE]...
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/wattpack/wattpack/test/rig"
)

func main() {
	if err := rig.Available(); err != nil {
		os.Exit(report(err))
	}
	os.Exit(rig.Isolate(func() int { return report(run(os.Args[1:])) }))
}

func report(err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "rig:", err)
	return 1
}

func run(archives []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf("Starting Kubernetes %s\n", rig.Release())
	r, err := rig.Start(ctx)
	if err != nil {
		return err
	}
	for _, archive := range archives {
		fmt.Println("Importing", archive)
		if err := r.ImportImage(ctx, archive); err != nil {
			return err
		}
	}
	fmt.Printf(`The cluster is up, on a network of its own. From another terminal, as root:

  %[1]s kubectl get nodes
  %[1]s bash    # a shell in which kubectl and wattpack reach it

Logs are in %[2]s. Ctrl-C removes everything.
`, r.Launcher(), r.Dir)
	<-ctx.Done()
	return nil
}
