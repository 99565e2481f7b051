package driver

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// An error may match these with errors.Is. One that matches neither, such as a time-out, leaves
// open whether the call took effect.
var (
	// ErrRefused says that the call certainly switched nothing.
	ErrRefused = errors.New("refused")
	// ErrDenied says that the credentials were turned down, so that repeating the call could lock
	// the account. Such an error also matches ErrRefused.
	ErrDenied = errors.New("denied")
)

// ErrMaybePressed marks a press of the power button that had no clear answer. It must not be
// repeated: a second press could start the machine again.
var ErrMaybePressed = errors.New("the power button may have been pressed, and is not pressed again")

// judgePress marks the error of a press of the power button, unless that was certainly refused.
func judgePress(err error) error {
	if err != nil && !errors.Is(err, ErrRefused) {
		return fmt.Errorf("%w; %w", err, ErrMaybePressed)
	}
	return err
}

// A verdict is an error that says, without changing its text, what became of the call.
type verdict struct {
	error
	denied bool
}

func (v verdict) Unwrap() error { return v.error }

func (v verdict) Is(target error) bool {
	if target == ErrDenied {
		return v.denied
	}
	return target == ErrRefused
}

func refused(err error) error { return verdict{error: err} }

// judgeStatus marks the error of an HTTP answer. After a 500, 502 or 504 the server may have
// acted, and a redirect often follows an action.
func judgeStatus(err error, code int) error {
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return verdict{error: err, denied: true}
	case code/100 == 4, code == http.StatusNotImplemented, code == http.StatusServiceUnavailable:
		return refused(err)
	}
	return err
}

// judgeTransport marks the error of a request that was never sent.
func judgeTransport(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return refused(err)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return refused(err)
	}
	return err
}
