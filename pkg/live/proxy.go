package live

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// serviceHost matches NAME.NAMESPACE.svc, with or without a cluster domain.
var serviceHost = regexp.MustCompile(`^([a-z0-9-]+)\.([a-z0-9-]+)\.svc(\.|$)`)

// statusNegotiator decodes the Status in which the API server words a refusal.
var statusNegotiator = runtime.NewClientNegotiator(scheme.Codecs.WithoutConversion(), v1.SchemeGroupVersion)

// proxyPath returns the API server's path to an address that resolves only inside the
// cluster, and "" for any other.
func proxyPath(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := serviceHost.FindStringSubmatch(strings.ToLower(u.Hostname()))
	port, web := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if host == nil || !web {
		return ""
	}
	service := utilnet.JoinSchemeNamePort(u.Scheme, host[1], cmp.Or(u.Port(), port))
	// Cleaning the path by itself keeps ".." from climbing out into the rest of the API.
	return path.Join("/api/v1/namespaces", host[2], "services", service, "proxy", path.Clean("/"+u.Path))
}

// proxy returns the address and transport that reach a Service's Prometheus. It first asks
// whether the way is open, since the API server's refusal says more than a failed query.
func (c *Cluster) proxy(ctx context.Context, path string) (string, http.RoundTripper, error) {
	transport, err := rest.TransportFor(c.Config)
	if err != nil {
		return "", nil, err
	}
	base := c.Client.CoreV1().RESTClient().Get().AbsPath(path).URL()
	base.RawQuery = ""
	client := &http.Client{Transport: noRedirects{transport}}
	probe, err := rest.NewRESTClient(base, "", rest.ClientContentConfig{Negotiator: statusNegotiator}, nil, client)
	if err != nil {
		return "", nil, err
	}
	// An unexpected error is the backend's own, and not all backends serve this path.
	err = probe.Get().AbsPath("/api/v1/status/buildinfo").MaxRetries(0).Do(ctx).Error()
	if err != nil && !apierrors.IsUnexpectedServerError(err) {
		return "", nil, err
	}
	return base.String(), client.Transport, nil
}

// noRedirects guards a transport that adds the user's credentials to every request, and
// so would take them wherever the Service pointed.
type noRedirects struct{ next http.RoundTripper }

func (n noRedirects) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Response != nil {
		return nil, errors.New("the Service answered with a redirect, which is not followed")
	}
	return n.next.RoundTrip(request)
}
