package learn

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// Time is virtual inside synctest.
func TestRoundsFollowFailuresEditsAndTheInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Hour)
		defer cancel()
		start, edited := time.Now(), make(chan struct{})
		var rounds []time.Duration
		var events, writes int
		learner := Learner{
			Clock: clock.RealClock{}, Edited: edited,
			Config: func() apis.Learning {
				return apis.Learning{Enabled: time.Since(start) < 2*time.Hour, Interval: apis.For(time.Hour)}
			},
			Nodes: func(context.Context) ([]*v1.Node, error) { return []*v1.Node{{}}, nil },
			History: func(context.Context, []*v1.Node, time.Time, time.Time) (map[string]telemetry.History, error) {
				if rounds = append(rounds, time.Since(start)); len(rounds) <= 2 {
					return nil, errors.New("connection refused")
				}
				return map[string]telemetry.History{}, nil
			},
			Annotate: func(context.Context, string, map[string]string) error { writes++; return nil },
			Notify:   func(_, _, _ string) { events++ },
		}
		time.AfterFunc(5*time.Minute, func() { edited <- struct{}{} })
		learner.Run(ctx)

		want := []time.Duration{0, 10 * time.Second, 30 * time.Second, 5 * time.Minute, 65 * time.Minute}
		if !slices.Equal(rounds, want) || events != 1 || writes != 3 {
			t.Errorf("rounds at %v, %d Events, %d writes; want %v, 1 for the outage, and 3", rounds, events, writes, want)
		}
	})
}
