// Package owner plays a cluster's owner on the rig: it types the commands of the README and the
// docs into a shell that has a stand-in for `microk8s`.
package owner

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/rig"
)

//go:embed standins.sh
var standIns string

// commandLimit allows for a cold `make image`.
const commandLimit = 20 * time.Minute

// An Owner types commands into a shell, in a folder that looks like a clone.
type Owner struct {
	*rig.Fixture
	// Root is this repository.
	Root string
	// Home is where the shell runs. Its copy of the install's files may be edited.
	Home string

	t testing.TB
}

// New borrows the rig for an owner who has not yet installed anything.
func New(t testing.TB) *Owner {
	o := &Owner{Fixture: rig.Use(t), t: t, Home: t.TempDir()}
	var err error
	o.Root, err = cluster.Root()
	o.Must(err)
	o.Write("exported", "")
	o.Type(`cp -RL "$REPOSITORY"/{addons.yaml,addons,charts,examples,manifests} .`)
	return o
}

// In returns the same owner, for a subtest.
func (o *Owner) In(t testing.TB) *Owner {
	return &Owner{Fixture: o.Fixture.In(t), t: t, Root: o.Root, Home: o.Home}
}

// Write puts a file in Home.
func (o *Owner) Write(name, content string) {
	o.Must(os.WriteFile(filepath.Join(o.Home, name), []byte(content), 0o600))
}

// Shell returns the command for a line. It starts without a kubeconfig, and keeps what earlier lines exported.
func (o *Owner) Shell(ctx context.Context, line string) *exec.Cmd {
	// A lasting folder spares the next run from linking the programs again.
	installed := filepath.Join(o.Root, "bin", ".test", "installed")
	cmd := exec.CommandContext(ctx, "bash", "-c", standIns+". ./exported\n"+line+"\nstatus=$?; export -p >exported; exit $status")
	cmd.Dir = o.Home
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(), "HOME="+o.Home, "REAL_HOME="+os.Getenv("HOME"), "REPOSITORY="+o.Root,
		"KUBECONFIG=", "RIG_KUBECONFIG="+o.Kubeconfig, "MAKEFLAGS=", "PREFIX=", "HELM3="+filepath.Join(rig.ToolDir("helm3"), "helm"),
		"ARCHS="+runtime.GOARCH, "GOBIN="+installed, "PATH="+installed+":"+rig.ToolDir("helm")+":"+os.Getenv("PATH"))
	return cmd
}

// Type runs a line that must succeed, and returns its standard output.
func (o *Owner) Type(line string) string {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(o.t.Context(), commandLimit)
	defer cancel()
	var stderr strings.Builder
	cmd := o.Shell(ctx, line)
	cmd.Stderr = &stderr
	began := time.Now()
	stdout, err := cmd.Output()
	o.t.Logf("$ %s  (%.0f s)\n%s%.4000s", line, time.Since(began).Seconds(), &stderr, stdout)
	o.Must(err)
	archive := filepath.Join(o.Home, "import.tar")
	if _, err := os.Stat(archive); err == nil {
		o.ImportImage(archive)
		o.Must(os.Remove(archive))
	}
	return string(stdout)
}

// fenced matches a block of YAML or of output, whose indented lines are no commands.
var fenced = regexp.MustCompile("(?s)```.*?```")

var rigNames = strings.NewReplacer(" NODE ", " node-2 ", " rack-3 ", " node-3 ")

// Follow types the indented commands between a page's heading and its next, with node-2 for NODE and node-3 for rack-3.
func (o *Owner) Follow(page, heading string) (output string) {
	o.t.Helper()
	text, err := os.ReadFile(filepath.Join(o.Root, page))
	o.Must(err)
	for _, section := range regexp.MustCompile(`(?m)^##+ `).Split(string(text), -1) {
		if !strings.HasPrefix(section, heading+"\n") {
			continue
		}
		for line := range strings.Lines(fenced.ReplaceAllString(section, "")) {
			if command, ok := strings.CutPrefix(line, "    "); ok {
				output += o.Type(rigNames.Replace(strings.TrimSpace(command)))
			}
		}
	}
	if output == "" {
		o.t.Fatalf("%s has no commands under %q", page, heading)
	}
	return output
}

// EditWith makes a sed script the editor of every later `kubectl edit`.
func (o *Owner) EditWith(script string) {
	o.Write("edit.sed", script)
	o.Type("export KUBE_EDITOR='sed -i -f edit.sed'")
}

// Edit changes the configuration as the docs do, by a sed script.
func (o *Owner) Edit(script string) {
	o.t.Helper()
	o.EditWith(script)
	o.WantMention("kubectl", o.Type("microk8s kubectl -n wattpack-system edit configmap wattpack-config"), "edited")
}

// Configuration returns the installed configuration's files.
func (o *Owner) Configuration() map[string]string {
	installed, err := o.Client.CoreV1().ConfigMaps(apis.Namespace).Get(o.t.Context(), apis.ConfigMapName, metav1.GetOptions{})
	o.Must(err)
	return installed.Data
}

// WantMention fails the test unless the text, which what names, holds each of wants.
func (o *Owner) WantMention(what, text string, wants ...string) {
	o.t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			o.t.Errorf("%s does not mention %q:\n%s", what, want, text)
		}
	}
}
