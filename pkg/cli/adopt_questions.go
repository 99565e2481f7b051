package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/cli-runtime/pkg/printers"

	"github.com/wattpack/wattpack/internal/adopt"
	"github.com/wattpack/wattpack/internal/shell"
	"github.com/wattpack/wattpack/pkg/live"
)

// A question is whether a workload may be disrupted.
type question struct {
	adopt.Workload
	plan *adopt.Plan
}

func openQuestions(plans []*adopt.Plan) (all []question) {
	for _, plan := range plans {
		for _, w := range plan.Questions() {
			all = append(all, question{w, plan})
		}
	}
	return all
}

// askConsent asks whether each workload that needs consent may be moved. It fails unless every question is
// answered.
func (a *app) askConsent(ctx context.Context, plans []*adopt.Plan) error {
	input := bufio.NewReader(a.In)
	questions := openQuestions(plans)
	fmt.Fprintln(a.ErrOut)
	for i, q := range questions {
		var p page
		p.linef("%s in %s: each move costs %s, and any files in its containers.", q.Name, q.plan.Namespace, strings.Join(q.Costs, ", "))
		fmt.Fprint(a.ErrOut, p.String())
		yes, err := a.askYesOrNo(ctx, input, fmt.Sprintf("  May it be moved? (%d of %d) [y/N] ", i+1, len(questions)))
		if errors.Is(err, io.EOF) {
			return unanswered(questions[i:], len(plans) > 1)
		} else if err != nil {
			return fmt.Errorf("%w; nothing was changed", err)
		}
		q.plan.Answer(q.Name, yes)
	}
	fmt.Fprintln(a.ErrOut)
	return nil
}

// askYesOrNo reads one answer. After a typo it asks again on a terminal. On a pipe it fails, since the later
// answers may be out of step.
func (a *app) askYesOrNo(ctx context.Context, input *bufio.Reader, prompt string) (bool, error) {
	terminal := printers.IsTerminal(a.In)
	for {
		fmt.Fprint(a.ErrOut, prompt)
		answer, err := readAnswer(ctx, input)
		if err != nil || !terminal {
			fmt.Fprintln(a.ErrOut, plain(answer))
		}
		switch {
		case err != nil:
			return false, err
		case isYes(answer):
			return true, nil
		case answer == "" || answer == "n" || answer == "no":
			return false, nil
		case !terminal:
			return false, fmt.Errorf("the answer %q is neither y nor n", answer)
		}
	}
}

func unanswered(questions []question, withNamespace bool) error {
	lines := []string{"nothing was changed, for want of " + live.Count(len(questions), "answer")}
	lines = append(lines, "Give --may-disrupt-all for yes, --keep-rest for no, or --keep-rest with any of these:")
	for _, q := range questions {
		name := q.Name
		if withNamespace {
			name = q.plan.Namespace + "/" + name
		}
		lines = append(lines, shell.Command("--may-disrupt", name))
	}
	return usagef("%s", strings.Join(lines, "\n"))
}
