// Command wattpack-controller runs Wattpack's background jobs, such as learning power curves.
package main

import (
	"fmt"
	"os"

	_ "golang.org/x/crypto/x509roots/fallback" // the image has no CA bundle
	"k8s.io/component-base/cli"

	"github.com/wattpack/wattpack/pkg/controller"
)

func main() {
	if err := cli.RunNoErrOutput(controller.NewCommand()); err != nil {
		fmt.Fprintln(os.Stderr, "wattpack-controller:", err)
		os.Exit(1)
	}
}
