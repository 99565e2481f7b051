package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/wattpack/wattpack/test/cluster"
)

// Input is what a command gets besides its arguments.
type Input struct {
	Stdin string
	// Env is added to this process's environment, as KEY=value.
	Env []string
}

// Kubectl runs the release's kubectl in the repository's root, and returns its standard output.
func (r *Rig) Kubectl(ctx context.Context, input Input, args ...string) (string, error) {
	root, err := cluster.Root()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "kubectl", args...)
	cmd.Dir, cmd.Stdin, cmd.Env = root, strings.NewReader(input.Stdin), append(os.Environ(), input.Env...)
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, stderr.String())
	}
	return string(stdout), err
}

// ip runs iproute2 commands, one a line, in this process's network namespace.
func ip(ctx context.Context, format string, args ...any) error {
	cmd := exec.CommandContext(ctx, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(format, args...) + "\n")
	_, err := output(cmd)
	return err
}
