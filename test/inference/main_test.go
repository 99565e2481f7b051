package main

import (
	"strings"
	"testing"
	"time"
)

func TestForwardPass(t *testing.T) {
	net := network{{{1, 2}, {1, -2}}, {{-1, 10}}}
	values := net.buffers()
	copy(values[0], []float32{3, 4})
	net.forward(values)
	// The hidden layer is 3+8 and max(3−8, 0).
	if got := values[2][0]; got != -11 {
		t.Errorf("the output is %g, want -11", got)
	}
}

func TestAQueryCountOverridesTheDuration(t *testing.T) {
	var out strings.Builder
	if err := run(&out, time.Nanosecond, 25, 8); err != nil || !strings.Contains(out.String(), "Samples  : 25\n") {
		t.Errorf("error %v, and output:\n%s", err, &out)
	}
}
