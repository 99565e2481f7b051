package driver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/icholy/digest"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// webhookDriver makes one HTTP call, which is a shutdown under powerOff and a start under powerOn.
// It cannot tell which machine that switches.
type webhookDriver struct {
	hook    *apis.Webhook
	secrets Secrets
}

func (webhookDriver) Cut(context.Context) error { return errNoPlug }

// Shutdown does not read the state afterwards, since the machine takes its time. State does.
func (w webhookDriver) Shutdown(ctx context.Context, node *v1.Node) error {
	if err := w.agreesWith(ctx, node); err != nil {
		return err
	}
	return w.call(ctx)
}

// On makes its call whatever the state reads, which may be stale.
func (w webhookDriver) On(ctx context.Context) error {
	err := w.call(ctx)
	if err == nil {
		return w.confirm(ctx, On)
	}
	if errors.Is(err, ErrRefused) {
		return err
	}
	// A hypervisor may answer the start of a running machine with an error.
	if state, _ := w.State(ctx); state == On {
		return nil
	}
	return err
}

// Check reads the state back. Without a way to, it connects and sends nothing, since any request might switch the machine.
func (w webhookDriver) Check(ctx context.Context, node *v1.Node) error {
	if w.hook.ReadBack != nil {
		return w.agreesWith(ctx, node)
	}
	request, err := webhookRequest(ctx, w.hook, w.secrets)
	if err != nil {
		return refused(err)
	}
	config, err := tlsConfig(&w.hook.Endpoint, w.secrets)
	if err != nil {
		return refused(err)
	}
	dial := (&net.Dialer{}).DialContext
	port := "80"
	if request.URL.Scheme == "https" {
		dial = (&tls.Dialer{Config: config}).DialContext
		port = "443"
	}
	connection, err := dial(ctx, "tcp", net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), port)))
	if err != nil {
		return refused(fmt.Errorf("webhook at %s: %w", request.URL.Host, withCipherHint(err)))
	}
	defer connection.Close()
	return nil
}

// call names only the host in its errors, which end up on the Node: a plug's URL often holds a token.
func (w webhookDriver) call(ctx context.Context) error {
	client, request, err := w.prepare(ctx, w.hook)
	if err != nil {
		return refused(err)
	}
	if err := command(client, request); err != nil {
		return fmt.Errorf("webhook at %s: %w", request.URL.Host, err)
	}
	return nil
}

// prepare returns a hook's request, and a client that can send it.
func (w webhookDriver) prepare(ctx context.Context, hook *apis.Webhook) (*http.Client, *http.Request, error) {
	request, err := webhookRequest(ctx, hook, w.secrets)
	if err != nil {
		return nil, nil, err
	}
	client, err := newClient(&hook.Endpoint, w.secrets)
	if err != nil {
		return nil, nil, err
	}
	if hook.Digest {
		username, password, _ := request.BasicAuth()
		request.Header.Del("Authorization")
		client.Transport = &digest.Transport{Username: username, Password: password, Transport: client.Transport}
	}
	return client, request, nil
}

// plugDriver leaves the shutdown to the node's agent, and then cuts the power by a webhook.
type plugDriver struct{ off webhookDriver }

func (p plugDriver) Check(ctx context.Context, node *v1.Node) error { return p.off.Check(ctx, node) }
func (plugDriver) Shutdown(context.Context, *v1.Node) error         { return ErrLeftToAgents }
func (p plugDriver) State(ctx context.Context) (State, error)       { return p.off.State(ctx) }

func (p plugDriver) Cut(ctx context.Context) error {
	if err := p.off.call(ctx); err != nil {
		return err
	}
	return p.off.confirm(ctx, Off)
}

func (plugDriver) On(context.Context) error {
	return refused(errors.New("a plug is switched on by a webhook"))
}

// withoutURL strips the URL that net/http puts in its errors, as that may hold a token.
func withoutURL(err error) error {
	if withURL := (*url.Error)(nil); errors.As(err, &withURL) {
		return withURL.Err
	}
	return err
}

func webhookRequest(ctx context.Context, hook *apis.Webhook, secrets Secrets) (*http.Request, error) {
	password, passwordErr := secrets.text(hook.PasswordKey)
	authorization, authorizationErr := secrets.text(hook.AuthorizationKey)
	request, err := http.NewRequestWithContext(ctx, cmp.Or(hook.Method, http.MethodPost), hook.URL, strings.NewReader(hook.Body))
	if err := errors.Join(passwordErr, authorizationErr, withoutURL(err)); err != nil {
		return nil, err
	}
	for name, value := range hook.Headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host) // net/http ignores the header
	if hook.Username != "" || password != "" {
		request.SetBasicAuth(hook.Username, password)
	}
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	return request, nil
}
