package driver

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
)

const maxAnswer = 4 << 20

// newClient follows no redirect, which could carry a password or a power-off elsewhere.
func newClient(e *apis.Endpoint, secrets Secrets) (*http.Client, error) {
	config := &tls.Config{InsecureSkipVerify: e.InsecureSkipVerify}
	if e.CAKey != "" {
		pem, err := secrets(e.CAKey)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("key %s of the Secret %s holds no PEM certificate", e.CAKey, apis.PowerSecretName)
		}
	}
	return &http.Client{
		Transport:     guarded{&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// guarded bounds an answer, and drops the text of one that is not plain success. That may
// repeat our credentials, and errors end up on the Node for anyone to read.
type guarded struct{ next http.RoundTripper }

func (g guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	if response.StatusCode > http.StatusAccepted {
		response.Body.Close()
		response.Body = io.NopCloser(strings.NewReader(http.StatusText(response.StatusCode)))
	}
	return response, nil
}

// text returns a key's value without the newline that editors add, or "" for no key.
func (s Secrets) text(key string) (string, error) {
	if key == "" {
		return "", nil
	}
	value, err := s(key)
	return strings.TrimRight(string(value), "\r\n"), err
}
