package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
)

// explain words an error of the Prometheus client for an operator, in one short line.
func explain(err error) error {
	var tooLarge *http.MaxBytesError
	var answer *promv1.Error
	switch {
	case errors.As(err, &tooLarge):
		return fmt.Errorf("the answer is over the limit of %d MiB", maxAnswer>>20)
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("no answer in time (telemetry.timeout)")
	case errors.As(err, &answer) && answer.Type == promv1.ErrClient:
		return fmt.Errorf("%w; check the path in telemetry.prometheus.url, and the credentials in telemetry.prometheus.http", err)
	case errors.As(err, &answer) && answer.Type == promv1.ErrBadResponse:
		return fmt.Errorf("the answer is not that of a Prometheus API: %.80q", answer.Msg)
	}
	return fmt.Errorf("%.300s", err.Error())
}
