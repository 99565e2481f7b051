// Command wattpack-scheduler is kube-scheduler with Wattpack's energy plugins.
package main

import (
	"errors"
	"fmt"
	"os"

	_ "golang.org/x/crypto/x509roots/fallback" // the image has no CA bundle
	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	_ "k8s.io/component-base/metrics/prometheus/version"

	"github.com/wattpack/wattpack/pkg/scheduler"
)

func main() {
	err := cli.RunNoErrOutput(scheduler.NewCommand())
	if exit := (scheduler.ExitError{}); errors.As(err, &exit) {
		os.Exit(exit.Code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "wattpack-scheduler:", err)
		os.Exit(1)
	}
}
