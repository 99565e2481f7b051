package tune

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/optimize"
)

// A search looks for the weights of least cost.
type search struct {
	space *space
	// simulate is called once for each set of weights, from several goroutines.
	simulate func(context.Context, Weights) (Figures, error)
	cost     func(Figures) float64
	progress func()

	mu     sync.Mutex
	trials map[string]*trial
	done   int
}

// A trial is one set of weights. Its figures are set by run, which simulates only the first time.
type trial struct {
	weights Weights
	figures Figures
	run     func() error
}

// run returns the best trial. The seed alone decides it: only whole generations are run,
// their size does not depend on the cores, and neither does the order among equals.
func (s *search) run(ctx context.Context, evaluations int, seed uint64) (*trial, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s.trials = map[string]*trial{}
	population := max(min(8, evaluations), evaluations/16)
	generations := evaluations / population
	problem := optimize.Problem{
		Func: func(x []float64) float64 {
			defer s.count()
			t := s.trial(ctx, s.space.at(x))
			if err := t.run(); err != nil {
				fail(err)
				return math.MaxFloat64
			}
			return s.cost(t.figures)
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, context.Cause(ctx) },
	}
	settings := &optimize.Settings{MajorIterations: generations, Converger: optimize.NeverTerminate{}, Concurrent: runtime.GOMAXPROCS(0)}
	_, err := optimize.Minimize(problem, s.space.origin(), settings, &optimize.CmaEsChol{Population: population, Src: rand.NewPCG(seed, 2)})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	best := slices.MinFunc(slices.Sorted(maps.Keys(s.trials)), func(a, b string) int {
		return cmp.Compare(s.cost(s.trials[a].figures), s.cost(s.trials[b].figures))
	})
	return s.trials[best], nil
}

// trial returns the trial of some weights. All the points that round to those weights share it.
func (s *search) trial(ctx context.Context, weights Weights) *trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := fmt.Sprint(weights) // in order of name
	if s.trials[key] == nil {
		t := &trial{weights: weights}
		t.run = sync.OnceValue(func() (err error) {
			t.figures, err = s.simulate(ctx, weights)
			return err
		})
		s.trials[key] = t
	}
	return s.trials[key]
}

// count reports progress after an evaluation.
func (s *search) count() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done++
	if s.progress != nil {
		s.progress()
	}
}
