package driver

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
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
		Transport:     bounded{&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}

// text returns a key's value without the newline that editors add, or "" for no key.
func (s Secrets) text(key string) (string, error) {
	if key == "" {
		return "", nil
	}
	value, err := s(key)
	return strings.TrimRight(string(value), "\r\n"), err
}
