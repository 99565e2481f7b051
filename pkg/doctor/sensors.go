package doctor

import "github.com/wattpack/wattpack/pkg/energy/telemetry"

// checkSensors names the readings of watts that are not believed. One that would not be used anyway is no warning.
func checkSensors(snapshot *telemetry.Snapshot) []Finding {
	if causes := snapshot.Distrusted(); len(causes) > 0 {
		return []Finding{warning("some readings of watts are not believed",
			"check each sensor's unit, and that it measures this node; if the node's curve is what is wrong, run 'wattpack calibrate NODE'", causes...)}
	}
	var spare []string
	for _, rejection := range snapshot.Rejected {
		spare = append(spare, rejection.String())
	}
	if spare == nil {
		return nil
	}
	return []Finding{{Result: OK, Message: "some readings of watts are not believed, but their nodes have better ones", Details: truncateDetails(spare)}}
}
