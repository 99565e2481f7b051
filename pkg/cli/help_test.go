package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/wattpack/wattpack/pkg/agent"
	"github.com/wattpack/wattpack/pkg/controller"
)

var update = flag.Bool("update", false, "write docs/reference/flags.md")

func commands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			all = append(all, commands(sub)...)
		}
	}
	return all
}

func allCommands() []*cobra.Command {
	return commands(newApp(genericiooptions.NewTestIOStreamsDiscard()).rootCommand())
}

func TestEveryCommandHasExamplesAndTheSameManners(t *testing.T) {
	for _, cmd := range allCommands() {
		if !strings.Contains(cmd.Example, cmd.CommandPath()+" ") && !strings.HasSuffix(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, line := range commandLines(cmd.Example) {
			wantAccepted(t, cmd.CommandPath()+" --help", line)
		}
		cmd.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) {
			if takes, _ := pflag.UnquoteUsage(f); takes != strings.ToUpper(takes) {
				t.Errorf("%s --%s names its value %q, and not in capitals", cmd.CommandPath(), f.Name, takes)
			}
		})
		for _, wrong := range [][]string{{"--no-such-flag"}, {"-o", "xml"}} {
			args := append(strings.Fields(cmd.CommandPath())[1:], wrong...)
			if output, status := offline(t, "", args...); status != exitUsage || !strings.HasPrefix(output, "wattpack: ") || !strings.Contains(output, "--help'") {
				t.Errorf("%v: status %d, %s", args, status, output)
			}
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"__complete fore":                 "forecast",
		"__complete status -o j":          "json",
		"__complete simulate --profile w": "wattpack-classic",
		"__complete simulate --trace t":   ":0\n", // the shell offers files
		"__complete simulate --seed 1":    ":4\n", // and here nothing
		"__complete wake n":               ":4\n",
		"completion bash":                 "__start_wattpack",
	} {
		if output, status := offline(t, "", strings.Fields(line)...); status != exitOK || !strings.Contains(output, want) {
			t.Errorf("%s: status %d, and no %q in %.300s", line, status, want, output)
		}
	}
}

func TestTheFlagsPageIsCurrent(t *testing.T) {
	const path = "../../docs/reference/flags.md"
	t.Setenv("NODE_NAME", "")
	page := "# Flags\n\n`make generate` writes this page from the code. [The scheduler's flags](configuration.md#scheduler-flags) are mostly upstream's.\n"
	for _, cmd := range append(allCommands(), controller.NewCommand(), agent.NewCommand()) {
		var rows string
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			takes, usage := pflag.UnquoteUsage(f)
			if !strings.Contains(" 0 0s false [] ", " "+f.DefValue+" ") && f.DefValue != "" {
				usage += " (default `" + f.DefValue + "`)"
			}
			name := "--" + f.Name
			if f.Shorthand != "" {
				name = "-" + f.Shorthand + ", " + name
			}
			if !f.Hidden && !strings.Contains(cmd.CommandPath(), "completion") {
				rows += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(strings.TrimSpace(name+" "+takes), "|", `\|`), usage)
			}
		})
		if rows != "" {
			page += fmt.Sprintf("\n## %s\n\n| Flag | Meaning |\n|---|---|\n%s", cmd.CommandPath(), rows)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if read(t, path) != page {
		t.Error("docs/reference/flags.md is out of date; run make generate")
	}
}
