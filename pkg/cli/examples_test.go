package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

var (
	commandLine = regexp.MustCompile(`(?m)^(?: +|\$ )?wattpack ((?:[a-z]|--)(?:[^\n#|>\\]|\\\n)*)`)
	word        = regexp.MustCompile(`'[^']*'|"[^"]*"|[^\s\\]+`)
	// transcript is a command after a prompt, and what it prints.
	transcript = regexp.MustCompile("(?s)```\n\\$ (wattpack [^\n]*)\n(.*?)```")
)

// commandLines returns the arguments of each line that runs wattpack.
func commandLines(text string) (lines [][]string) {
	for _, match := range commandLine.FindAllStringSubmatch(text, -1) {
		args := word.FindAllString(match[1], -1)
		for i := range args {
			args[i] = strings.Trim(args[i], `'"`)
		}
		lines = append(lines, args)
	}
	return lines
}

func wantAccepted(t *testing.T, where string, args []string) {
	t.Helper()
	if err := checkLine(args); err != nil {
		t.Errorf("%s: wattpack %v: %v", where, args, err)
	}
}

// checkLine does what cobra does before it runs a command.
func checkLine(args []string) error {
	cmd, rest, err := newApp(genericiooptions.NewTestIOStreamsDiscard()).rootCommand().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestABrokenExampleIsNoticed(t *testing.T) {
	for _, line := range []string{"qps nonsense", "doctor extra", "qps predict", "status --colour"} {
		if checkLine(strings.Fields(line)) == nil {
			t.Errorf("wattpack %s passes", line)
		}
	}
}

// needsNoCluster tells the commands that run here from those that the end-to-end tests run.
func needsNoCluster(args []string) bool {
	return slices.Contains([]string{"simulate", "tune", "forecast", "version"}, args[0]) ||
		args[0] == "explain" && slices.Contains(args, "--nodes") ||
		args[0] == "estimate" && slices.Contains(args, "-f") ||
		args[0] == "qps" && args[1] != "record" && !slices.Contains(args, "--apply")
}

// deskOf makes the folder that a reader would work in, with the files that the docs suppose.
func deskOf(t *testing.T, root string) string {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	block := func(language, firstLine string) string {
		_, after, _ := strings.Cut(read(t, filepath.Join(root, "docs/reference/simulation.md")), "```"+language+"\n"+firstLine)
		text, _, _ := strings.Cut(after, "```")
		return firstLine + text
	}
	files := map[string]string{
		"nodes.yaml": block("yaml", ""), "trace.csv": block("csv", ""), "installed.yaml": read(t, filepath.Join(root, "manifests/scheduler.yaml")),
		"grid.csv":      block("csv", "time_s"),
		"wattpack.yaml": read(t, filepath.Join(root, "manifests/wattpack.yaml")),
		"pod.yaml":      read(t, filepath.Join(root, "pkg/cli", podFile)),
		"requests.csv":  "minute,requests\n", "metrics.csv": "cpu,latency\n",
	}
	for i := range 60 {
		files["trace.csv"] += fmt.Sprintf("job-%d,%d,60,1,1Gi,job,1\n", i, 1000*i)
		files["requests.csv"] += fmt.Sprintf("%d,%d\n", i, 100+random.IntN(50))
		files["metrics.csv"] += fmt.Sprintf("%f,%f\n", random.Float64(), random.Float64())
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"examples", "pkg"} {
		if err := os.Symlink(filepath.Join(root, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTheDocsCommandsWork(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	pages, _ := filepath.Glob(filepath.Join(root, "docs/*.md"))
	grouped, _ := filepath.Glob(filepath.Join(root, "docs/*/*.md"))
	pages = append(pages, grouped...)
	t.Chdir(deskOf(t, root))
	ran := map[string]string{}
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		text := read(t, page)
		for _, args := range commandLines(text) {
			wantAccepted(t, page, args)
			if line := "wattpack " + strings.Join(args, " "); needsNoCluster(args) && ran[line] == "" {
				output, status := offline(t, "", args...)
				if ran[line] = output; status != exitOK {
					t.Errorf("%s: %s: %s", page, line, output)
				}
			}
		}
		for _, shown := range transcript.FindAllStringSubmatch(text, -1) {
			if output := ran[shown[1]]; output != shown[2] {
				t.Errorf("%s shows other output for %s than\n%s", page, shown[1], output)
			}
		}
	}
	if len(ran) < 5 {
		t.Errorf("only %d commands were found to run", len(ran))
	}
}
