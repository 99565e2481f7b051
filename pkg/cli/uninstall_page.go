package cli

import (
	"fmt"
	"strings"

	"github.com/wattpack/wattpack/pkg/uninstall"
)

func (r *uninstallReport) draw(p *page) {
	heading := "DONE"
	are := "are"
	was := "was"
	if r.DryRun {
		heading = "WOULD"
		are = "would be"
		was = "would be"
	}
	if len(r.Changes) == 0 {
		p.linef("Nothing %s removed from %s.", was, r.Server)
	} else {
		p.table(
			text(heading, r.Changes, func(c uninstall.Change) string { return c.Action }),
			text("OBJECT", r.Changes, func(c uninstall.Change) string { return c.Object }))
	}
	var notes []string
	if r.SavedTo != "" && r.SavedTo != stdout {
		notes = append(notes, fmt.Sprintf("Your ConfigMaps (%s) %s saved in %s.", strings.Join(r.ConfigMaps, ", "), are, r.SavedTo))
	}
	if len(r.Scalers) > 0 {
		notes = append(notes, fmt.Sprintf("ForecastScalers (%s) %s saved too, and deleted. Their targets keep the replicas that they have.", strings.Join(r.Scalers, ", "), are))
	}
	if len(r.Secrets) > 0 {
		notes = append(notes, fmt.Sprintf("Secrets (%s) go with the namespace, and are not saved.", strings.Join(r.Secrets, ", ")))
	}
	if r.HelmRelease != "" {
		notes = append(notes, fmt.Sprintf("Helm's release %s goes with the namespace, and its values are not saved.", r.HelmRelease))
	}
	p.notes(notes)
	if len(r.Workloads) > 0 {
		p.gap()
		p.linef("Without Wattpack, new pods of these stay Pending. Running pods carry on.")
	}
	for _, w := range r.Workloads {
		p.linef("%s names %s. Fix:", w.Object, w.Profile)
		p.WriteString("    " + plain(w.Fix) + "\n") // unwrapped, to be pasted
	}
	if len(r.PendingPods) > 0 {
		p.gap()
		p.linef("Without Wattpack, these adopted pods stay Pending until they are created again.")
	}
	for _, w := range r.PendingPods {
		p.linef("%s waits for %s. Fix:", w.Object, w.Profile)
		p.WriteString("    " + plain(w.Fix) + "\n")
	}
}
