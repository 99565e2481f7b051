package cli

import (
	"time"

	"github.com/schollz/progressbar/v3"
	"k8s.io/cli-runtime/pkg/printers"
)

// A progress shows on a terminal how far a long run has come. Elsewhere it shows nothing.
// Its errors are dropped, since a bar that cannot be drawn must not fail the run.
type progress struct{ bar *progressbar.ProgressBar }

func (a *app) progress(label string, steps int) progress {
	if !printers.IsTerminal(a.ErrOut) {
		return progress{}
	}
	return progress{progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(a.ErrOut),
		progressbar.OptionSetDescription(plain(label)),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)}
}

func (p progress) step() {
	if p.bar != nil {
		_ = p.bar.Add(1)
	}
}

// close wipes the bar, however far it came.
func (p progress) close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
